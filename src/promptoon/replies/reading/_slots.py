"""What the outline needs to know of a shape: which keys are fields, and what may stand at a place."""

import re
from dataclasses import dataclass
from typing import Final

from promptoon.replies.reading._tokens import Head, parse_head
from promptoon.shapes import Anything, Items, Map, Record, Shape, branches, is_kind, walk

_NAME: Final = re.compile(r"[^\W\d][\w.-]*|[a-z_]\w*(?: [a-z]\w*){1,2}")


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, key)).casefold()


class Names:
    """The field names of a shape, at any depth."""

    def __init__(self, shape: Shape) -> None:
        fields = [each for part in walk(shape) if isinstance(part, Record) for each in part.fields]
        self._exact = {key.casefold() for each in fields for key in each.spellings}
        # Only an optional field could be lost unnoticed behind a spelling such as `**First name**`.
        self._near = {_letters(key) for each in fields if not each.required for key in each.spellings}
        self.longest = max(map(len, self._exact), default=0)

    def __contains__(self, key: str) -> bool:
        return key.casefold() in self._exact or _letters(key) in self._near

    def is_field(self, line: str, any_key: bool = False) -> bool:
        """Whether a line could be meant as a field, so that it can't be taken for text."""
        if not (head := parse_head(line)) or head.key is None:
            return False
        if head.key in self:
            return True
        if head.rest.startswith(("/", "\\", ":")):
            return False
        return any_key or line[0] == '"' or bool(_NAME.fullmatch(head.key))


@dataclass(frozen=True, slots=True)
class Slot:
    """A place for a value: what it may hold, and how far its key or dash is indented."""

    shapes: tuple[Shape, ...]
    indent: int
    depth: int
    any_key: bool = False

    def holds(self, *kinds: type[Shape]) -> bool:
        return any(isinstance(shape, (*kinds, Anything)) for shape in self.shapes)

    @property
    def holds_text(self) -> bool:
        return self.holds() or any(is_kind(shape, "text") for shape in self.shapes)

    def opens_fields(self, head: Head | None) -> bool:
        """Whether a line that begins this value is its first field, rather than text with a colon."""
        if head is None or head.key is None:
            return False
        if head.is_tight and self.holds_text:
            return any(isinstance(shape, Record) and shape.find(head.key) for shape in self.shapes)
        # An unexpected field has no shapes, and is read on so that the error can name it.
        return self.holds(Map, Record) or not self.shapes

    def is_sibling(self, line: str, indent: int) -> bool:
        """Whether a line stands for a dict's next entry, even if it can't be read as one."""
        return self.any_key and indent == self.indent and (":" in line or line in ("...", "…"))

    def child(self, step: str | int, indent: int) -> "Slot":
        found: list[Shape | None] = []
        any_key = False
        for shape in self.shapes:
            if isinstance(shape, Items) and isinstance(step, int):
                found.append(shape.at(step))
            elif isinstance(shape, Record) and isinstance(step, str):
                found.append(field.shape if (field := shape.find(step)) else shape.extra)
                any_key |= shape.extra is not None
            elif isinstance(shape, Map | Anything):
                found.append(shape.value if isinstance(shape, Map) else shape)
                any_key |= isinstance(step, str)
        shapes = dict.fromkeys(leaf for shape in found if shape for leaf in branches(shape))
        return Slot(tuple(shapes), indent, self.depth + 1, any_key)
