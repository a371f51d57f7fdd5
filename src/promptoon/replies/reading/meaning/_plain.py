"""Fast paths for lines: one pattern reads a plain record or row, and a table is converted by column.

A pattern takes only what the general path would read alike, and leaves the rest to it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import repeat
from typing import Any, Final

from promptoon.replies.reading.meaning._doubts import ABSENT, ASIDE, DRESS, echo_of
from promptoon.replies.reading.syntax import checks_its_order, find_field, leaf_names
from promptoon.shapes import Choice, Record, Scalar, Shape, is_nullable, sole_branch
from promptoon.toon import Fields, parse_fields

Converter = Callable[[Sequence[str]], Sequence[Any]]
Block = tuple[list[str], list[Sequence[Any]], list[tuple[int, object]]]
"""Some rows of a table: the keys and columns of the plain ones, and the others with their places."""

_UNUSUAL: Final = r'"\\<&\x00-\x1f\ud800-\udfff'
_STRING: Final = f'"[^{_UNUSUAL}]*"'
_INTEGER: Final = r"-?(?:0|[1-9][0-9]{0,17})"
_NUMBER: Final = _INTEGER + r"(?:\.[0-9]{1,20})?"
_DATE: Final = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_NOT_ABSENT: Final = rf"(?!(?i:{'|'.join(map(re.escape, ABSENT))})(?!\w))"
_LABEL: Final = re.compile(r"(?!(?:null|true|false)$)[^\W\d](?:[\w -]*\w)?")
_LITERALS: Final[dict[str, tuple[str, Callable[[str], Any]]]] = {
    "integer": (_INTEGER, int),
    "number": (_NUMBER, float),
    "decimal": (_NUMBER, Decimal),
    "boolean": ("true|false", "true".__eq__),
}
_AS_WRITTEN: Final = {
    "date": _DATE,
    "datetime": _DATE + r"T[0-9:.+Z-]+",
    "time": "[0-9]{2}:[0-9:.+Z-]+",
    "uuid": "[0-9a-f-]{36}",
}
BLOCK: Final = 512


def _bare_text(ends: str) -> str:
    """Text with no decoration, comment, label or bracket, up to one of the characters `ends`."""
    ordinary = rf"[^{_UNUSUAL}{ends}:#/(\[◁]*"
    start = rf"(?![-. …({{|>_{DRESS}{ends}]|null\b)(?=[^{_UNUSUAL}])"
    return rf"{start}{ordinary}(?:(?::(?! )|(?<! )[#/]|/(?!/)|\((?!{ASIDE}){ordinary}\)){ordinary})*(?<![ ,])"


def _cell(shape: Shape, ends: str) -> tuple[str, Converter] | None:
    """The pattern of a plain value, and what converts a column of them."""
    branch, nullable = sole_branch(shape), is_nullable(shape)
    convert: Callable[[str], Any] | None = None
    if shape.omittable or not isinstance(branch, Scalar | Choice):
        return None
    if isinstance(branch, Scalar) and branch.kind in _LITERALS:
        pattern, convert = _LITERALS[branch.kind]
    elif isinstance(branch, Scalar) and branch.kind == "text":
        pattern = f"{_STRING}|{_NOT_ABSENT * nullable}{_bare_text(ends)}"
    else:
        if isinstance(branch, Choice):
            values = {
                str(each.label): each.value for each in branch.options if each.label == each.spellings[0]
            }
            labels = [each.label for each in branch.options if isinstance(each.label, str)]
            words = "|".join(re.escape(each) for each in labels if each in values and _LABEL.fullmatch(each))
            convert = lambda cell: values[cell.strip('"')]  # noqa: E731
        elif not (words := _AS_WRITTEN.get(branch.kind, "")):
            return None
        words = words or "(?!)"
        pattern = f'"(?:{words})"|{words}'

    def column(cells: Sequence[str]) -> Sequence[Any]:
        if nullable:
            read = convert or _unquoted
            return [None if cell == "null" else read(cell) for cell in cells]
        if convert:
            return list(map(convert, cells))
        return list(map(str.strip, cells, repeat('"'))) if '"' in "".join(cells) else cells

    return f"({pattern}{'|null' * nullable})", column


def _unquoted(cell: str) -> str:
    return cell.strip('"')


@lru_cache(maxsize=512)
def _item_reader(shape: Shape) -> tuple[Callable[[str], object], Converter] | None:
    cell = _cell(shape, ",")
    return cell and (re.compile(cell[0]).fullmatch, cell[1])


def plain_values(tokens: list[str], shape: Shape) -> list[object] | None:
    """The items of a list of single values, if all are plain."""
    reader = _item_reader(shape)
    return list(reader[1](tokens)) if reader and all(map(reader[0], tokens)) else None


@dataclass(frozen=True)
class _Group:
    """How a record is made from columns of cells."""

    keys: list[str]
    patterns: list[str]
    """Of each cell, those of inner records included."""
    parts: list["Converter | _Group"]

    def columns(self, cells: Iterator[Sequence[str]]) -> list[Sequence[Any]]:
        return [
            records(part.keys, part.columns(cells)) if isinstance(part, _Group) else part(next(cells, ()))
            for part in self.parts
        ]


def records(keys: list[str], columns: list[Sequence[Any]]) -> list[object]:
    return list(map(dict, map(zip, repeat(keys), zip(*columns, strict=True))))


def _group(record: Record, header: Fields, ends: str) -> _Group | None:
    fields = [each for name, _ in header if (each := find_field(record, name)) and len(each.path) == 1]
    required = {each for each in record.fields if each.required}
    if not header or len(set(fields)) < len(header) or not required.issubset(fields):
        return None
    group = _Group([str(each.path[0]) for each in fields], [], [])
    for each, (_, inner) in zip(fields, header, strict=True):
        shape = each.shape
        if not inner and (cell := _cell(shape, ends)):
            group.patterns.append(cell[0])
            group.parts.append(cell[1])
        elif (
            inner
            and isinstance(shape, Record)
            and not shape.omittable
            and (part := _group(shape, inner, ends))
        ):
            group.patterns.extend(part.patterns)
            group.parts.append(part)
        else:
            return None
    return group


@dataclass(frozen=True)
class PlainReader:
    match: Callable[[str], re.Match[str] | None]
    group: _Group

    def columns(self, matches: list[re.Match[str]]) -> list[Sequence[Any]]:
        return self.group.columns(zip(*map(re.Match.groups, matches), strict=True))

    def record(self, text: str) -> object:
        match = self.match(text)
        return match and records(self.group.keys, self.group.columns(zip(match.groups())))[0]


@lru_cache(maxsize=512)
def plain_reader(record: Record, style: str, columns: str = "") -> PlainReader | None:
    """`style` is `lines` or a table's. `columns` is a TOON field list, or empty for all."""
    header: Fields = parse_fields(columns, ",") if columns else [(each.key, None) for each in record.fields]
    names = [name for name, _ in header]
    ends = {"lines": "", "toon": ",", "csv": ",", "pipes": "|", "boxed": "|"}[style]
    group = _group(record, header, ends)
    if not group or (style == "lines" and not all(map(str.isidentifier, names))):
        return None
    cells = group.patterns
    if not checks_its_order(record):
        cells = [rf"(?!{echo_of(next(leaf_names(header))).pattern}(?![^\n,| ])){cells[0]}", *cells[1:]]
    if style == "lines":
        pattern = "\n".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=True)) + "\n?"
    elif ends == "|":
        pattern = r" *\| *".join(cells)
        pattern = rf"\| *{pattern} *\|" if style == "boxed" else pattern
    else:
        pattern = ",".join(cells)
    return PlainReader(re.compile(pattern).fullmatch, group)


@dataclass
class Rows:
    """The data of a table, held by column. Each row's dict is made only while Pydantic reads it."""

    blocks: list[Block] = field(default_factory=list)

    def __iter__(self) -> Iterator[object]:
        for keys, columns, others in self.blocks:
            rows = records(keys, columns)
            for index, row in others:
                rows.insert(index, row)
            yield from rows
