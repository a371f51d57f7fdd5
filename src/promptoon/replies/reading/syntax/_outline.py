"""Finds an answer's structure, line by line, up to the first line that can't belong to it.

The shape only says what may stand at each place; types are applied afterwards.
The parser is a generator that pauses when it runs out of lines, so a stream can drive it too.
"""

import re
from collections.abc import Callable, Generator
from typing import Final, Literal, TypeVar

from promptoon.replies.reading._errors import ReplyError, excerpt
from promptoon.replies.reading._talk import is_remark_label
from promptoon.replies.reading._terms import Terms
from promptoon.replies.reading.syntax._json import parse_json
from promptoon.replies.reading.syntax._nodes import (
    MAX_DEPTH,
    Array,
    Node,
    Object,
    Table,
    Text,
    Token,
    check_depth,
    size_of,
)
from promptoon.replies.reading.syntax._rows import (
    RULE,
    check_is_a_row,
    find_table,
    goes_on,
    reads_as_talk,
    repeats_header,
    row_cells,
    starts_an_item,
    without_labels,
)
from promptoon.replies.reading.syntax._slots import Names, Slot
from promptoon.replies.reading.syntax._text import check_end, fence_after
from promptoon.replies.reading.syntax._tokens import (
    BLANKS,
    BULLET,
    FENCE,
    Head,
    bracket_balance,
    check_free_key,
    decode_escapes,
    indentation,
    is_one_group,
    parse_cells,
    parse_head,
)
from promptoon.shapes import Items, Map, Record, is_primitive
from promptoon.toon import LITERALS, NUMBER, QUOTED, QUOTED_BODY, find_unquoted, parse_fields

T = TypeVar("T")
Pausing = Generator[None, None, T]

_QUOTE_END: Final = re.compile(f'{QUOTED_BODY}"')
_JSON_ROW: Final = re.compile(r'\[ ?["\d].*\],?|\{.*\},?')
_BLOCK_MARKS: Final = ("|", "|-", "|+")


