"""Reads what fits on one line: a key with its header, quoted text, cells, inline JSON."""

import json
import re
from dataclasses import dataclass
from typing import Final

from promptoon.replies.reading._errors import ReplyError, excerpt
from promptoon.replies.reading._nodes import MAX_DEPTH, Array, Node, Object, Text, Token, check_depth
from promptoon.toon import HEADER_MARKS, QUOTED, QUOTED_BODY, split_cells, unescape_loosely

# Wider than TOON's header: the count may be a letter or missing, and so may the brackets.
_HEAD: Final = re.compile(
    rf'(?P<key>"{QUOTED_BODY}" *|[^:\[{{"]*)'
    rf"(?P<bracket>\[(?:(?P<count>[0-9]{{1,18}})|[Nn]?){HEADER_MARKS} *)?"
    rf'(?:(?P<fields>\{{(?:"{QUOTED_BODY}"|[^":])*\}}) *)?'
    r":(?P<rest>.*)",
    re.DOTALL,
)
_BRACKET: Final = re.compile(rf'"{QUOTED_BODY}"?|[\[\]{{}}]')
_SURROGATE: Final = re.compile("[\ud800-\udfff]")
_AFTER_A_QUOTATION: Final = re.compile(r"(?![ ,;]*(?:#|//)|[,;] *\w+:)\W*\w")
# A bullet or a comment, or a key such as `10:30` or a URL that would be cut at its own colon.
_UNCLEAR_KEY: Final = re.compile(r'[-#] |[^":\[{]*:(?:[/\\:]|[^\s"\[{]+:(?:\s|$))')


@dataclass(slots=True)
class Head:
    """The start of a field: `key:`, or `key[N]{columns}:`. A root or item header has no key."""

    key: str | None
    is_header: bool
    count: int | None
    keyed: bool
    delimiter: str
    fields: str | None
    rest: str
    is_tight: bool
    """Text follows a bare key's colon with no space, as in a time or a URL."""


def parse_head(content: str) -> Head | None:
    if ":" not in content or not (match := _HEAD.match(content)):
        return None
    key: str | None = match["key"].rstrip(" ") or None
    if key and key[0] == '"':
        try:
            key = decode_escapes(key[1:-1])
        except ReplyError:
            return None
    is_header = bool(match["bracket"] or match["fields"])
    if key is None and not is_header:
        return None
    return Head(
        key=key,
        is_header=is_header,
        count=int(match["count"]) if match["count"] else None,
        keyed=bool(match["keyed"]),
        delimiter=match["delimiter"] or ",",
        fields=match["fields"],
        rest=match["rest"],
        is_tight=not is_header and content[0] != '"' and bool(match["rest"][:1].strip()),
    )


def check_free_key(content: str, line: int | None) -> None:
    """Where any key is allowed, no list of fields will catch one that was misread."""
    if _UNCLEAR_KEY.match(content):
        raise ReplyError(f"the key of {excerpt(content)} is unclear; put it in quotes", line=line)


def decode_escapes(body: str) -> str:
    try:
        return unescape_loosely(body)
    except ValueError as error:
        raise ReplyError(f"expected {error}") from None


def unquote(raw: str) -> tuple[str, bool]:
    """A token's text, and whether it was quoted."""
    if not raw.startswith('"'):
        return raw, False
    if not (match := QUOTED.match(raw)):
        raise ReplyError(f"the quote in {excerpt(raw)} is never closed")
    if match.end() == len(raw):
        return decode_escapes(raw[1:-1]), True
    if raw.endswith('"') or raw.count('"') % 2 or not _AFTER_A_QUOTATION.match(raw, match.end()):
        raise ReplyError(rf"{excerpt(raw)} goes on after its closing quote; write inner quotes as \"")
    return raw, False


def bracket_balance(text: str) -> int:
    return sum(1 if found in "[{" else -1 for found in _BRACKET.findall(text) if found[0] != '"')


def cells(text: str, delimiter: str) -> list[str]:
    found = split_cells(text, delimiter)
    if '"' in text and any(delimiter in cell and not QUOTED.fullmatch(cell) for cell in found):
        raise ReplyError(rf"a stray quote hides where the values of {excerpt(text)} end; write it as \"")
    return found


def parse_cells(text: str, delimiter: str, count: int | None, line: int | None) -> Array:
    """The values after a list's colon, with or without brackets around them."""
    if text[0] in "[{":
        whole = text[0] == "[" and _first_group(text) == len(text)
        found = parse_brackets(text if whole else f"[{text}]", line)
        assert isinstance(found, Array)
        return Array(line, found.items, count)
    values = cells(text, delimiter)
    if count is None and "" in values:
        raise ReplyError(f'{excerpt(text)} has an empty value; leave it out, or write ""')
    return Array(line, [Token(value, line) for value in values], count)


def _first_group(text: str) -> int | None:
    """Where the bracket that opens the text is closed."""
    depth = 0
    for match in _BRACKET.finditer(text):
        depth += bracket_balance(match[0])
        if depth == 0:
            return match.end()
    return None


def parse_brackets(text: str, line: int | None) -> Node:
    """A JSON object or array, or a flat list of cells in square brackets."""
    try:
        return parse_json(text, line)
    except ReplyError:
        inside = text[1:-1].strip(" ")
        unquoted = QUOTED.sub("", inside)
        if text[0] + text[-1] != "[]" or not inside or re.search(r"[\[\]{}\n]|(?:^|,) *'", unquoted):
            raise
        return parse_cells(inside, ",", None, line)


def parse_json(text: str, line: int | None) -> Node:
    """`line` is where the text starts. Values inside JSON of several lines are given no line."""
    inner = None if "\n" in text.strip() else line

    def token(raw: str) -> Token:
        return Token(raw, inner)

    def constant(raw: str) -> None:
        raise ReplyError(f"{raw} isn't a JSON value", line=inner)

    def whole(string: str) -> str:
        if _SURROGATE.search(string):
            raise ReplyError("an escape gives half of a surrogate pair", line=inner)
        return string

    def node(data: object, depth: int) -> Node:
        check_depth(depth, inner)
        if isinstance(data, str):
            return Text([whole(data)], inner)
        if isinstance(data, tuple):
            return Object(inner, [(whole(key), node(value, depth + 1)) for key, value in data])
        if isinstance(data, list):
            return Array(inner, [node(item, depth + 1) for item in data])
        return data if isinstance(data, Token) else token(json.dumps(data))

    decoder = json.JSONDecoder(
        object_pairs_hook=tuple, parse_float=token, parse_int=token, parse_constant=constant, strict=False
    )
    try:
        try:
            return node(decoder.decode(text), 0)
        except json.JSONDecodeError as error:
            if "escape" not in error.msg:
                raise
            return node(decoder.decode(_BRACKET.sub(_escape_again, text)), 0)
    except json.JSONDecodeError as error:
        raise ReplyError(f"invalid JSON: {error.msg}", line=line and line + error.lineno - 1) from None
    except RecursionError:
        raise ReplyError(f"the reply is nested more than {MAX_DEPTH} levels deep", line=line) from None


def _escape_again(match: re.Match[str]) -> str:
    """A string with stray backslashes, as valid JSON."""
    if not QUOTED.fullmatch(match[0]):
        return match[0]
    try:
        json.loads(match[0], strict=False)
    except json.JSONDecodeError:
        return json.dumps(decode_escapes(match[0][1:-1]))
    return match[0]
