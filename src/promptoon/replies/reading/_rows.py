"""Tells a table's rows from the other lines that models write under its header."""

import re
from typing import Final

from promptoon.replies.reading._errors import ReplyError, excerpt
from promptoon.replies.reading._nodes import Table
from promptoon.replies.reading._tokens import Head, parse_head
from promptoon.toon import find_unquoted, split_cells

_FILLER: Final = re.compile(r"\.\.\.|…|-{3,}")
_WRAPPED_OR_COMMENT: Final = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}|<[^<>,]*,[^<>]*>|# .*")


def repeats_header(rows: list[str], names: list[str], delimiter: str) -> bool:
    return delimiter.join(names).casefold() in map(str.casefold, rows)


def check_row(row: str, values: list[str], names: list[str], table: Table) -> None:
    """Refuses a line that isn't exactly one row of real values."""
    is_header = not table.keyed and repeats_header([table.delimiter.join(values)], names, table.delimiter)
    if table.count is None and (is_header or all(map(_FILLER.fullmatch, values))):
        raise ReplyError(f"{excerpt(row)} is a placeholder from the layout; write only real rows")
    if _WRAPPED_OR_COMMENT.fullmatch(row):
        raise ReplyError(f"expected only the values {','.join(names)}, got {excerpt(row)}")
    if len(values) != len(names):
        advice = "; put text that holds a comma in quotes" if len(values) > len(names) else ""
        raise ReplyError(f"expected {len(names)} values ({','.join(names)}), got {len(values)}{advice}")


def is_row(line: str, table: Table) -> bool:
    """Whether a line that isn't indented is a row rather than the next field."""
    head = parse_head(line)
    if head is None or line.startswith("- "):
        return True
    return not head.is_header and -1 < find_unquoted(line, table.delimiter) < find_unquoted(line, ":")


def _heads(row: str, table: Table) -> list[Head | None]:
    return [parse_head(cell) for cell in split_cells(row.removeprefix("- "), table.delimiter)]


def labels(row: str, table: Table) -> list[str]:
    """The keys of a line that is written as a field, or of its cells that are."""
    return [head.key for head in [parse_head(row), *_heads(row, table)] if head and head.key]


def without_labels(row: str, table: Table) -> str | None:
    """The values of a row such as `name: Ana, age: 31`, in which every cell names its own column."""
    heads = _heads(row, table)
    labelled = [head for head in heads if head and not head.is_header]
    if not 1 < len(labelled) == len(heads) or [(head.key, None) for head in labelled] != table.fields:
        return None
    return table.delimiter.join(head.rest.strip(" ") for head in labelled)


def starts_an_item(line: str, table: Table) -> bool:
    """Whether a line is `- column: value`, with the other columns on the lines below."""
    head, *others = _heads(line, table)
    is_field = head is not None and head.key in dict(table.fields)
    return is_field and not others and line.startswith("- ") and not table.keyed