class Outline:
    """Append to `lines`, set `closed` after the last, and run `parse` until it returns."""

    def __init__(
        self, root: Slot, names: Names, terms: Terms, wraps: Callable[[str], bool], first_line: int
    ) -> None:
        self.lines: list[str] = []
        self.closed = False
        self.is_fenced = False
        """Whether the last line is known to be the answer's."""
        self.at = 0
        self.departures: list[tuple[int | None, str]] = []
        self.comments: list[str] = []
        self.open_end: tuple[int, Literal["text", "indented"]] | None = None
        """The index of the next line after the last value that more words could have belonged to."""
        # What a stream watches: the finished top-level fields, and the one being read.
        self.top = Object(first_line)
        self.indent = 0
        self.key: str | None = None
        self.growing: Node | None = None
        self.margin: int | None = None
        """The indentation of the growing text, while an ordinary line would continue it."""
        self.verbatim = False
        """Whether a quote, bracket or code fence is open, so that no line starts a field."""
        self._root = root
        self._names = names
        self._terms = terms
        self._wraps = wraps
        self._first_line = first_line
        self._no_fence_closes = False

    def parse(self) -> Pausing[Node]:
        if not (first := (yield from self._peek())):
            return self.top
        indent, content = first
        if indent and (second := (yield from self._peek_past(self.at))) is not None:
            # A space that a tokenizer left before the first word.
            indent = second if second < indent else 0 if indent == 1 and second % 2 == 0 else indent
            self.lines[self.at] = " " * indent + self.lines[self.at].lstrip(BLANKS)
        root, head, self.indent = self._root.at(indent), parse_head(content), indent
        is_wrapped = head and (head.key is None or self._wraps(head.key))
        if head and is_wrapped and (head.key or root.holds(Items, Map, Record)):
            self.at += 1
            return (yield from self._value(head, root))
        if (block := (yield from self._block(root, indent, content))) is not None:
            return block
        if root.opens_fields(head):
            return (yield from self._object(root, self.top))
        self.at += 1
        return (yield from self._inline(content, root))

    def result(self) -> Node:
        """Parses lines that are all there. Afterwards `at` is the first line that is left over."""
        try:
            next(self.parse())
        except StopIteration as stop:
            node: Node = stop.value
        next(self._peek(), None)
        return node

    @property
    def _number(self) -> int:
        """The number of the next line."""
        return self._first_line + self.at

    def _line(self, index: int) -> Pausing[str | None]:
        while index >= len(self.lines):
            if self.closed:
                return None
            yield
        return self.lines[index]

    def _peek(self) -> Pausing[tuple[int, str] | None]:
        """The indentation and content of the next line that isn't blank."""
        while (line := (yield from self._line(self.at))) is not None:
            if content := line.strip(BLANKS):
                return indentation(line), content
            self.at += 1
        return None

    def _peek_past(self, index: int) -> Pausing[int | None]:
        """The indentation of the first line after this one that isn't blank."""
        while (line := (yield from self._line(index := index + 1))) is not None:
            if line.strip(BLANKS):
                return indentation(line)
        return None

    def _stray(self, content: str) -> ReplyError:
        if (head := parse_head(content)) and head.key and head.key in self._names:
            return ReplyError(f"indent {excerpt(content)} as in the layout", line=self._number)
        return ReplyError(f"{excerpt(content)} belongs to no field; leave it out", line=self._number)

    def _watch(self, node: Node, slot: Slot) -> None:
        if slot.depth == (self.key is not None):
            self.growing = node

    def _block(self, slot: Slot, indent: int, content: str) -> Pausing[Node | None]:
        """The list, dashed record or table that starts on the next line, if one does."""
        if slot.bullet(content):
            if slot.holds(Items) and not (slot.holds(Record) and self._is_dashed_field(content, slot)):
                return (yield from self._items(None, slot, indent))
            if slot.holds(Map, Record) and not slot.holds_text:
                return (yield from self._dashed_fields(slot, indent))
        elif slot.depth and _JSON_ROW.fullmatch(content) and slot.records and not slot.holds(Map, Record):
            return (yield from self._items(None, slot, indent))
        elif found := find_table(content, slot):
            table, has_header = found
            table.line = self._number
            self.at += has_header
            self.departures.append((table.line, "a table in Markdown or CSV"))
            if has_header and (rule := (yield from self._peek())) and RULE.fullmatch(rule[1]):
                self.at += 1
            yield from self._rows(table, slot.at(min(slot.indent, indent)), indent)
            if not table.keyed:
                return table
            pairs = [row_cells(row, table, ["key", "value"])[0] for row in table.rows]
            return Object(table.line, [(key.strip("*`"), Token(value, table.line)) for key, value in pairs])
        return None

    def _is_dashed_field(self, content: str, slot: Slot) -> bool:
        head = parse_head(BULLET.sub("", content, count=1))
        records = [each for each in slot.shapes if isinstance(each, Record)]
        return bool(head and head.key and slot.depth == 0 and any(each.find(head.key) for each in records))

    def _object(self, slot: Slot, node: Object) -> Pausing[Object]:
        """Reads fields that are all indented by `slot.indent`."""
        check_depth(slot.depth, self._number)
        is_top = node is self.top
        while (found := (yield from self._peek())) and found[0] >= slot.indent:
            indent, content = found
            head = parse_head(content)
            if not head or head.key is None or (not self._terms.enforced and slot.is_remark(content, head)):
                if is_top:
                    break
                raise self._stray(content)
            if indent > slot.indent + (head.key in self._names):
                raise self._stray(content)
            if (child := slot.child(head.key, slot.indent)).any_key:
                check_free_key(content, self._number)
                if is_top and self.at and not self.lines[self.at - 1] and is_remark_label(head.key):
                    break
            if is_top:
                self.key = head.key
            self.at += 1
            node.entries.append((head.key, (yield from self._value(head, child))))
            if is_top:
                self.growing = self.margin = None
        return node

    def _dashed_fields(self, slot: Slot, indent: int) -> Pausing[Object]:
        """A record or dict written as a list, one field to an item."""
        node = Object(self._number)
        self.departures.append((node.line, "dashes before fields"))
        while (found := (yield from self._peek())) and found[0] == indent:
            if not (bullet := slot.bullet(found[1])):
                break
            item = yield from self._object(slot.at(self._blank_out(bullet.end())), Object(self._number))
            if len(item.entries) != 1 and (node.entries or not slot.holds(Record)):
                raise ReplyError("write one set of fields here, not a list", line=item.line)
            node.entries += item.entries
        return node

    def _blank_out(self, bullet_width: int) -> int:
        """Without its dash, an item's first field is a line like the others. Gives its indentation."""
        indent = indentation(self.lines[self.at]) + bullet_width
        self.lines[self.at] = " " * indent + self.lines[self.at][indent:]
        return indent

    def _value(self, head: Head, slot: Slot) -> Pausing[Node]:
        if head.is_header:
            return (yield from self._indexed(head, slot))
        if rest := head.rest.strip(BLANKS):
            return (yield from self._inline(rest, slot))
        line = self._number - 1
        indent, content = (yield from self._peek()) or (-1, "")
        if indent >= slot.indent:
            # Beside its key, a line with a colon is the next field, unless a dash makes it an item.
            is_next = indent == slot.indent and self._names.is_field(content, slot.any_key)
            if content.startswith("- ") or content[0] == "|" or not is_next:
                if (block := (yield from self._block(slot, indent, content))) is not None:
                    return block
                if not slot.holds_text and FENCE.fullmatch(content):
                    return (yield from self._fenced(head, slot))
                if not slot.holds_text and content[0] in "[{" and slot.holds(Items, Map, Record):
                    return (yield from self._next_line(content, slot))
        if indent > slot.indent:
            if slot.opens_fields(parse_head(content)):
                return (yield from self._object(slot.at(indent), Object(line)))
            if content[0] == '"' or (content[0] in "[{" and slot.holds(Items, Map, Record)):
                return (yield from self._next_line(content, slot))
            if not slot.holds_text and slot.holds(Items):
                return (yield from self._items(None, slot, indent))
            if not slot.holds_text:
                return (yield from self._next_line(content, slot))
        if slot.holds_text and indent >= slot.indent:
            return (yield from self._text("", slot, line))
        self.open_end = self.at, "indented"
        return Object(line)

    def _fenced(self, head: Head, slot: Slot) -> Pausing[Node]:
        """A value in a code fence of its own, under its key."""
        self.at += 1
        check_depth(slot.depth, self._number)
        node = yield from self._value(head, Slot(slot.shapes, slot.indent, slot.depth + 1))
        if not (closing := (yield from self._peek())) or closing[1].strip("`~"):
            raise ReplyError("write this value with no code fence around it", line=node.line)
        self.at += 1
        return node

    def _next_line(self, content: str, slot: Slot) -> Pausing[Node]:
        if self._names.is_field(content):
            raise self._stray(content)
        self.departures.append((self._number, "a value on the line after its key"))
        self.at += 1
        if (head := parse_head(content)) and head.key is None:
            return (yield from self._indexed(head, slot))
        return (yield from self._inline(content, slot))

    def _inline(self, first: str, slot: Slot) -> Pausing[Node]:
        """A value that starts on the line just read."""
        line = self._number - 1
        if first[0] == '"':
            return Token(first, line) if QUOTED.match(first) else (yield from self._long_quote(slot, line))
        if first[0] in "[{" and slot.holds(Items, Map, Record):
            return Token((yield from self._brackets(first)), line)
        is_literal = first == "null" or (slot.holds() and (first in LITERALS or NUMBER.fullmatch(first)))
        return (
            (yield from self._text(first, slot, line))
            if slot.holds_text and not is_literal
            else Token(first, line)
        )

    def _brackets(self, first: str) -> Pausing[str]:
        lines, balance = [first], bracket_balance(first)
        while balance > 0:
            self.verbatim = True
            if (line := (yield from self._line(self.at))) is None:
                start = self._number - len(lines)
                raise ReplyError(f"close the bracket that opens {excerpt(first)}", line=start)
            lines.append(line)
            balance += bracket_balance(line)
            self.at += 1
        self.verbatim = False
        return "\n".join(lines).rstrip(BLANKS)

    def _long_quote(self, slot: Slot, start: int) -> Pausing[Text]:
        opening = self.lines[self.at - 1]
        head = parse_head(opening.lstrip(BLANKS))
        lines = [(head.rest if head else opening).lstrip(BLANKS)[1:]]
        self.verbatim = True
        while (line := (yield from self._line(self.at))) is not None:
            self.at += 1
            line = line[min(slot.indent, indentation(line)) :]
            if not (end := _QUOTE_END.match(line)):
                lines.append(line)
            elif line[end.end() :].strip(BLANKS):
                break
            else:
                self.verbatim = False
                self.departures.append((start, "a quote over several lines"))
                return Text([decode_escapes("\n".join([*lines, end[0][:-1]]))], start)
        raise ReplyError(f"the quote before {excerpt(lines[0])} is never closed; close it", line=start)

    def _text(self, first: str, slot: Slot, start: int) -> Pausing[Node]:
        """Unquoted text, which runs up to the next field."""
        block = first in _BLOCK_MARKS
        node = Text([first] if first and not block else [], start)
        margin = slot.indent if node.lines else None
        fence = yield from self._opening_fence(first)
        is_indented = True
        self._watch(node, slot)
        while True:
            self.verbatim = bool(fence)
            self.margin = None if fence or block or slot.any_key or self.growing is not node else margin
            if (line := (yield from self._line(self.at))) is None:
                break
            content, indent = line.strip(BLANKS), indentation(line)
            if content and margin is None:
                block &= indent > slot.indent
            if content and not fence:
                is_next = slot.is_sibling(content, indent) or self._names.is_field(content, slot.any_key)
                if indent < slot.indent + block or (is_next and not block):
                    break
                is_indented &= indent > slot.indent
                margin = indent if margin is None else margin
            fence = "" if block else fence_after(content, fence)
            if margin is not None:
                node.lines.append(line[min(margin, indent) :])
            self.at += 1
        if fence:
            raise ReplyError("close the code fence in this value", line=start)
        if not block:
            self.open_end = self.at, "text" if line and indentation(line) >= slot.indent else "indented"
        lines = "\n".join(node.lines).rstrip(" \t\n").split("\n")
        if lines in ([""], [first]):
            return Token(first, start) if first else Object(start)
        if first in (">", ">-"):
            raise ReplyError(f"more text follows {first!r}; put the whole value in quotes", line=start)
        if len(lines) > 1 and not block:
            is_last = line is None and not self.is_fenced
            try:
                check_end(lines, slot, self._names, is_last=is_last, is_indented=is_indented)
            except ReplyError as error:
                raise ReplyError(error.cause, line=start) from None
        self.departures.append((start, "text over several lines"))
        return Token(lines[0], start) if len(lines) == 1 and not block else Text(lines, start)

    def _opening_fence(self, first: str) -> Pausing[str]:
        """Backticks right after a key open a fence only if it closes: plain TOON has such values too."""
        if self._no_fence_closes or not (fence := fence_after(first, "")):
            return ""
        index, self.verbatim = self.at, True
        while (line := (yield from self._line(index))) is not None:
            if not fence_after(line.strip(BLANKS), "```"):
                return fence
            index += 1
        self._no_fence_closes = True
        return ""

    def _indexed(self, head: Head, slot: Slot) -> Pausing[Node]:
        """A list, also where its header is repeated for each item with an index for the count."""
        node = yield from self._collection(head, slot)
        if head.count not in (0, 1) or not isinstance(node, Array | Table) or size_of(node) != 1:
            return node
        while (found := (yield from self._peek())) and found[0] == slot.indent:
            again = parse_head(found[1])
            if not again or (again.key, again.count) != (head.key, head.count + size_of(node)):
                break
            self.at += 1
            again.count, again.fields = 1, again.fields or head.fields
            more = yield from self._collection(again, Slot(slot.shapes, slot.indent, slot.depth + 1))
            if isinstance(node, Table) and isinstance(more, Table) and more.fields == node.fields:
                node.rows += more.rows
                node.row_lines += more.row_lines
            elif isinstance(node, Array) and isinstance(more, Array):
                node.items += more.items
            if not isinstance(more, type(node)) or size_of(more) != 1 or again.fields != head.fields:
                raise ReplyError("write the header once, with all the items under it", line=more.line)
            node.count = size_of(node)
            self.departures.append((more.line, "a header for each item"))
        return node

    def _collection(self, head: Head, slot: Slot) -> Pausing[Node]:
        line, rest = self._number - 1, head.rest.strip(" ")
        if head.count is None:
            self.departures.append((line, "a header with no count"))
        if head.fields is None and head.keyed:
            raise ReplyError("write this table's columns in braces after the brackets", line=line)
        if head.fields is None and rest:
            return (yield from self._inline_list(rest, head, slot))
        try:
            fields = head.fields and parse_fields(head.fields, head.delimiter, MAX_DEPTH)
        except ValueError as error:
            raise ReplyError(f"write {error.args[0]} in this header", line=line) from None
        if fields:
            table = Table(line, fields, "toon", head.delimiter, head.keyed, head.count)
            if rest and rest != "[]":
                self.departures.append((line, "a row on its header's line"))
                self._add_row(table, rest, line)
            indent, content = (yield from self._peek()) or (-1, "")
            if not table.rows and indent >= slot.indent and starts_an_item(content, table):
                self.departures.append((line, "list items under a table's header"))
                return (yield from self._items(head.count, slot, indent))
            return (yield from self._rows(table, slot, indent))
        indent, content = (yield from self._peek()) or (-1, "")
        if indent > slot.indent or (
            indent == slot.indent and not self._names.is_field(content, slot.any_key)
        ):
            found = None if slot.bullet(content) else (yield from self._block(slot, indent, content))
            if isinstance(found, Table):
                found.count = head.count
                return found
        if indent > slot.indent and not slot.bullet(content):
            below = parse_head(content)
            if below and below.key and slot.has_field(below.key):
                item = yield from self._object(slot.child(0, indent), Object(self._number))
                return Array(line, [item], head.count)
        if indent > slot.indent or (indent == slot.indent and self._is_flush_item(content, slot)):
            return (yield from self._items(head.count, slot, indent))
        self.open_end = self.at, "indented"
        return Array(line, [], head.count)

    def _is_flush_item(self, content: str, slot: Slot) -> bool:
        return bool(slot.bullet(content)) and (content[0] == "-" or not slot.any_key)

    def _inline_list(self, rest: str, head: Head, slot: Slot) -> Pausing[Array]:
        """The values after a header's colon, with or without brackets around them."""
        line, is_flat = self._number - 1, bool(slot.items) and all(map(is_primitive, slot.items))
        if rest[0] in "[{" and (rest == "[" or not is_flat):
            rest = yield from self._brackets(rest)
        try:
            whole = rest[0] == "[" and is_one_group(rest)
            if not whole and (is_flat or rest[0] not in "[{"):
                return parse_cells(rest, head.delimiter, head.count, line)
            found = parse_json(rest if whole else f"[{rest}]", line, self.comments)
        except ReplyError as error:
            raise ReplyError(error.cause, line=error.line or line) from None
        assert isinstance(found, Array)
        found.count = head.count
        return found

    def _rows(self, table: Table, slot: Slot, margin: int) -> Pausing[Table]:
        """Reads the rows of a table, the first of which is indented by `margin`."""
        if not table.keyed:
            self._watch(table, slot)
        # Without indentation only its delimiters or the count tell a row from a closing remark.
        flush = margin == slot.indent and (table.style != "toon" or not table.keyed)
        flush &= table.count is not None or len(table.fields) > 1 or table.style == "boxed"
        lines, rows, delimiter, boxed = self.lines, table.rows, table.delimiter, table.style == "boxed"
        # Most rows are told by a few quick signs. One that starts like the header may be its repeat.
        lead = " " * margin + "|" * boxed
        name = table.fields[0][0]
        odd_starts = (
            *" \t.…-#/*",
            *(each + end for each in (name, name.title()) for end in (delimiter, " ")),
        )
        is_plain, is_apart, repeated = flush or margin > slot.indent, False, False
        while self.at < len(lines) or (yield from self._line(self.at)) is not None:
            line = lines[self.at]
            content = line[margin:]
            if (
                is_plain
                and rows
                and content
                and not (content.lstrip("| ") if boxed else content).startswith(odd_starts)
                and line.startswith(lead)
                and ":" not in content
                and content[-1] != " "
                and (delimiter in content or not flush)
                and (", " not in content or '"' in content or delimiter != ",")
            ):
                rows.append(content)
                table.row_lines.append(self._first_line + self.at)
            elif not (content := line.lstrip(BLANKS).rstrip(" ")):
                is_apart = True
                is_plain &= not flush
            else:
                indent = indentation(line)
                if indent <= slot.indent:
                    if not (flush and indent == slot.indent and goes_on(content, table, self._names)):
                        break
                    if is_apart and rows and table.count is None:
                        break
                if not self._terms.enforced and reads_as_talk(content, table, indent <= slot.indent):
                    if indent <= slot.indent:
                        break
                    advice = "leave it out, or put its text in double quotes"
                    raise ReplyError(f"{excerpt(content)} reads as a remark; {advice}", line=self._number)
                if rows and indent > margin + 1 and table.style == "toon":
                    raise self._stray(content)
                if table.count is None and not table.keyed and repeats_header(content, table):
                    repeated = True
                else:
                    self._add_row(table, content, self._number)
            self.at += 1
        if repeated and (not rows or len(table.fields) == 1):
            raise ReplyError("write the columns' names only in the header", line=table.line)
        if not rows:
            self.open_end = self.at, "indented"
        elif flush and table.style == "toon":
            self.departures.append((table.row_lines[-1], "a row that isn't indented"))
        return table

    def _add_row(self, table: Table, row: str, line: int) -> None:
        try:
            if not self._terms.enforced:
                check_is_a_row(row, table)
            if ":" in row and table.style == "toon" and not (table.keyed or self._terms.enforced):
                values = without_labels(row, table, self._names)
                self.departures += [(line, "a row that repeats its columns' names")] * (values != row)
                row = values
        except ReplyError as error:
            raise ReplyError(error.cause, line=line) from None
        table.rows.append(row)
        table.row_lines.append(line)

    def _items(self, count: int | None, slot: Slot, indent: int) -> Pausing[Array]:
        """Reads list items that are all indented by `indent`, and marked alike."""
        check_depth(slot.depth, self._number)
        node = Array(self._number - 1, [], count)
        self._watch(node, slot)
        first = slot.bullet(self.lines[self.at].lstrip(BLANKS))
        while (found := (yield from self._peek())) and found[0] == indent:
            content = found[1]
            bullet = slot.bullet(content)
            if first and bullet and _follows(first, bullet, len(node.items)):
                node.items.append((yield from self._item(bullet.end(), slot, len(node.items))))
            elif first or (indent <= slot.indent and content[0] not in "[{"):
                break
            elif content[0] in "[{" and not all(map(is_primitive, slot.items)):
                self.at += 1
                node.items.append(Token((yield from self._brackets(content)).rstrip(","), self._number - 1))
            elif (
                bullet
                or content[0] == "#"
                or self._names.is_field(content)
                or find_unquoted(content, ",") >= 0
            ):
                raise ReplyError(
                    f"start each list item, like {excerpt(content)}, with '- '", line=self._number
                )
            else:
                self.departures.append((self._number, "a list item with no dash"))
                node.items.append(Token(content, self._number))
                self.at += 1
        if self.open_end and self.open_end[0] == self.at and first and isinstance(node.items[-1], Token):
            self.open_end = None  # Another item would have had its mark.
        return node

    def _item(self, bullet_width: int, parent: Slot, index: int) -> Pausing[Node]:
        line = self.lines[self.at]
        dash = indentation(line)
        content = line[dash + bullet_width :].rstrip(BLANKS)
        slot = parent.child(index, self._blank_out(bullet_width))
        head = parse_head(content)
        if slot.opens_fields(head) or (head and head.key is not None and not slot.holds_text):
            return (yield from self._object(slot, Object(self._number)))
        self.at += 1
        if head and head.key is None:
            return (yield from self._collection(head, parent.child(index, dash + 1)))
        if content:
            return (yield from self._inline(content, slot))
        below = yield from self._peek()
        if below and below[0] > dash:
            return (yield from self._object(parent.child(index, below[0]), Object(self._number)))
        return Object(self._number - 1)


def _follows(first: re.Match[str], bullet: re.Match[str], index: int) -> bool:
    """Whether a mark is the one that a list with this first mark has at this index."""
    if first["number"] and bullet["number"]:
        start, number = int(first["number"]), int(bullet["number"])
        return start <= 1 and number in (start, start + index)
    return first[0][0] == bullet[0][0]
