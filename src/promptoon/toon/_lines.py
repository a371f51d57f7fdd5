"""A document to its content lines and their depths (section 12 of the specification)."""

import re
from itertools import repeat
from operator import floordiv, sub
from typing import Final, NamedTuple

from ._errors import ToonDecodeError

# The start of a blank line, a comment or a line with a tab in its indentation.
_IRREGULAR: Final = re.compile(r"\n *[\n#\t]")


class Lines(NamedTuple):
    """The lines that are neither blank nor comments, as parallel lists."""

    contents: list[str]
    depths: list[int]
    numbers: "list[int] | range"
    # For each run of blank lines: the index of the content line after it, and its own first line number.
    gaps: list[tuple[int, int]]


def read_text(document: str | bytes | bytearray, max_size: int) -> str:
    """Give the document as text, with line feeds for line endings and no byte-order mark."""
    if not isinstance(document, (str, bytes, bytearray)):
        raise TypeError(f"a TOON document must be str or bytes, not {type(document).__name__}")
    size = len(document)
    # A character takes at most four bytes, so most texts need no encoding to be measured.
    if isinstance(document, str) and size <= max_size < size * 4 and not document.isascii():
        size = len(document.encode(errors="surrogatepass"))
    if size > max_size:
        raise ToonDecodeError(f"a document of at most {max_size} bytes (max_size)")
    text = (document if isinstance(document, str) else _decode_utf8(document)).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").removesuffix("\r") if "\r" in text else text


def _decode_utf8(data: bytes | bytearray) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data[data.rfind(b"\n", 0, error.start) + 1 :].partition(b"\n")[0].removesuffix(b"\r")
        raise ToonDecodeError(
            f"UTF-8, found the byte {data[error.start]:#04x}",
            data.count(b"\n", 0, error.start) + 1,
            line.decode(errors="backslashreplace"),
        ) from None


def split_lines(text: str, indent_size: int, strict: bool) -> Lines:
    return split_regular(text, indent_size) or split_any(text, indent_size, strict)


def split_regular(text: str, indent_size: int) -> Lines | None:
    """The fast path, for a document that is laid out as an encoder would write it."""
    text = text.rstrip(" \n")
    if " \n" in text or _IRREGULAR.search(f"\n{text}\n"):
        return None
    lines = text.split("\n")
    contents = list(map(str.lstrip, lines, repeat(" ")))
    indents = list(map(sub, map(len, lines), map(len, contents)))
    for indent in set(indents):
        if indent % indent_size:
            return None
    return Lines(contents, list(map(floordiv, indents, repeat(indent_size))), range(1, len(lines) + 1), [])


def split_any(text: str, indent_size: int, strict: bool) -> Lines:
    contents: list[str] = []
    depths: list[int] = []
    numbers: list[int] = []
    gaps: list[tuple[int, int]] = []
    for number, line in enumerate(text.split("\n"), 1):
        trimmed = line.rstrip(" ")
        content = trimmed.lstrip(" \t")
        indent = len(trimmed) - len(content)
        tabs = trimmed.count("\t", 0, indent)
        if not tabs and content[:1] == "#":
            continue
        if strict and tabs:
            raise ToonDecodeError("indentation by spaces, found a tab", number, line)
        if strict and indent % indent_size:
            raise ToonDecodeError(f"a multiple of {indent_size} spaces, found {indent}", number, line)
        if content:
            contents.append(content)
            depths.append(tabs + (indent - tabs) // indent_size)
            numbers.append(number)
        elif not gaps or gaps[-1][0] != len(contents):
            gaps.append((len(contents), number))
    return Lines(contents, depths, numbers, gaps)
