"""What a reply says, before its types are applied. TOON and JSON are both read into these."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Final

from promptoon.replies.reading._errors import ReplyError
from promptoon.toon import Fields

MAX_DEPTH: Final = 100


@dataclass(eq=False, slots=True)
class Token:
    """A value as it was written, quotes included."""

    raw: str
    line: int | None


@dataclass(eq=False, slots=True)
class Text:
    """Text that is already decoded: a JSON string, or a value that ran over several lines."""

    lines: list[str]
    line: int | None


@dataclass(eq=False, slots=True)
class Object:
    line: int | None
    entries: list[tuple[str, Node]] = field(default_factory=list)
    count: int | None = None


@dataclass(eq=False, slots=True)
class Array:
    line: int | None
    items: list[Node] = field(default_factory=list)
    count: int | None = None


@dataclass(eq=False, slots=True)
class Table:
    line: int
    fields: Fields
    delimiter: str
    keyed: bool
    count: int | None
    rows: list[str] = field(default_factory=list)
    row_lines: list[int] = field(default_factory=list)


Node = Token | Text | Object | Array | Table


def check_depth(depth: int, line: int | None) -> None:
    if depth > MAX_DEPTH:
        raise ReplyError(f"the reply is nested more than {MAX_DEPTH} levels deep", line=line)


def line_of(node: Node, path: tuple[str | int, ...]) -> int | None:
    """The line of the value at a path, or of the nearest thing around it."""
    for step in path:
        if isinstance(node, Object):
            node = next((value for key, value in node.entries if key == step), node)
        elif isinstance(node, Array) and isinstance(step, int) and step < len(node.items):
            node = node.items[step]
        elif isinstance(node, Table) and isinstance(step, int) and step < len(node.rows):
            return node.row_lines[step]
    return node.line
