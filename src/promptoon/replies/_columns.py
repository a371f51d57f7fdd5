"""Reads a whole column of plainly written cells at once. Anything else is left to the general path."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Final

from promptoon.replies._shape import Choice, Scalar, Shape, is_nullable, sole_branch

_UNUSUAL: Final = r'"\\<&\n'
_NOT_TEXT: Final = r"[-. \t…]|(?:null|true|false|[0-9.eE+-]+)\n"
_TEXT: Final = rf'"[^{_UNUSUAL}]*"|(?!{_NOT_TEXT})[^{_UNUSUAL}]+(?<! )'
_INTEGER: Final = r"-?(?:0|[1-9][0-9]{0,17})"


def _unquoted(cell: str) -> str:
    return cell.strip('"')


def _every(cell: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for a column of such cells, without and with nulls."""
    return re.compile(f"(?:(?:{cell})\n)*"), re.compile(f"(?:(?:{cell}|null)\n)*")


_READERS: Final[dict[str, tuple[tuple[re.Pattern[str], re.Pattern[str]], Callable[[str], Any]]]] = {
    "text": (_every(_TEXT), _unquoted),
    "integer": (_every(_INTEGER), int),
    "number": (_every(_INTEGER + r"(?:\.[0-9]{1,20})?"), float),
    "boolean": (_every("true|false"), "true".__eq__),
    "date": (_every("[0-9]{4}-[0-9]{2}-[0-9]{2}"), str),
}


def plain_column(cells: Sequence[str], shape: Shape) -> Sequence[object] | None:
    branch, nullable = sole_branch(shape), is_nullable(shape)
    joined = "\n".join(cells) + "\n"
    if isinstance(branch, Scalar) and branch.kind in _READERS:
        patterns, convert = _READERS[branch.kind]
        if not patterns[nullable].fullmatch(joined):
            return None
    elif isinstance(branch, Choice):
        values = {each.label: each.value for each in branch.options if isinstance(each.label, str)}
        if not _READERS["text"][0][nullable].fullmatch(joined) or not {*cells} - {"null"} <= values.keys():
            return None
        convert = values.__getitem__
    else:
        return None
    if nullable:
        return [None if cell == "null" else convert(cell) for cell in cells]
    return cells if convert is _unquoted and '"' not in joined else list(map(convert, cells))
