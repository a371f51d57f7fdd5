"""Quoting, keys, cells and field lists: the syntax that every writer and reader shares.

The message of each ValueError raised here completes the sentence "expected ...".
"""

import re
from typing import Final, TypeAlias

from ._errors import excerpt
from ._limits import MAX_DEPTH, LimitError

Fields: TypeAlias = list[tuple[str, "Fields | None"]]

DELIMITERS: Final = (",", "\t", "|")
LITERALS: Final = {"true": True, "false": False, "null": None}
NUMBER: Final = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")

QUOTED_BODY: Final = r'[^"\\]*(?:\\.[^"\\]*)*'
QUOTED: Final = re.compile(f'"{QUOTED_BODY}"', re.DOTALL)
# The closing quote is optional because an unclosed span runs to the end of the line. That also means
# that a match can't fail, so the pattern never backtracks.
QUOTED_SPAN: Final = f'"{QUOTED_BODY}"?'.replace("[^", r"[^\n")
# What follows the count in a header's brackets: a colon if its rows have keys, then its delimiter.
HEADER_MARKS: Final = r"(?P<keyed>:?)(?P<delimiter>[\t|,]?)\]"

# The two halves of the quoting rule: characters that are unsafe anywhere, and texts that are unsafe by
# how they begin or because they would read as another type.
UNSAFE_CHARACTERS: Final = r':"\\\[\]{}\x00-\x1f'
UNSAFE_START: Final = r"[ #-]|(?:true|false|null|\+?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)$"

IS_BARE: Final = {
    delimiter: re.compile(rf"(?!{UNSAFE_START})[^{UNSAFE_CHARACTERS}{delimiter}]+").fullmatch
    for delimiter in DELIMITERS
}

_SHORT_ESCAPES: Final = {"\\": "\\", '"': '"', "n": "\n", "r": "\r", "t": "\t"}
_ESCAPED: Final = {chr(code): f"\\u{code:04x}" for code in range(0x20)} | {
    char: f"\\{letter}" for letter, char in _SHORT_ESCAPES.items()
}
_NEEDS_ESCAPE: Final = re.compile(r'["\\\x00-\x1f]')
_ESCAPE_OR_QUOTE: Final = re.compile(r'\\(?:u[0-9a-fA-F]{4}|.?)|"', re.DOTALL)
_LOOSE_ESCAPE: Final = re.compile(
    r"(?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
    r'|(?P<doubtful>\\[nrt](?=[a-z0-9_])|\\\\)|(?P<known>\\[nrt"]|\\u[0-9a-fA-F]{4})|(?P<unknown>\\.)',
    re.DOTALL,
)
_BARE_KEY: Final = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*")
_SPAN: Final = re.compile(QUOTED_SPAN)
_FIELD_NAME: Final = re.compile(rf'(?:[^"{{}},|\t]+|{QUOTED_SPAN})*')
_CELL: Final = {
    delimiter: re.compile(rf'[{delimiter}]((?:[^"{delimiter}]+|{QUOTED_SPAN})*)') for delimiter in DELIMITERS
}


def quote(text: str) -> str:
    """Write a text in quotes, with the escapes that it needs."""
    if '"' in text or "\\" in text or not text.isprintable():
        text = _NEEDS_ESCAPE.sub(lambda match: _ESCAPED[match[0]], text)
    return f'"{text}"'


def encode_string(text: str, delimiter: str = ",") -> str:
    """Write a string value, in quotes only where the specification requires them."""
    return text if IS_BARE[delimiter](text) and text[-1] != " " else quote(text)


def encode_key(key: str) -> str:
    """Write a key or a field name, in quotes only where the specification requires them."""
    return key if (key.isidentifier() and key.isascii()) or _BARE_KEY.fullmatch(key) else quote(key)


def unescape(body: str) -> str:
    """Read the inside of a quoted token. A bad escape or an unescaped quote is a ValueError."""
    if "\\" in body or '"' in body:
        return _ESCAPE_OR_QUOTE.sub(_read_escape, body)
    return body


