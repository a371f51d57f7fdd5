"""The formats that values are written in. All are deterministic, and only `Loose` allows `str()`."""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum, Flag
from pathlib import PurePath
from typing import Any, Final
from uuid import UUID

from promptoon.prompts._annotations import computed_types, distrust
from promptoon.prompts._errors import PromptError
from promptoon.prompts._fences import Fenced, Fences, Piece, flatten
from promptoon.prompts._kinds import BINARY, Kind, kind_of, shown_fields
from promptoon.prompts._values import Loose, Walk, Word
from promptoon.toon import write

_ESCAPES: Final = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r"} | {
    line_break: f"\\u{ord(line_break):04x}" for line_break in "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
}
_NEEDS_ESCAPE: Final = re.compile(f"[{re.escape(''.join(_ESCAPES))}]")
_PLAIN_NAME: Final = re.compile(r"[\w./\\~@+-]+")
_FORMATTABLE: Final = (int, float, Decimal, date, time)
_ADDRESS: Final = re.compile(r" at 0x[0-9a-fA-F]+")
_json_scalar: Final = json.JSONEncoder(ensure_ascii=False).encode


def render_text(value: object, name: str, spec: str = "") -> list[Piece]:
    """`value` as it stands in a placeholder. `name` starts the path in errors."""
    if not spec and kind_of(value) == "scalar":
        return [_scalar(value, nested=False)]
    return _Text(name, spec).render(value)


def render_data(value: object, name: str, *, as_json: bool = False, keep_nan: bool = False) -> list[Piece]:
    """`value` as TOON or compact JSON. With `keep_nan`, NaN and the infinities are words and not null."""
    return (_Json if as_json else _Toon)(name, keep_nan).render(value)


def write_data(value: object, fences: Fences, *, as_json: bool = False) -> str:
    """`value` as TOON or compact JSON, fenced through `fences` in reading order, with no notice."""
    return fences.write(render_data(value, "", as_json=as_json))


class _Toon(Walk):
    def __init__(self, name: str, keep_nan: bool) -> None:
        super().__init__(name)
        self.keep_nan = keep_nan
        self.is_loose = False

    def value(self, value: Any, level: int) -> object:
        if type(value) is Loose:
            inner = self.branch()
            inner.is_loose = True
            return inner.value(value.value, level)
        depth, was_open = len(self.path), id(value) in self.ancestors
        try:
            plain = super().value(value, level)
        except Exception as error:  # A property or a serializer may raise anything.
            if not self.is_loose:
                raise
            del self.path[depth:]
            if not was_open:
                self.ancestors.discard(id(value))
            plain = f"(not shown: {error if isinstance(error, PromptError) else type(error).__name__})"
        if plain is None and self.keep_nan and type(value) in (float, Decimal):
            return str(value)
        return _writable(plain) if self.is_loose else plain

    def replace(self, value: object) -> object:
        if not self.is_loose:
            return super().replace(value)
        if not isinstance(value, BINARY):
            return _ADDRESS.sub("", str(value)) or type(value).__name__
        data = bytes(value)
        with suppress(UnicodeDecodeError):
            if b"\0" not in data:
                return data.decode()
        return f"({len(data)} bytes of binary data)"

    def write(self, data: Any) -> str:
        return write(data)


class _Json(_Toon):
    def write(self, data: Any) -> str:
        """Unlike `json.dumps`, this keeps a Decimal's digits and leaves tokens unquoted."""
        if isinstance(data, dict):
            return (
                "{" + ",".join([f"{self.write(key)}:{self.write(item)}" for key, item in data.items()]) + "}"
            )
        if isinstance(data, list):
            return "[" + ",".join([self.write(item) for item in data]) + "]"
        return str(data) if isinstance(data, Decimal) or data in self.fenced else _json_scalar(data)


