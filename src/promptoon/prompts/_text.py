"""The default rendering of values: deterministic, and never by an object's own `str` or `repr`."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum, Flag
from pathlib import PurePath
from typing import Any, Final
from uuid import UUID

from promptoon.prompts._errors import cannot_render
from promptoon.prompts._fences import Fenced, Piece, flatten, redact
from promptoon.prompts._kinds import MASK, kind_of, shown_fields, stand_in

_ESCAPES: Final = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r"} | {
    line_break: f"\\u{ord(line_break):04x}" for line_break in "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
}
_NEEDS_ESCAPE: Final = re.compile(f"[{re.escape(''.join(_ESCAPES))}]")
_PLAIN_NAME: Final = re.compile(r"[\w./\\~@+-]+")
_FORMATTABLE: Final = (int, float, Decimal, date, time)


def render_text(value: object, name: str, spec: str = "") -> list[Piece]:
    """`value` as it stands in a placeholder. `name` starts the path in errors."""
    return _Renderer(name).render(value, nested=False, spec=spec)


class _Renderer:
    """One walk over a value, which knows the path so far and the containers that it is inside."""

    def __init__(self, name: str) -> None:
        self._steps = [name]
        self._open: set[int] = set()
        self._in_fence = False

    @property
    def _path(self) -> str:
        return "".join(self._steps)

    def render(self, value: Any, *, nested: bool, spec: str = "") -> list[Piece]:
        kind = kind_of(value)
        if spec and kind not in ("untrusted", "custom", "unknown"):
            return [self._formatted(value, spec)]
        if kind == "scalar":
            return [_scalar(value, nested)]
        if kind == "secret":
            return [MASK]
        if kind == "prompt":
            content = value._pieces(self._path)
            content = [flatten(content)] if self._in_fence else content
            return _quoted(content) if nested else content
        if kind == "unknown":
            raise cannot_render(value, self._path)
        if id(value) in self._open:
            raise cannot_render(value, self._path, "it contains itself.")

        self._open.add(id(value))
        pieces: list[Piece]
        if kind == "untrusted":
            pieces = self._fenced(value.value, nested, spec)
        elif kind == "custom":
            pieces = self.render(stand_in(value), nested=nested, spec=spec)
        elif kind == "record":
            pieces = self._record(value)
        elif kind == "mapping":
            pieces = self._mapping(value)
        else:
            items = [self._child(item, f"[{index}]") for index, item in enumerate(value)]
            pieces = _listed("[", sorted(items, key=_order) if kind == "set" else items, "]")
        self._open.remove(id(value))
        return pieces

    def _fenced(self, value: object, nested: bool, spec: str) -> list[Piece]:
        if self._in_fence:
            return self.render(value, nested=nested, spec=spec)
        self._in_fence = True
        text = flatten(self.render(value, nested=False, spec=spec))
        self._in_fence = False
        return [Fenced(text)]

    def _child(self, value: object, step: str) -> list[Piece]:
        self._steps.append(step)
        pieces = self.render(value, nested=True)
        self._steps.pop()
        return pieces

    def _record(self, record: object) -> list[Piece]:
        # A generic model's name holds its arguments. A model's extra fields are named by its input.
        name = type(record).__name__.partition("[")[0]
        fields: list[list[Piece]] = [
            [f"{_name(field)}: ", *self._child(value, f".{field}")] for field, value in shown_fields(record)
        ]
        return _listed(f"{name}(", fields, ")") if fields else [name]

    def _mapping(self, mapping: Mapping[object, object]) -> list[Piece]:
        entries = []
        for key, value in mapping.items():
            written = self._child(key, ".keys()")
            entries.append((written, self._child(value, f"[{redact(written)}]")))
        entries.sort(key=lambda entry: (_order(entry[0]), _order(entry[1])))
        return _listed("{", ([*key, ": ", *value] for key, value in entries), "}")

    def _formatted(self, value: object, spec: str) -> str:
        base: Any = next((cls for cls in _FORMATTABLE if isinstance(value, cls)), None)
        if base is None or isinstance(value, bool | Enum):
            raise cannot_render(
                value,
                self._path,
                f"the format {spec!r} isn't 'toon', and only numbers and dates take others.",
            )
        if base in (date, time) and "%" not in spec:
            raise cannot_render(value, self._path, f"{spec!r} isn't a date format, such as '%d %B %Y'.")
        try:
            return str(base.__format__(value, spec))
        except (ValueError, OverflowError) as error:
            raise cannot_render(
                value, self._path, f"it doesn't take the format {spec!r} ({error})."
            ) from error


def _scalar(value: object, nested: bool) -> str:
    # Each base class's own method is called, since a subclass may override it with anything.
    if isinstance(value, Enum):
        return _member_name(value)
    if isinstance(value, str):
        return f'"{_escaped(value)}"' if nested else str.__str__(value)
    if value is None:
        return "(none)"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        # Decimal has no limit on the number of digits that it writes.
        return int.__repr__(value) if value.bit_length() < 2000 else str(Decimal(value))
    if isinstance(value, float):
        return float.__repr__(value)
    if isinstance(value, Decimal):
        return Decimal.__str__(value)
    if isinstance(value, PurePath):
        return _name(PurePath.__str__(value)) if nested else PurePath.__str__(value)
    if isinstance(value, UUID):
        return UUID.__str__(value)
    assert isinstance(value, datetime | date | time)
    return value.isoformat()


def _member_name(member: Enum) -> str:
    if member.name in type(member).__members__ or not isinstance(member, Flag):
        return member.name
    names = [str(flag.name) for flag in type(member) if flag.value.bit_count() == 1 and flag in member]
    return "|".join(names) or "(none)"


def _name(text: str) -> str:
    """A path or a field name, quoted only if it could be read as part of the structure."""
    return text if _PLAIN_NAME.fullmatch(text) else f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: _ESCAPES[match[0]], str.__str__(text))


def _quoted(pieces: list[Piece]) -> list[Piece]:
    return ['"', *(_escaped(piece) if isinstance(piece, str) else piece for piece in pieces), '"']


def _order(pieces: list[Piece]) -> tuple[str, list[bool]]:
    """By rendering, and trusted first where two read the same."""
    return flatten(pieces), [isinstance(piece, Fenced) for piece in pieces]


def _listed(opening: str, items: Iterable[list[Piece]], closing: str) -> list[Piece]:
    pieces: list[Piece] = [opening]
    for index, item in enumerate(items):
        if index:
            pieces.append(", ")
        pieces += item
    pieces.append(closing)
    return pieces
