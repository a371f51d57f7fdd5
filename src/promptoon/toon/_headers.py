"""Array and keyed headers (section 6 of the specification)."""

import re
from dataclasses import dataclass
from typing import Final

from ._errors import excerpt
from ._syntax import HEADER_MARKS, Fields, decode_key, scan_fields

_BRACKET: Final = re.compile(rf"\[(0|[1-9][0-9]*){HEADER_MARKS}")


@dataclass(slots=True)
class Header:
    key: str | None
    # Kept as text: it may have any number of digits, and is only ever compared.
    length: str
    keyed: bool
    delimiter: str
    fields: Fields
    # The number of leaf fields, of nested groups, and of levels of objects in one row.
    width: int
    groups: int
    levels: int
    # The position after the header's colon.
    end: int


def parse_header(line: str, bracket: int, strict: bool, compatible: bool, max_depth: int) -> Header:
    """Read the header whose first unquoted "[" is at `bracket`. `compatible` also allows `[3,]`.

    The message of a ValueError completes the sentence "expected ...".
    """
    if line[:bracket].endswith((" ", "\t")):
        raise ValueError("no whitespace between a key and its '['")
    key = decode_key(line[:bracket]) if bracket else None
    match = _BRACKET.match(line, bracket)
    if match is None or (match[3] == "," and (match[2] or not compatible)):
        raise ValueError("a length in brackets, such as [3], [3|] or [3:]")
    length, keyed, symbol = match.groups()
    delimiter = symbol or ","
    fields: Fields = []
    end = match.end()
    if line[end : end + 1] == "{":
        fields, end = scan_fields(line, end, delimiter, max_depth)
    elif keyed:
        raise ValueError("a field list in a keyed header")
    if line[end : end + 1] != ":":
        raise ValueError("':' at the end of the header")
    if not fields:
        return Header(key, length, False, delimiter, fields, 0, 0, 0, end + 1)
    width, groups, levels = _measure(fields, strict)
    return Header(key, length, bool(keyed), delimiter, fields, width, groups, levels, end + 1)


def _measure(fields: Fields, strict: bool) -> tuple[int, int, int]:
    width = groups = levels = 0
    layer = [fields]
    while layer:
        levels += 1
        below = []
        for siblings in layer:
            seen = set()
            for name, group in siblings:
                if strict and name in seen:
                    raise ValueError(f"distinct field names, found {excerpt(name)} twice")
                seen.add(name)
                if group:
                    below.append(group)
                else:
                    width += 1
        groups += len(below)
        layer = below
    return width, groups, levels