class _Text(Walk):
    """The default format. Each value becomes its text as the walk leaves it."""

    def __init__(self, name: str, spec: str) -> None:
        super().__init__(name)
        self.spec = spec

    def write(self, data: Any) -> str:
        return str.__str__(data)

    def value(self, value: Any, level: int) -> Any:
        if type(value) is Word:
            return value
        kind = kind_of(value)
        if self.spec and kind not in ("untrusted", "custom", "numpy", "other"):
            return self.formatted(value)
        return _scalar(value, nested=level > 1) if kind == "scalar" else super().value(value, level)

    def simplify(self, value: Any) -> object:
        simpler = super().simplify(value)
        # The walk opens these two without another look, so they are refused a format here.
        return self.formatted(simpler) if self.spec and type(simpler) in (dict, list) else simpler

    def open(self, value: Any, kind: Kind) -> object:
        if kind == "record":
            # A generic model's name holds its arguments. A model's extra fields are named by its input.
            cls: type = type(value)
            name = cls.__name__.partition("[")[0]
            fields = shown_fields(value)
            if computed := computed_types(cls):
                fields = [(field, distrust(item, computed.get(field), "first")) for field, item in fields]
            texts = self.children((f".{field}", item) for field, item in fields)
            listed = ", ".join(
                [f"{_name(field)}: {text}" for (field, _), text in zip(fields, texts, strict=True)]
            )
            return Word(f"{name}({listed})" if fields else name)
        if kind == "set":
            return Word(f"[{', '.join(sorted(self.children(enumerate(value)), key=self.order))}]")
        if kind == "mapping":
            return Word(self.mapping(value.items(), 1))
        simpler = super().open(value, kind) if kind == "numpy" else self.replace(value)
        # The codec gives a NumPy float as a Decimal with its shortest digits.
        return float(simpler) if isinstance(simpler, Decimal) else simpler

    def sequence(self, items: list[Any], level: int) -> Any:
        return f"[{', '.join(self.children(enumerate(items)))}]"

    def mapping(self, items: Collection[tuple[Any, Any]], level: int) -> Any:
        keys = self.children((".keys()", key) for key, _ in items)
        values = self.children((f"[{key}]", item) for key, (_, item) in zip(keys, items, strict=True))
        entries = sorted(zip(keys, values, strict=True), key=lambda entry: [*map(self.order, entry)])
        return "{" + ", ".join(map(": ".join, entries)) + "}"

    def children(self, parts: Iterable[tuple[str | int, object]]) -> list[str]:
        texts = []
        for step, item in parts:
            self.path.append(step)
            texts.append(self.value(item, 2))
            self.path.pop()
        self.enter(len(texts), 1)
        return texts

    def steps(self) -> str:
        return "".join([step if isinstance(step, str) else f"[{step}]" for step in self.path])

    def order(self, text: str) -> tuple[str, list[bool]]:
        """By rendering, and trusted first where two read the same."""
        pieces = self.split(text)
        return flatten(pieces), [isinstance(piece, Fenced) for piece in pieces]

    def formatted(self, value: object) -> str:
        spec = self.spec
        base: Any = next((cls for cls in _FORMATTABLE if isinstance(value, cls)), None)
        if base is None or isinstance(value, bool | Enum):
            raise self.refusal(
                value, f"the format {spec!r} isn't 'toon', and only numbers and dates take others"
            )
        if base in (date, time) and "%" not in spec:
            raise self.refusal(value, f"{spec!r} isn't a date format, such as '%d %B %Y'")
        try:
            return str(base.__format__(value, spec))
        except (ValueError, OverflowError) as error:
            raise self.refusal(value, f"it doesn't take the format {spec!r} ({error})") from error


def _writable(plain: Any, inside: bool = True) -> Any:
    """A scalar, or a container's own scalars, with no surrogate and no more digits than Python writes."""
    if isinstance(plain, str):
        return plain if plain.isascii() else plain.encode(errors="backslashreplace").decode()
    if type(plain) is int and plain.bit_length() > 2000:
        return Decimal(plain)
    if inside and type(plain) is list:
        return [_writable(item, False) for item in plain]
    if inside and type(plain) is dict:
        return {_writable(key): _writable(item, False) for key, item in plain.items()}
    return plain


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
