"""Follow a reply as it arrives, in TOON or in JSON, and offer each part as soon as it is certain."""

import re
from collections.abc import Callable
from typing import Final

from promptoon.replies.reading import (
    BLANKS,
    Array,
    Node,
    Outline,
    Reader,
    Table,
    Text,
    decode_escapes,
    indentation,
    parse_head,
    parse_json,
)
from promptoon.replies.streaming._events import Events, Progress
from promptoon.toon import QUOTED

_HEX: Final = "[0-9a-fA-F]"
# The text waits at an escape that only JSON has: a stray backslash later on would make it none.
_WHOLE_ESCAPES: Final = re.compile(
    rf'(?:[^"\\\r]+|\\[^ubf/]|\\u[dD][89abAB]{_HEX}{{2}}\\u{_HEX}{{4}}|\\u(?![dD][89abAB]){_HEX}{{4}}'
    rf"|\\u(?={_HEX}{{0,3}}[^0-9a-fA-F]))*"
)
_LONGEST_ESCAPE: Final = 12
_QUOTATION: Final = 32
"""How much quoted text is held back, in case it is only a quotation that opens unquoted text."""
_UNDECIDED: Final = 1000
"""A line whose meaning isn't clear by this length is left until it ends."""
_KEY_END: Final = re.compile(r"[\[{:]")

Passage = Callable[[str], None]


def _skip(piece: str) -> None:
    pass


def _quoted(events: Events, progress: Progress) -> Passage:
    """Takes the inside of a quoted string, piece by piece."""
    pending = ""

    def take(piece: str) -> None:
        nonlocal pending
        if len(pending) < _LONGEST_ESCAPE and (match := _WHOLE_ESCAPES.match(text := pending + piece)):
            pending = text[match.end() :]
            events.text(progress, decode_escapes(match[0]))

    return take


def _unquoted(events: Events, progress: Progress) -> Passage:
    """Takes the rest of a line. Its trailing blanks are left for the outline to judge."""
    blanks: list[str] = []

    def take(piece: str) -> None:
        if body := piece.rstrip(" \t\r"):
            events.text(progress, "".join(blanks) + body)
            blanks.clear()
        blanks.append(piece[len(body) :])

    return take


