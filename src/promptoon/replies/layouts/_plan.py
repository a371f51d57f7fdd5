"""Chooses how a shape is asked for. The layout, grammars, schema and examples all follow the one plan."""

from dataclasses import dataclass
from typing import Final, Literal

from promptoon.shapes import (
    Columns,
    Field,
    Items,
    Map,
    Record,
    Shape,
    is_nullable,
    is_primitive,
    leaves,
    sole_branch,
)

OutputFormat = Literal["auto", "toon", "json"]
Enforced = Literal["grammar", "schema"] | None

_WIDEST_ROW: Final = 8
_WRAPPER: Final = "answer"


@dataclass(frozen=True)
class Plan:
    root: Shape
    output_format: OutputFormat
    enforced: Enforced = None
    exact_counts: bool = False

    @property
    def is_json(self) -> bool:
        return self.output_format != "toon"

    @property
    def wrapper(self) -> str:
        """The key that the answer goes under, since providers' schemas need an object at the root."""
        is_needed = self.is_json and self.enforced == "schema" and not isinstance(self.root, Record | Map)
        return _WRAPPER if is_needed else ""

    def header(self, container: Shape) -> Columns | None:
        """The columns, if the records of this list are written as JSON arrays."""
        if self.output_format != "auto" or not isinstance(container, Items) or container.fixed:
            return None
        header = _columns(container.item)
        return header if header and 1 < len([*leaves(header)]) <= _WIDEST_ROW else None


def can_be_filled(field: Field) -> bool:
    """Whether a model that must write this field has something true to write when the text is silent."""
    if field.required:
        return True
    # A default from a factory, such as a new id, can't be shown.
    is_shown = field.default is not None or is_nullable(field.shape) or isinstance(field.shape, Items | Map)
    return field.has_default and is_shown


def _columns(shape: Shape | None) -> Columns | None:
    if not isinstance(shape, Record) or shape.extra or not shape.fields:
        return None
    found: Columns = []
    for each in shape.fields:
        group = _columns(each.shape)
        if not can_be_filled(each) or not (group or _fits_a_cell(each.shape)):
            return None
        found.append((each, group))
    return found


def _fits_a_cell(shape: Shape) -> bool:
    inner = sole_branch(shape)
    return is_primitive(shape) or (isinstance(inner, Items) and all(map(is_primitive, inner.members)))
