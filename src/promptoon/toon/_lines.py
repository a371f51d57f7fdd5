"""A document to its content lines and their depths (section 12 of the specification)."""

from typing import TypeAlias

from ._errors import ToonDecodeError

# For each line that is neither blank nor a comment: its content, its depth and its number. Then, for each
# run of blank lines: the index of the content line after it, and the number of its own first line.
Lines: TypeAlias = tuple[list[str], list[int], list[int], list[tuple[int, int]]]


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
    contents: list[str] = []
    depths: list[int] = []
    numbers: list[int] = []
    gaps: list[tuple[int, int]] = []
    has_tabs = "\t" in text
    for number, line in enumerate(text.split("\n"), 1):
        content = line.lstrip(" ")
        indent = len(line) - len(content)
        if has_tabs and content[:1] == "\t":
            if strict:
                raise ToonDecodeError("indentation by spaces, found a tab", number, line)
            content = content.lstrip(" \t")
            indent = len(line) - len(content)
            indent += line.count("\t", 0, indent) * (indent_size - 1)
        elif content and content[0] == "#":
            continue
        if not content:
            if not gaps or gaps[-1][0] != len(contents):
                gaps.append((len(contents), number))
        elif indent % indent_size and strict:
            raise ToonDecodeError(f"a multiple of {indent_size} spaces, found {indent}", number, line)
        else:
            contents.append(content.rstrip(" "))
            depths.append(indent // indent_size)
            numbers.append(number)
    return contents, depths, numbers, gaps