class ToonWatcher:
    def __init__(self, reader: Reader, events: Events, indent: int) -> None:
        self._events = events
        self._names = reader.names
        self._indent = indent
        self._outline = Outline(reader.shape, reader.names, 1)
        self._parser = self._outline.parse()
        self._partial: list[str] = []
        self._passage: Passage | None = None
        self._fields_seen = 0
        self._text: Node | None = None
        self._lines_seen = self._length = 0

    def feed(self, chunk: str) -> None:
        *ended, rest = chunk.split("\n")
        for piece in ended:
            self._outline.lines.append("".join([*self._partial, piece]).removesuffix("\r"))
            self._partial, self._passage = [], None
            next(self._parser, None)
            self._catch_up()
        self._partial.append(rest)
        if self._passage:
            self._passage(rest)
        elif rest:
            self._preview("".join(self._partial))

    def _catch_up(self) -> None:
        outline, events = self._outline, self._events
        for key, node in outline.top.entries[self._fields_seen :]:
            self._fields_seen += 1
            if progress := events.find(key):
                events.complete(progress, node)
        growing = outline.growing
        if not (progress := events.find(outline.key)):
            return
        if isinstance(growing, Text) and progress.is_text:
            self._offer_lines(progress, growing)
        elif isinstance(growing, Table | Array) and progress.listed:
            if isinstance(growing, Table):
                growing = events.binder.unfold(growing, range(progress.items, len(growing.rows)))
                items = growing.items if isinstance(growing, Array) else []
            else:
                items = growing.items[progress.items :]
            for item in items:
                events.item(progress, item)

    def _offer_lines(self, progress: Progress, text: Text) -> None:
        if text is not self._text:
            self._text, self._lines_seen, self._length = text, 0, 0
        if text.lines and text.lines[0] in {"null", "<null>", *self._events.binder.placeholders.shown}:
            return
        for line in text.lines[self._lines_seen :]:
            piece = "\n" * bool(self._lines_seen) + line
            self._events.text(progress, piece, self._length)
            self._lines_seen += 1
            self._length += len(piece)

    def _preview(self, partial: str) -> None:
        """Starts on a line of text before it ends, once nothing that follows could change its meaning."""
        outline = self._outline
        content, indent = partial.lstrip(BLANKS), indentation(partial)
        current = self._events.find(outline.key)
        writing = current if outline.growing is self._text and self._lines_seen else None
        if outline.verbatim or len(partial) > _UNDECIDED:
            self._passage = _skip
        if outline.verbatim:
            return
        head = parse_head(content)
        if head and head.key and not head.is_header and indent == self._indent and head.key in self._names:
            if (progress := self._events.find(head.key)) and progress.is_text and progress is not current:
                if writing:
                    self._events.end_text(writing)
                self._first_line(progress, head.rest.lstrip(BLANKS))
        elif writing and outline.margin is not None and self._starts_no_field(content):
            self._passage = _unquoted(self._events, writing)
            self._passage("\n" + partial[min(outline.margin, indent) :])

    def _starts_no_field(self, content: str) -> bool:
        start = _KEY_END.split(content, maxsplit=1)[0].strip('" ')
        return len(content.rstrip()) > self._names.longest + 8 and start not in self._names

    def _first_line(self, progress: Progress, rest: str) -> None:
        if rest.startswith('"'):
            if len(rest) > _QUOTATION and not QUOTED.match(rest):
                self._passage = _quoted(self._events, progress)
                self._passage(rest[1:])
        elif not rest.startswith(("<", "|")) and not "null".startswith(rest.rstrip(" \t\r")):
            self._passage = _unquoted(self._events, progress)
            self._passage(rest)


class JsonWatcher:
    """Cuts an object into its fields, and its lists into their items."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self._depth = 0
        self._in_string = self._escaped = False
        self._unit: list[str] = []
        self._progress: Progress | None = None
        self._item_depth = 0
        self._passage: Passage | None = None
        self._passed = 0

    def feed(self, chunk: str) -> None:
        for char in chunk:
            if self._in_string:
                self._in_string = self._escaped or char != '"'
                self._escaped = char == "\\" and not self._escaped
                self._unit.append(char)
            elif (self._unit or char not in " \t\r\n") and not self._is_boundary(char):
                self._in_string = char == '"'
                self._unit.append(char)
        if self._in_string and self._progress and self._progress.is_text and self._unit[0] == '"':
            self._passage = self._passage or _quoted(self._events, self._progress)
            self._passage("".join(self._unit[max(1, self._passed) :]))
            self._passed = len(self._unit)

    def _is_boundary(self, char: str) -> bool:
        depth = self._depth
        self._depth += (char in "[{") - (char in "]}")
        if depth == 0:
            self._progress = self._events.find(None) if char == "[" else None
            self._item_depth = int(char == "[")
        elif depth == self._item_depth and char in ",]":
            if self._unit and self._progress:
                self._events.item(self._progress, self._take())
            if char == "]":
                if self._progress:
                    self._events.end_list(self._progress)
                self._progress, self._item_depth = None, 0
        elif depth > 1 or self._item_depth:
            return False
        elif char == "[" and self._progress and self._progress.listed:
            self._item_depth = 2
        elif char == ":":
            key = self._take()
            self._progress = self._events.find(key.lines[0]) if isinstance(key, Text) else None
        elif char in ",}":
            if self._progress:
                self._events.complete(self._progress, self._take())
            self._progress = None
        else:
            return False
        self._unit, self._passage, self._passed = [], None, 0
        return True

    def _take(self) -> Node:
        return parse_json("".join(self._unit), None)
