"""Recognises a layout's placeholders where a model has left them in its reply."""

import re
from dataclasses import dataclass
from typing import Final

from promptoon.replies.reading._errors import ReplyError, excerpt

# A name or a phrase in angle brackets. A tag such as <br> or an address such as <a@b.org> is neither.
_FILLED_IN: Final = re.compile(r"<(?=[^<>=/@\n]{3,}>\Z)(?:[A-Z][a-z]|\w+ \w)")


@dataclass
class Placeholders:
    """`Layout` says what these are."""

    shown: frozenset[str]
    words: frozenset[str]

    def filled_in(self, cell: str, column: str) -> str:
        """The value in a cell such as `<kind: album>`, or else the cell."""
        value = cell.removeprefix(f"<{column}: ").removesuffix(">")
        if cell != f"<{column}: {value}>" or cell in self.shown:
            return cell
        return f"<{value}>" if value in self.words else value

    def check(self, text: str, quoted: bool) -> None:
        lines = map(str.strip, text.split("\n")) if "<" in text else ()
        for copied in sorted(self.shown.intersection(lines)):
            if f"</{copied[1:]}" not in text:  # With its closing tag it is markup.
                raise ReplyError(f"{copied} is a placeholder from the layout; write the real value")
        if quoted or text[:1] + text[-1:] not in ("<>", "[]", "{}"):
            return
        if text[1:-1] in self.words:
            raise ReplyError(f"{text} is a placeholder; write the real value")
        if _FILLED_IN.match(text):
            raise ReplyError(f"drop the < > around {excerpt(text)}, or put it in quotes if they belong to it")
