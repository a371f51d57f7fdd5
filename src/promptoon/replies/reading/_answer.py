"""The second stage. The answer starts at the first line that could start a value of the type, and ends at
its closing fence or where its syntax does. The rest is set aside as talk, unless it could be data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from promptoon.replies.reading._errors import ReplyError, excerpt
from promptoon.replies.reading._remarks import Ending, check_talk
from promptoon.replies.reading._talk import FAILURE, INTRODUCTION, bare, is_chat
from promptoon.replies.reading._terms import Terms
from promptoon.replies.reading.meaning._binding import Binder
from promptoon.replies.reading.meaning._forms import holds_text
from promptoon.replies.reading.syntax._json import JsonParser
from promptoon.replies.reading.syntax._nodes import (
    Array,
    Flat,
    Node,
    Object,
    Row,
    Table,
    Text,
    Token,
    items_of,
    size_of,
)
from promptoon.replies.reading.syntax._outline import Outline
from promptoon.replies.reading.syntax._rows import find_table
from promptoon.replies.reading.syntax._slots import Names, Slot, find_field, letters
from promptoon.replies.reading.syntax._tokens import FENCE, Head, parse_head
from promptoon.shapes import Anything, Choice, Items, Map, Record, Shape, branches, is_primitive, sole_branch

_LINE: Final = re.compile(r"^([ \t]*)([^ \t\n].*)", re.MULTILINE)
_JSON_START: Final = re.compile(
    r"""\{\s*(?:$|[}"'“]|//|[\w$ -]+:)|\[\s*(?:$|[\[\]{("'“]|//|[-\w.]+ *,(?!\]))|\[[^\[\]]*\],?$"""
)
_JSON_WITHIN: Final = re.compile(
    r"""\{ ?["']\w|\[ ?[\[{]? ?["']\w|\[\{$|\[\[[-0-9]"""
    r"|(?:(?<=[:=] )|(?<=^`)|(?<=```)|(?<=```json)|(?<=```json ))[\[{]"
)
_OPENING_TICKS: Final = re.compile(r"`+(?:json|toon)? ?\Z")
_TAG: Final = re.compile(r"<(answer|final_answer|result|output|response|json|toon|data)>", re.IGNORECASE)
_ANSWER_WORDS: Final = re.compile(
    r"(?:the|my|final|extracted)*(?:answer|result|output|response|reply|value|data|json|toon|record|item|object"
    r"|details|info|information|fields|properties|label|classification|category)s?"
)
_NO_ANSWER: Final = re.compile(r"error|warning|refusal|message|note|example|sorry|excluded|rejected|^not")


@dataclass
class Answer:
    node: Node
    talk: list[str] = field(default_factory=list)
    departures: list[tuple[int | None, str]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)


class Finder:
    def __init__(self, shape: Shape, terms: Terms) -> None:
        self.names = Names(shape)
        self._terms = terms
        self._shape = shape
        self._own = Slot(tuple(branches(shape)), 0, 0)
        record = sole_branch(shape)
        self._record = record if isinstance(record, Record) else None
        fields = (
            self._record.fields if self._record and not (self._record.extra or self._record.unlisted) else []
        )
        inner = Slot(tuple(branches(fields[0].shape)), 0, 0) if len(fields) == 1 else None
        is_plain = inner and not (inner.holds_text or inner.takes_any_key)
        self.sole_field = (
            fields[0] if is_plain and (fields[0].required or isinstance(fields[0].shape, Items)) else None
        )
        """A record's only field, if its value can be told without its key."""
        self.slot = Slot((*self._own.shapes, *inner.shapes), 0, 0) if inner and self.sole_field else self._own

    def outline(self, first_line: int) -> Outline:
        return Outline(self.slot, self.names, self._terms, self.wraps, first_line)

    def wraps(self, key: str) -> bool:
        """Whether a key at the top can only be a name for the whole answer."""
        if key == self._terms.wrapper and key:
            return True
        slot, word = self.slot, letters(key)
        if (
            slot.holds_text
            or slot.takes_any_key
            or any(isinstance(each, Record) and find_field(each, key) for each in slot.shapes)
        ):
            return False
        if self._record is None and slot.has_field(key) and not slot.holds(Record):
            return False
        types = {letters(each.ref.split(":")[0].rpartition(".")[2]) for each in slot.records if each.ref}
        if _ANSWER_WORDS.fullmatch(word) or any(name and name in word for name in types):
            return not is_chat(key) or key.count(" ") < 2
        if key.count(" ") > 2 or is_chat(key) or _NO_ANSWER.search(word) or slot.has_field(key):
            return False
        if self.sole_field and not self.sole_field.required:
            return False
        return any(
            isinstance(each, Items) or (isinstance(each, Choice) and not self._record) for each in slot.shapes
        )

    def opens(self, content: str, below: str = "") -> bool:
        """Whether a line could start the answer. `below` is the next line, indented relative to it."""
        slot = self.slot
        if _JSON_START.match(content) and not ((head := parse_head(content)) and head.key is None):
            return (
                slot.holds(Items, Map, Record)
                or (content[0] == "{" and not slot.holds_text)
                or bool(self._terms.wrapper)
            )
        bullet = slot.bullet(content)
        head = parse_head(content := content[bullet.end() :] if bullet else content) if content else None
        if head and head.key is None:
            return slot.holds(Items, Map, Record)
        if head and head.key is not None and self._is_first_key(head, head.key, content, below):
            return True
        if bullet:
            return slot.holds(Items) and not (
                slot.items
                and all(isinstance(each, Record) for each in slot.items)
                and content[:1] not in "[{"
            )
        return (
            find_table(content, slot, False) is not None
            or self._starts_asked_rows(content)
            or self.reads(content)
        )

    def _starts_asked_rows(self, content: str) -> bool:
        return self._terms.rows and find_table(content, self.slot, True) is not None

    def _is_first_key(self, head: Head, key: str, content: str, below: str) -> bool:
        slot, rest = self.slot, head.rest.strip()
        if slot.has_field(key) or (key and key == self._terms.wrapper) or (self._record and self._record.find(key)):
            return True
        if slot.takes_any_key:
            is_label = not rest and not head.is_header and content[0] != '"' and not below.startswith(" ")
            is_lead_in = is_label and (
                " " in key or (key[0].isupper() and _ANSWER_WORDS.fullmatch(letters(key)))
            )
            is_talk = (
                (is_lead_in and below)
                or slot.is_remark(content, head)
                or (is_chat(key + ":") and key[0].isupper())
            )
            return slot.opens_fields(head) and (self._terms.enforced or not is_talk or content[0] == '"')
        if not self.wraps(key):
            # Under another name a value may be something else, so it is read on and refused.
            return head.is_header or (
                not rest and below.startswith(" ") and key.isidentifier() and not is_chat(key + ":")
            )
        return (
            head.is_header
            or rest.startswith(("[", "{"))
            or (self.reads(rest) if rest else below.startswith(" "))
        )

    def reads(self, token: str) -> bool:
        """Whether one line is by itself a value that isn't text."""
        for shape in self.slot.shapes:
            members = shape.members if isinstance(shape, Items) else [shape]
            if all(is_primitive(each) and not holds_text(each) and not each.lenient for each in members):
                try:
                    Binder(self._terms).data(Token(token, None), shape, ())
                except ReplyError:
                    continue
                return True
        return False

    def start_within(self, content: str) -> int | None:
        """Where the answer starts in a line that begins with other words."""
        if tag := _TAG.match(content):
            return (
                tag.end()
                if content[tag.end() :].strip() and self.opens(content[tag.end() :].strip())
                else None
            )
        lead, colon, rest = content.partition(": ")
        if colon and INTRODUCTION.search(bare(lead)) and rest.strip() and self.opens(rest.strip()):
            return len(content) - len(rest.lstrip())
        json = _JSON_WITHIN.search(content) if self.slot.holds(Items, Map, Record) else None
        return json.start() if json and _JSON_START.match(content[json.start() :].rstrip(".`")) else None

    def read(self, text: str, first_line: int) -> Answer:
        """`text` has no thinking, and only line feeds for line ends."""
        found = self._start(text)
        start, before, closer = found or self._top(text)
        line = first_line + text.count("\n", 0, start)
        end, resumes = self._end(text, start, closer)
        answer, stop, ending = self._parse(text[start:end], line, is_fenced=end < len(text))
        if not found and isinstance(answer.node, Token | Text) and not self._may_be_a_line():
            first = text[start:end].strip().partition("\n")[0]
            raise ReplyError(f"{excerpt(first)} is no answer; write one in the format asked for", line=line)
        after = text[start + stop : end] + text[resumes:]
        if closer:
            answer.departures.append((line - 1, "an enclosing code fence"))
            ending = ending if text[start + stop : end].strip() else Ending.CLOSED
        if (before + after).strip():
            self._check_lead_in(before, text[start : start + 200], first_line)
            around = (before, first_line), (after, line + text.count("\n", start, start + stop))
            check_talk(self, *around, text[start : start + stop], ending)
            answer.talk = [talk for each in (before, after) if any(map(str.isalnum, talk := each.strip()))]
            if answer.talk and not self._terms.allow_remarks:
                talk = excerpt(answer.talk[0].partition("\n")[0])
                number = around[0 if before.strip() else 1][1]
                raise ReplyError(f"{talk} belongs to no field; write only the answer", line=number)
        answer.node = self._fitted(answer.node, answer.comments)
        return answer

    def _may_be_a_line(self) -> bool:
        return any(
            not isinstance(each, Record | Map | Items)
            or each.lenient
            or (isinstance(each, Items) and all(is_primitive(member) for member in each.members))
            for each in self._own.shapes
        )

    def _check_lead_in(self, before: str, opening: str, line: int) -> None:
        """Where bullets or a single word are the answer, they could also be the rest of an apology."""
        is_bare = self.slot.bullet(opening.lstrip()) and not self.slot.records
        if is_bare and FAILURE.search(before):
            raise ReplyError("write only the answer, or [] if there is nothing to list", line=line)

    def _lines(self, text: str) -> Iterator[tuple[re.Match[str], str]]:
        """Each line that isn't blank, with the start of the next one as `opens` takes it."""
        line = _LINE.search(text)
        while line:
            below = _LINE.search(text, line.end())
            yield line, " " * (len(below[1]) > len(line[1])) + below[2][:1] if below else ""
            line = below

    def _start(self, text: str) -> tuple[int, str, str] | None:
        """Where the answer starts, the talk before it, and the mark that must close it."""
        closer, opener = "", (0, 0)
        is_free = self.slot.holds_text
        for index, (line, below) in enumerate(self._lines(text)):
            content = line[2].rstrip(" \t")
            fence = FENCE.fullmatch(content) if below or closer else None
            tag = None if is_free else _TAG.match(content)
            if closer and content == closer:
                closer = ""
            elif fence or (tag and tag.end() == len(content)):
                closer, opener = fence[1] if fence else f"</{content[1:]}", line.span()
            else:
                within = None
                if not self.opens(content, below):
                    # Where free text is an answer, only a line about the exchange can be talk.
                    if is_free and not (index and not closer) and (content[0] == '"' or not is_chat(content)):
                        return None
                    if (within := self.start_within(content)) is None:
                        continue
                elif is_free and index and not closer and self.reads(content):
                    continue
                start = line.start() if within is None else line.start(2) + within
                if tag and within:
                    return start, text[: line.start()], f"</{tag[0][1:]}"
                before = text[: opener[0]] + text[opener[1] : start] if closer else text[:start]
                return start, before[:-10] + _OPENING_TICKS.sub("", before[-10:]), closer
        return None

    def _top(self, text: str) -> tuple[int, str, str]:
        """With no sure start, the answer is the whole reply."""
        first, newline, _ = text.lstrip().partition("\n")
        if newline and (fence := FENCE.fullmatch(first.rstrip())):
            return text.index(first) + len(first) + 1, "", fence[1]
        return 0, "", ""

    def _end(self, text: str, start: int, closer: str) -> tuple[int, int]:
        """Where the mark that closes the answer starts and ends."""
        ends = _closing(text, start, closer) if closer else (len(text), len(text))
        if mark := self._terms.end_mark:
            found = re.compile(rf"^{re.escape(mark)}[ \t]*$", re.MULTILINE).search(text, start, ends[0])
            if found and not (closer and text[found.end() : ends[0]].strip()):
                return found.start(), ends[1] if closer else found.end()
        return ends

    def _parse(self, body: str, line: int, *, is_fenced: bool) -> tuple[Answer, int, Ending]:
        """The answer at the start of a text, how far it goes, and how sure its end is."""
        first = match[2] if (match := _LINE.search(body)) else ""
        is_header = first.startswith(("[", "{")) and (head := parse_head(first)) and head.key is None
        if not is_header and first.startswith(("[", "{")) and self._is_json(first):
            comments: list[str] = []
            node, stop = self._json(body, line, comments)
            return Answer(node, comments=comments), stop, Ending.CLOSED
        if self._terms.is_json and first.startswith('"') and not parse_head(first) and self.slot.holds_text:
            parser = JsonParser(body, line, [])
            return Answer(parser.value()), parser.at, Ending.CLOSED  # JSON has more escapes than TOON.
        outline = self.outline(line)
        outline.lines, outline.closed, outline.is_fenced = body.split("\n"), True, is_fenced
        answer = Answer(outline.result(), [], outline.departures, outline.comments)
        at, lines = outline.at, outline.lines
        if at >= len(lines):
            return answer, len(body), Ending.CLOSED
        ending = Ending.ADJACENT if lines[at - 1].strip() else Ending.APART
        if outline.open_end and outline.open_end[0] == at:
            ending = Ending.IN_TEXT if outline.open_end[1] == "text" else Ending.OPEN
        return answer, len(body) - len("\n".join(lines[at:])), ending

    def _is_json(self, first: str) -> bool:
        if not self._own.holds_text or self._terms.wrapper or self._own.holds():
            return True
        return self._own.holds(Items, Map, Record) and _JSON_START.match(first) is not None

    def _json(self, body: str, line: int, comments: list[str]) -> tuple[Node, int]:
        """One JSON value, or the records of a list, one to a line."""
        parser = JsonParser(body, line, comments)
        node = parser.value()
        if self._is_a_row(node):
            node = Array(line, [node], is_json=True)
            parser.more_rows(node.items)
            if len(node.items) == 1 and (self._own.holds(Record) and not self.sole_field):
                node = node.items[0]
        return node, parser.at

    def _is_a_row(self, node: Node) -> bool:
        records = [each for each in self.slot.items if isinstance(each, Record)]
        if len(records) < len(self.slot.items) or not records or self._own.holds(Map, Anything):
            return False
        if isinstance(node, Object):
            keys = [key for key, _ in node.entries]
            is_whole = self._record and any(find_field(self._record, key) for key in keys)
            return bool(keys) and not is_whole and all(map(self.slot.has_field, keys))
        is_null = isinstance(node, Array) and all(
            isinstance(each, Token) and each.raw == "null" for each in node.items
        )
        return (
            isinstance(node, Array)
            and not is_null
            and any(isinstance(each, Token | Text) and not _holds_json(each) for each in node.items)
        )

    def _fitted(self, node: Node, comments: list[str]) -> Node:
        """The answer without a name around it, or with the name that its record's only field has."""
        if isinstance(node, Token) and node.raw.startswith(("[", "{")) and not self._own.holds_text:
            node = Binder(self._terms, comments=comments).opened(node, Anything())
        if (
            isinstance(node, Object)
            and node.is_json
            and len(node.entries) == 1
            and self.wraps(node.entries[0][0])
        ):
            node = node.entries[0][1]
        record = self._record
        if not record or (record.positional and isinstance(node, Array)):
            return node
        if isinstance(node, Array | Table) and not self.slot.holds(Items) and size_of(node) == 1:
            [only] = items_of(node)
            is_record = isinstance(only, Object | Flat | Row) and not _is_inner(only, record)
            if is_record and node.count in (None, 1) and not (isinstance(node, Table) and node.keyed):
                return only
        if self.sole_field and self._lacks_its_key(node, record):
            return Object(node.line, [(self.sole_field.key, node)])
        return node

    def _lacks_its_key(self, node: Node, record: Record) -> bool:
        if isinstance(node, Token):
            return self.reads(node.raw) and (node.raw != "null" or self._shape is record)
        if not isinstance(node, Object):
            return True
        keys = [key for key, _ in node.entries]
        return (
            bool(keys) and self.slot.has_field(keys[0]) and not any(find_field(record, key) for key in keys)
        )


def _is_inner(node: Node, record: Record) -> bool:
    """Whether a list of one item holds a record's one value by position, and not the record."""
    return isinstance(node, Flat) and node.raw[0] == "[" and len(record.fields) == 1


def _holds_json(node: Token | Text) -> bool:
    return isinstance(node, Text) and node.lines[0].startswith("{")


def _closing(text: str, start: int, closer: str) -> tuple[int, int]:
    """Where the closing fence or tag is. Code inside the answer may have fences of its own."""
    if closer.startswith("<"):
        if (at := text.rfind(closer, start)) < 0:
            raise ReplyError(f"close the answer with {closer}, or write it with no tags")
        return at, at + len(closer)
    last, is_nested = None, False
    marks = re.compile(rf"^[ \t]*(?:[^\n`]*: )?({closer}{closer[0]}*)([^\n`]*)$", re.MULTILINE)
    for line in marks.finditer(text, start):
        if line[2].strip() or text[line.start() : line.start(1)].strip():
            is_nested = True
            continue
        last = line.span()
        if not is_nested and not text[max(start, line.start() - 4) : line.start()].rstrip().endswith(":"):
            return last
        is_nested = not is_nested
    end = len(text.rstrip())
    if last is None and not text.endswith(closer, start, end):
        raise ReplyError("close the code fence at the end of the answer")
    return last or (end - len(closer), end)
