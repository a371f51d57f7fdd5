"""Finds a reply's structure, line by line.

The shape only says where text may run over several lines; types are applied afterwards.
The parser is a generator that pauses when it runs out of lines, so a stream can drive it too.
"""

import re
from collections.abc import Generator
from typing import Final, TypeVar

from promptoon.replies.reading._errors import ReplyError, excerpt
from promptoon.replies.reading._nodes import MAX_DEPTH, Array, Node, Object, Table, Text, Token, check_depth
from promptoon.replies.reading._rows import is_row, labels, starts_an_item, without_labels
from promptoon.replies.reading._slots import Names, Slot
from promptoon.replies.reading._tokens import (
    Head,
    bracket_balance,
    check_free_key,
    decode_escapes,
    parse_cells,
    parse_head,
)
from promptoon.shapes import Items, Map, Record, Shape, branches
from promptoon.toon import QUOTED, QUOTED_BODY, find_unquoted, parse_fields

T = TypeVar("T")
Pausing = Generator[None, None, T]

BLANKS: Final = " \t"
_BULLET: Final = re.compile(r"-(?: +|$)")
_OTHER_MARKER: Final = re.compile(r"(?:[0-9]+[.)]|[*•+#]+) ")
_FENCE: Final = re.compile(r"(`{3,})[^`]*")
_QUOTE_END: Final = re.compile(f'{QUOTED_BODY}"')
_BLOCK_MARKS: Final = ("|", "|-", "|+")


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip(BLANKS))


