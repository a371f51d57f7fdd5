"""Fast paths that handle a long column or table with a few calls into C, rather than a call per cell.

Each gives exactly what the cell-by-cell path would, or declines.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any, Final

from ._scalars import FORMATTERS, ParseFloat, format_float, parse_scalar
from ._syntax import DELIMITERS, LITERALS, QUOTED_SPAN, UNSAFE_START, Fields

# Below this length, setting up a column costs more than it saves.
MIN_LENGTH = 12
# Longer tables go in blocks of this many rows, which stay in the processor's cache.
BLOCK = 512

_UNSAFE_BYTES: Final = bytes(range(0x20)) + b':"\\[]{}'
_UNSAFE_LINE: Final = re.compile(rf"\n(?:{UNSAFE_START}|$)", re.MULTILINE)
_SPANS: Final = re.compile(f"({QUOTED_SPAN})")
# Numbers, true, false and null, but nothing that JSON reads and TOON doesn't, such as NaN or a tab.
_JSON_SCALARS: Final = re.compile(r"[-+.,0-9Eaeflnrstu]+")
_NUMBER_OR_QUOTE: Final = re.compile(r'\n["0-9-]')
_PADDING: Final = re.compile(r" (?:\n|(?<=\n ))")
_CELL_BYTES: Final = {
    delimiter: bytes(byte for byte in range(256) if chr(byte) not in f"{delimiter}:\n")
    for delimiter in DELIMITERS
}
_SIMPLY_QUOTED: Final = re.compile(r'^"([^"\\\n]*)"$', re.MULTILINE)
_SIMPLE_KEY: Final = re.compile(r'[^ ":]+|"[^"\\]*"')


def format_column(values: Sequence[Any], kinds: set[type], delimiter: str) -> Sequence[str]:
    """Write scalars whose exact types are `kinds`."""
    formatters = FORMATTERS[delimiter]
    if len(kinds) > 1:
        return [formatters[type(value)](value) for value in values]
    (kind,) = kinds
    if kind is str and _all_bare(values, delimiter):
        return values
    if kind is float:
        return _format_floats(values)
    return list(map(formatters[kind], values))


def _all_bare(texts: Sequence[str], delimiter: str) -> bool:
    joined = "\n".join(texts)
    if delimiter != "\t" and delimiter in joined:
        return False
    data = joined.encode(errors="surrogatepass")
    # The only unsafe bytes must be the line feeds that the join put in.
    if len(data) - len(data.translate(None, _UNSAFE_BYTES)) != len(texts) - 1:
        return False
    return " \n" not in joined and joined[-1:] != " " and not _UNSAFE_LINE.search("\n" + joined)


def _format_floats(numbers: Sequence[float]) -> list[str]:
    joined = " ".join(map(repr, numbers)) + " "
    if "e" in joined or "n" in joined:
        return list(map(format_float, numbers))
    return joined.replace("-0.0 ", "0 ").replace(".0 ", " ").split()


def split_entries(lines: list[str]) -> tuple[Sequence[str], Sequence[str]] | None:
    """Give the keys and the rows of entry lines, unless a line is unusual or a key repeats."""
    parts = list(chain.from_iterable(map(str.partition, lines, repeat(": "))))
    keys, rows = parts[::3], parts[2::3]
    if not all(map(str.isidentifier, keys)):
        if not all(map(_SIMPLE_KEY.fullmatch, keys)):
            return None
        keys = list(map(str.strip, keys, repeat('"')))
    return (keys, rows) if all(rows) and len(set(keys)) == len(keys) else None


def split_rows(rows: Sequence[str], delimiter: str, width: int) -> list[str] | None:
    """Give the cells of all rows in one list, unless a row has another width or an unquoted colon."""
    text = "\n".join(rows)
    parts = _SPANS.split(text) if '"' in text else [text]
    # Each quoted span shrinks to a lone quote, so every delimiter that remains is a real one.
    outline = '"'.join(parts[::2])
    # What is left without the cells' text must be each row's delimiters, and no colon.
    marks = outline.encode(errors="surrogatepass").translate(None, _CELL_BYTES[delimiter]).decode() + "\n"
    if len(marks) != width * len(rows) or marks != (delimiter * (width - 1) + "\n") * len(rows):
        return None
    text = outline.replace(delimiter, "\n")
    padded = text[:1] == " " or _PADDING.search(text)
    if len(parts) > 1:
        parts[::2] = text.split('"')
        text = "".join(parts)
    cells = text.split("\n")
    return list(map(str.strip, cells, repeat(" "))) if padded else cells


def parse_column(tokens: list[str], parse_float: ParseFloat | None) -> list[Any]:
    """Read trimmed tokens."""
    joined = "\n".join(tokens)
    if not _NUMBER_OR_QUOTE.search("\n" + joined):
        return list(map(LITERALS.get, tokens, tokens))
    if parse_float is None and (values := _parse_as_json(tokens)) is not None:
        return values
    if joined[0] == '"' and len(texts := _SIMPLY_QUOTED.findall(joined)) == len(tokens):
        return texts
    known = {token: parse_scalar(token, parse_float) for token in dict.fromkeys(tokens)}
    return list(map(known.__getitem__, tokens))


def _parse_as_json(tokens: list[str]) -> list[Any] | None:
    joined = ",".join(tokens)
    if not _JSON_SCALARS.fullmatch(joined):
        return None
    try:
        values: list[Any] = json.loads(f"[{joined}]")
        # JSON reads a number that is too large for a float as infinity, which shows in the sum.
        if len(values) != len(tokens) or not math.isfinite(sum(filter(None, values))):
            return None
    except (ValueError, OverflowError):
        return None
    if "-" in joined and 0 in values:
        return [0.0 if type(value) is float and not value else value for value in values]
    return values


def build_records(fields: Fields, columns: Iterator[list[Any]], length: int) -> list[dict[str, Any]]:
    """Make `length` objects from the columns of their leaf fields."""
    records = list(map(dict.copy, repeat(dict.fromkeys([name for name, _ in fields]), length)))
    for name, group in fields:
        column = build_records(group, columns, length) if group else next(columns)
        for record, value in zip(records, column, strict=True):
            record[name] = value
    return records
