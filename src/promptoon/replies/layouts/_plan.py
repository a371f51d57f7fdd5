"""Chooses how a shape is asked for. The layout, grammars, schema and examples all follow the one plan."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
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
    walk,
)

OutputFormat = Literal["auto", "toon", "json"]
Enforced = Literal["grammar", "schema"] | None

_WIDEST_ROW: Final = 8
_MOST_NULLS: Final = 3
"""Past this many nullable columns, models lose their place among the nulls."""


@dataclass(frozen=True)
class Plan:
    root: Shape
    output_format: OutputFormat
    enforced: Enforced = None
    exact_counts: bool = False
    keeps_keys: bool = False
    has_glossary: bool = False

    @property
    def is_json(self) -> bool:
        return self.output_format != "toon"

    @property
    def shows_types(self) -> bool:
        """Models fill in types better than placeholders, but left free they copy a row's labels too."""
        return self.output_format == "auto" and self.enforced is not None

    @cached_property
    def wrapper(self) -> str:
        """The key that the whole answer goes under, if any."""
        # Providers' schemas need an object at the root. And a model that opens its reply with a list is
        # slower to leave it empty or to end it.
        is_list = self.output_format == "auto" and isinstance(self.root, Items)
        is_needed = self.is_json and self.enforced == "schema" and not isinstance(self.root, Record | Map)
        if not (is_list or is_needed):
            return ""
        # A key that is also a field's would make the reply look like one of its own records.
        records = [each for each in walk(self.root) if isinstance(each, Record)]
        taken = {name.casefold() for each in records for field in each.fields for name in field.spellings}
        keys = chain(["items"] * isinstance(self.root, Items), ["answer"], map("answer{}".format, count(2)))
        return next(key for key in keys if key not in taken)

    def header(self, container: Shape) -> Columns | None:
        """The columns, if the records of this list are written as JSON arrays."""
        has_rows = self.output_format == "auto" and not self.keeps_keys
        if not has_rows or not isinstance(container, Items) or container.fixed:
            return None
        header = _columns(container.item)
        cells = [each.shape for each in leaves(header or [])]
        return (
            header if 1 < len(cells) <= _WIDEST_ROW and sum(map(is_nullable, cells)) <= _MOST_NULLS else None
        )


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