class Outline:
    """Append to `lines`, set `closed` after the last, and run `parse` until it returns."""

    def __init__(self, shape: Shape, names: Names, first_line: int) -> None:
        self.lines: list[str] = []
        self.closed = False
        self.departures: list[tuple[int | None, str]] = []
        # What a stream watches: the finished top-level fields, and the one being read.
        self.top = Object(first_line)
        self.key: str | None = None
        self.growing: Node | None = None
        self.margin: int | None = None
        """The indentation of the growing text, while an ordinary line would continue it."""
        self.verbatim = False
        """Whether a quote, bracket or code fence is open, so that no line starts a field."""
        self._root = Slot(tuple(branches(shape)), 0, 0)
        self._names = names
        self._first_line = first_line
        self._at = 0
        self._no_fence_closes = False

    def parse(self) -> Pausing[Node]:
        if not (first := (yield from self._peek())):
            return self.top
        indent, content = first
        root = Slot(self._root.shapes, indent, 0)
        head = parse_head(content)
        node: Node
        if head and head.key is None and root.holds(Items, Map, Record):
            self._at += 1
            node = yield from self._collection(head, root)
        elif _BULLET.match(content) and root.holds(Items):
            node = yield from self._items(None, root, indent)
        elif _BULLET.match(content) and root.holds(Map, Record) and not root.holds_text:
            node = yield from self._dashed_fields(root, indent)
        elif root.opens_fields(head):
            node = yield from self._object(root, self.top)
        elif content[0] not in '[{"' and all(isinstance(each, Map | Record) for each in root.shapes):
            raise self._stray(content)
        else:
            self._at += 1
            node = yield from self._inline(content, root)
        if extra := (yield from self._peek()):
            raise self._stray(extra[1])
        return node

    def result(self) -> Node:
        """Parses lines that are all there."""
        try:
            next(self.parse())
        except StopIteration as stop:
            node: Node = stop.value
        return node

    @property
    def _number(self) -> int:
        """The number of the next line."""
        return self._first_line + self._at

    def _line(self, index: int) -> Pausing[str | None]:
        while index >= len(self.lines):
            if self.closed:
                return None
            yield
        return self.lines[index]

    def _peek(self) -> Pausing[tuple[int, str] | None]:
        """The indentation and content of the next line that isn't blank."""
        while (line := (yield from self._line(self._at))) is not None:
            if content := line.strip(BLANKS):
                return indentation(line), content
            self._at += 1
        return None

    def _stray(self, content: str) -> ReplyError:
        problem = (
            "is not indented as in the layout" if self._names.is_field(content) else "belongs to no field"
        )
        return ReplyError(f"{excerpt(content)} {problem}", line=self._number)

    def _watch(self, node: Node, slot: Slot) -> None:
        if slot.depth == (self.key is not None):
            self.growing = node

    def _object(self, slot: Slot, node: Object) -> Pausing[Object]:
        """Reads fields that are all indented by `slot.indent`."""
        check_depth(slot.depth, self._number)
        while (found := (yield from self._peek())) and found[0] >= slot.indent:
            head = parse_head(found[1])
            if found[0] > slot.indent or not head or head.key is None:
                raise self._stray(found[1])
            if (child := slot.child(head.key, slot.indent)).any_key:
                check_free_key(found[1], self._number)
            if node is self.top:
                self.key = head.key
            self._at += 1
            node.entries.append((head.key, (yield from self._value(head, child))))
            if node is self.top:
                self.growing = self.margin = None
        return node

    def _dashed_fields(self, slot: Slot, indent: int) -> Pausing[Object]:
        """A record or dict written as a list, one field to an item."""
        node = Object(self._number)
        self.departures.append((node.line, "dashes before fields"))
        while (found := (yield from self._peek())) and found[0] == indent:
            if not (bullet := _BULLET.match(found[1])):
                break
            inner = Slot(slot.shapes, self._blank_out(bullet.end()), slot.depth)
            item = yield from self._object(inner, Object(self._number))
            if len(item.entries) != 1:
                raise ReplyError("expected fields, got a list", line=item.line)
            node.entries += item.entries
        return node

    def _blank_out(self, bullet_width: int) -> int:
        """Without its dash, an item's first field is a line like the others. Gives its indentation."""
        indent = indentation(self.lines[self._at]) + bullet_width
        self.lines[self._at] = " " * indent + self.lines[self._at][indent:]
        return indent

    def _value(self, head: Head, slot: Slot) -> Pausing[Node]:
        if head.is_header:
            return (yield from self._collection(head, slot))
        if rest := head.rest.strip(BLANKS):
            return (yield from self._inline(rest, slot))
        line = self._number - 1
        indent, content = (yield from self._peek()) or (-1, "")
        dashed = indent >= slot.indent and _BULLET.match(content)
        if dashed and slot.holds(Items):
            return (yield from self._items(None, slot, indent))
        if dashed and slot.holds(Map, Record) and not slot.holds_text:
            return (yield from self._dashed_fields(slot, indent))
        if indent > slot.indent:
            below = Slot(slot.shapes, indent, slot.depth)
            if slot.opens_fields(parse_head(content)):
                return (yield from self._object(below, Object(line)))
            if content[0] == '"' or (content[0] in "[{" and slot.holds(Items, Map, Record)):
                return (yield from self._next_line(content, slot))
            if not slot.holds_text:
                lines = (
                    self._items(None, slot, indent) if slot.holds(Items) else self._next_line(content, slot)
                )
                return (yield from lines)
        if slot.holds_text and indent >= slot.indent:
            return (yield from self._text("", slot, line))
        return Object(line)

    def _next_line(self, content: str, slot: Slot) -> Pausing[Node]:
        if self._names.is_field(content):
            raise self._stray(content)
        self.departures.append((self._number, "a value on the line after its key"))
        self._at += 1
        return (yield from self._inline(content, slot))

    def _inline(self, first: str, slot: Slot) -> Pausing[Node]:
        """A value that starts on the line just read."""
        line = self._number - 1
        if first[0] == '"':
            return Token(first, line) if QUOTED.match(first) else (yield from self._long_quote(slot, line))
        if first[0] in "[{" and slot.holds(Items, Map, Record):
            return Token((yield from self._brackets(first)), line)
        return (yield from self._text(first, slot, line)) if slot.holds_text else Token(first, line)

    def _brackets(self, first: str) -> Pausing[str]:
        lines, balance = [first], bracket_balance(first)
        while balance > 0:
            self.verbatim = True
            if (line := (yield from self._line(self._at))) is None:
                raise ReplyError(
                    f"the bracket in {excerpt(first)} is never closed", line=self._number - len(lines)
                )
            lines.append(line)
            balance += bracket_balance(line)
            self._at += 1
        self.verbatim = False
        return "\n".join(lines).rstrip(BLANKS)

    def _long_quote(self, slot: Slot, start: int) -> Pausing[Text]:
        opening = self.lines[self._at - 1]
        head = parse_head(opening.lstrip(BLANKS))
        lines = [(head.rest if head else opening).lstrip(BLANKS)[1:]]
        self.verbatim = True
        while (line := (yield from self._line(self._at))) is not None:
            self._at += 1
            line = line[min(slot.indent, indentation(line)) :]
            if not (end := _QUOTE_END.match(line)):
                lines.append(line)
            elif line[end.end() :].strip(BLANKS):
                break
            else:
                self.verbatim = False
                self.departures.append((start, "a quote over several lines"))
                return Text([decode_escapes("\n".join([*lines, end[0][:-1]]))], start)
        raise ReplyError(f"the quote before {excerpt(lines[0])} is never closed", line=start)

    def _text(self, first: str, slot: Slot, start: int) -> Pausing[Node]:
        """Unquoted text, which runs up to the next field."""
        block = first in _BLOCK_MARKS
        node = Text([first] if first and not block else [], start)
        margin = slot.indent if node.lines else None
        fence = yield from self._opening_fence(first)
        self._watch(node, slot)
        while True:
            self.verbatim = bool(fence)
            self.margin = None if fence or block or slot.any_key or self.growing is not node else margin
            if (line := (yield from self._line(self._at))) is None:
                break
            content, indent = line.strip(BLANKS), indentation(line)
            if content and margin is None:
                block &= indent > slot.indent
            if content and not fence:
                is_next = slot.is_sibling(content, indent) or self._names.is_field(content, slot.any_key)
                if indent < slot.indent + block or (is_next and not block):
                    break
                margin = indent if margin is None else margin
            fence = "" if block else _after(content, fence)
            if margin is not None:
                node.lines.append(line[min(margin, indent) :])
            self._at += 1
        if fence:
            raise ReplyError("a code fence is never closed", line=start)
        return self._finished_text(first, node)

    def _finished_text(self, first: str, node: Text) -> Node:
        lines = "\n".join(node.lines).rstrip(" \t\n").split("\n")
        if lines in ([""], [first]):
            return Token(first, node.line) if first else Object(node.line)
        if first in ("null", ">", ">-"):
            raise ReplyError(f"more text follows {first!r}; put the whole value in quotes", line=node.line)
        self.departures.append((node.line, "text over several lines"))
        return Text(lines, node.line)

    def _opening_fence(self, first: str) -> Pausing[str]:
        """Backticks right after a key open a fence only if it closes: plain TOON has such values too."""
        if self._no_fence_closes or not (fence := _after(first, "")):
            return ""
        index, self.verbatim = self._at, True
        while (line := (yield from self._line(index))) is not None:
            if not _after(line.strip(BLANKS), "```"):
                return fence
            index += 1
        self._no_fence_closes = True
        return ""

    def _collection(self, head: Head, slot: Slot) -> Pausing[Node]:
        line, rest = self._number - 1, head.rest.strip(" ")
        if head.count is None:
            self.departures.append((line, "a header with no count"))
        try:
            if head.fields is None and head.keyed:
                raise ReplyError("a keyed table needs its columns in braces")
            if head.fields is None and rest:
                return parse_cells(rest, head.delimiter, head.count, line)
            fields = head.fields and parse_fields(head.fields, head.delimiter, MAX_DEPTH)
        except ValueError as error:
            raise ReplyError(str(error.args[0]), line=line) from None
        if fields:
            table = Table(line, fields, head.delimiter, head.keyed, head.count)
            if rest and rest != "[]":
                self.departures.append((line, "a row on its header's line"))
                table.rows, table.row_lines = [rest], [line]
            indent, content = (yield from self._peek()) or (-1, "")
            if not table.rows and indent >= slot.indent and starts_an_item(content, table):
                self.departures.append((line, "list items under a table's header"))
                return (yield from self._items(head.count, slot, indent))
            return (yield from self._rows(table, slot))
        indent, content = (yield from self._peek()) or (-1, "")
        if indent > slot.indent or (indent == slot.indent and _BULLET.match(content)):
            return (yield from self._items(head.count, slot, indent))
        return Array(line, [], head.count)

    def _rows(self, table: Table, slot: Slot) -> Pausing[Table]:
        self._watch(table, slot)
        first = yield from self._peek()
        # Without indentation only its delimiters or the count tell a row from a closing remark.
        flush = first is not None and first[0] == slot.indent and not table.keyed
        flush &= table.count is not None or len(table.fields) > 1
        lines = self.lines
        while self._at < len(lines) or (yield from self._line(self._at)) is not None:
            line = lines[self._at]
            content = line.lstrip(BLANKS)
            indent = len(line) - len(content)
            if not content:
                flush &= table.count is not None
            elif indent <= slot.indent and not (flush and indent == slot.indent and is_row(content, table)):
                break
            else:
                if ":" in content and not table.keyed:
                    content = self._values_only(content, table)
                if indent == slot.indent:
                    self.departures.append((self._number, "a row that isn't indented"))
                table.rows.append(content.rstrip(" "))
                table.row_lines.append(self._first_line + self._at)
            self._at += 1
        return table

    def _values_only(self, row: str, table: Table) -> str:
        if (values := without_labels(row, table)) is not None:
            self.departures.append((self._number, "a row that repeats its columns' names"))
            return values
        if any(key in self._names for key in labels(row, table)):
            raise ReplyError(f"expected a row of values, got {excerpt(row)}", line=self._number)
        return row

    def _items(self, count: int | None, slot: Slot, indent: int) -> Pausing[Array]:
        """Reads list items that are all indented by `indent`."""
        check_depth(slot.depth, self._number)
        node = Array(self._number - 1, [], count)
        self._watch(node, slot)
        dashed = _BULLET.match(self.lines[self._at].lstrip(BLANKS)) is not None
        while (found := (yield from self._peek())) and found[0] == indent:
            if bullet := _BULLET.match(found[1]):
                node.items.append((yield from self._item(bullet.end(), slot, len(node.items))))
            elif dashed:
                break
            elif (
                _OTHER_MARKER.match(found[1])
                or self._names.is_field(found[1])
                or find_unquoted(found[1], ",") >= 0
            ):
                raise ReplyError(f"start the list item {excerpt(found[1])} with '- '", line=self._number)
            else:
                self.departures.append((self._number, "a list item with no dash"))
                node.items.append(Token(found[1], self._number))
                self._at += 1
        return node

    def _item(self, bullet_width: int, parent: Slot, index: int) -> Pausing[Node]:
        line = self.lines[self._at]
        dash = indentation(line)
        content = line[dash + bullet_width :].rstrip(BLANKS)
        slot = parent.child(index, self._blank_out(bullet_width))
        head = parse_head(content)
        if slot.opens_fields(head) or (head and head.key is not None and not slot.holds_text):
            return (yield from self._object(slot, Object(self._number)))
        self._at += 1
        if head and head.key is None:
            return (yield from self._collection(head, parent.child(index, dash + 1)))
        if content:
            return (yield from self._inline(content, slot))
        below = yield from self._peek()
        if below and below[0] > dash:
            return (yield from self._object(parent.child(index, below[0]), Object(self._number)))
        return Object(self._number - 1)


def _after(content: str, fence: str) -> str:
    """The code fence that is open after this line."""
    if fence:
        return "" if content.startswith(fence) and not content.strip("`") else fence
    return match[1] if (match := _FENCE.fullmatch(content)) else ""