def _read_escape(match: re.Match[str]) -> str:
    escape = match[0]
    if char := _SHORT_ESCAPES.get(escape[1:]):
        return char
    if escape == '"':
        raise ValueError("nothing after the closing quote")
    if escape == "\\":
        raise ValueError("a closing quote")
    if len(escape) == 2:
        raise ValueError(rf"one of the escapes \\, \", \n, \r, \t and \uXXXX, found {excerpt(escape)}")
    code = int(escape[2:], 16)
    if 0xD800 <= code <= 0xDFFF:
        raise ValueError(f"a Unicode scalar value, found the surrogate {escape}")
    return chr(code)


def unescape_loosely(body: str) -> str:
    """As `unescape`, for a model's text: surrogates may pair, and a backslash that starts no escape stays."""
    kinds = set()

    def read(match: re.Match[str]) -> str:
        kinds.add(match.lastgroup)
        if match.lastgroup == "pair":
            return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be")
        return match[0] if match.lastgroup == "unknown" else _read_escape(match)

    text = _LOOSE_ESCAPE.sub(read, body) if "\\" in body else body
    if {"unknown", "doubtful"} <= kinds:
        # As in "C:\dir\new" or "\(a \times b\)": the writer wasn't escaping, so \n may be no line break.
        raise ValueError(r"each backslash to be written as \\, since only some of these are escapes")
    return text


def unquote(token: str) -> str:
    """Read a token that begins with a quote."""
    if len(token) < 2 or token[-1] != '"':
        raise ValueError("a closing quote at the end of the string")
    return unescape(token[1:-1])


def decode_key(token: str) -> str:
    """Read a key or a field name, quoted or not, with any spaces around it."""
    token = token.strip(" ")
    return unquote(token) if token[:1] == '"' else token


def find_unquoted(text: str, char: str, start: int = 0) -> int:
    """Find the first `char` outside quotes, or give -1. `start` must itself be outside quotes."""
    found = text.find(char, start)
    while found >= 0 and (opening := text.find('"', start, found)) >= 0:
        start = _end_of(_SPAN, text, opening)
        if start > found:
            found = text.find(char, start)
    return found


def split_cells(text: str, delimiter: str) -> list[str]:
    """Split at each delimiter outside quotes. The tokens lose their spaces and keep their quotes."""
    cells = _CELL[delimiter].findall(delimiter + text) if '"' in text else text.split(delimiter)
    return [cell.strip(" ") for cell in cells] if " " in text else cells


def parse_fields(text: str, delimiter: str, max_depth: int = MAX_DEPTH) -> Fields:
    """Read a field list, outer braces included. Repeated names are kept, for the caller to judge."""
    fields, end = scan_fields(text, 0, delimiter, max_depth)
    if end < len(text):
        raise ValueError("nothing after the field list")
    return fields


def scan_fields(text: str, start: int, delimiter: str, max_depth: int) -> tuple[Fields, int]:
    """Read the field list that opens at `start`, and give it with the position after it."""
    if text[start : start + 1] != "{":
        raise ValueError("'{' to open the field list")
    fields: Fields = []
    open_groups = [fields]
    position = start
    while open_groups:
        if len(open_groups) > max_depth:
            raise LimitError("field groups that nest within max_depth")
        start = position + 1
        position = _end_of(_FIELD_NAME, text, start)
        token = text[start:position]
        if not token.strip(" "):
            raise ValueError("a field name")
        if text[position : position + 1] == "{":
            if token[-1] == " ":
                raise ValueError("no space between a field name and its group")
            group: Fields = []
            open_groups[-1].append((decode_key(token), group))
            open_groups.append(group)
            continue
        open_groups[-1].append((decode_key(token), None))
        while open_groups and text[position : position + 1] == "}":
            open_groups.pop()
            position += 1
            while open_groups and text[position : position + 1] == " ":
                position += 1
        if open_groups and text[position : position + 1] != delimiter:
            raise ValueError(f"{delimiter!r} or '}}' after a field")
    return fields, position


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def format_fields(fields: Fields, delimiter: str = ",") -> str:
    """Write a field list, outer braces included."""
    entries = []
    for name, group in fields:
        entries.append(encode_key(name) + format_fields(group, delimiter) if group else encode_key(name))
    return "{" + delimiter.join(entries) + "}"
