"""Fast paths for plainly written values: a whole column, or a whole flat record, at once.

Anything else is left to the general path.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Final

from promptoon.shapes import Choice, Record, Scalar, Shape, is_nullable, sole_branch

_UNUSUAL: Final = r'"\\<&\n'
_NOT_TEXT: Final = r"[-. \t…\[{]|# |(?:null|true|false|[0-9.eE+-]+)(?:\n|\Z)"
_TEXT: Final = rf'"[^{_UNUSUAL}]*"|(?!{_NOT_TEXT})[^{_UNUSUAL}]+(?<! )'
_INTEGER: Final = r"-?(?:0|[1-9][0-9]{0,17})"


def _unquoted(cell: str) -> str:
    return cell.strip('"')


@cache
def _every(cell: str, nullable: bool) -> re.Pattern[str]:
    """The pattern for a column of such cells."""
    return re.compile(f"(?:(?:{cell}{'|null' * nullable})\n)*")


_READERS: Final[dict[str, tuple[str, Callable[[str], Any]]]] = {
    "text": (_TEXT, _unquoted),
    "integer": (_INTEGER, int),
    "number": (_INTEGER + r"(?:\.[0-9]{1,20})?", float),
    "boolean": ("true|false", "true".__eq__),
    "date": ("[0-9]{4}-[0-9]{2}-[0-9]{2}", str),
}


def plain_record_reader(shape: Shape) -> Callable[[str], dict[str, object] | None]:
    """A function that reads a reply of one `key: value` line for each field, in order."""
    fields = shape.fields if isinstance(shape, Record) else []
    kinds = [each.shape.kind for each in fields if isinstance(each.shape, Scalar)]
    readers = [_READERS[kind] for kind in kinds if kind in _READERS]
    keys = [each.key for each in fields if each.path == (each.key,) and each.key.isidentifier()]
    if not 0 < len(fields) == len(readers) == len(keys):
        return lambda text: None
    lines = (f"{key}: ({cell})" for key, (cell, _) in zip(keys, readers, strict=True))
    match = re.compile("\n".join(lines) + "\n?").fullmatch

    def read(text: str) -> dict[str, object] | None:
        if "\r" in text or "\t" in text or not (found := match(text)):
            return None
        return {
            key: convert(value)
            for key, (_, convert), value in zip(keys, readers, found.groups(), strict=True)
        }

    return read


def plain_column(cells: Sequence[str], shape: Shape) -> Sequence[object] | None:
    branch, nullable = sole_branch(shape), is_nullable(shape)
    joined = "\n".join(cells) + "\n"
    if isinstance(branch, Scalar) and branch.kind in _READERS:
        cell, convert = _READERS[branch.kind]
        if not _every(cell, nullable).fullmatch(joined):
            return None
    elif isinstance(branch, Choice):
        values = {each.label: each.value for each in branch.options if isinstance(each.label, str)}
        if not _every(_TEXT, nullable).fullmatch(joined) or not {*cells} - {"null"} <= values.keys():
            return None
        convert = values.__getitem__
    else:
        return None
    if nullable:
        return [None if cell == "null" else convert(cell) for cell in cells]
    return cells if convert is _unquoted and '"' not in joined else list(map(convert, cells))
