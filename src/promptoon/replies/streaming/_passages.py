"""Pass on the text of a line that hasn't ended, as far as nothing that follows could change it."""

import re
from collections.abc import Callable
from typing import Final

from promptoon.replies.reading import Names, decode_escapes
from promptoon.replies.streaming._events import Events, Progress
from promptoon.shapes import letters

_HEX: Final = "[0-9a-fA-F]"
# The text waits at an escape that only JSON has: a stray backslash later on would make it none.
_WHOLE_ESCAPES: Final = re.compile(
    rf'(?:[^"\\\r]+|\\[^ubf/]|\\u[dD][89abAB]{_HEX}{{2}}\\u{_HEX}{{4}}|\\u(?![dD][89abAB]){_HEX}{{4}}'
    rf"|\\u(?={_HEX}{{0,3}}[^0-9a-fA-F]))*"
)
_LONGEST_ESCAPE: Final = 12
_SEPARATORS: Final = " \t\r,;|/*`"
_WORD_START: Final = re.compile(r"\b\w")
_LONGEST_HOLD: Final = 1000

Passage = Callable[[str], None]


def skip(piece: str) -> None:
    pass


def quoted(events: Events, progress: Progress) -> Passage:
    """Takes the inside of a quoted string, piece by piece."""
    pending = ""

    def take(piece: str) -> None:
        nonlocal pending
        if len(pending) < _LONGEST_ESCAPE and (match := _WHOLE_ESCAPES.match(text := pending + piece)):
            pending = text[match.end() :]
            events.text(progress, decode_escapes(match[0]))

    return take


def unquoted(events: Events, progress: Progress, names: Names) -> Passage:
    """Takes the rest of a line, up to anything that could start a comment or another field."""
    stop = re.compile(rf" (?:#|//)|{names.pattern}[*\"']*:")
    pending: str | None = ""

    def take(piece: str) -> None:
        nonlocal pending
        if pending is None:
            return
        text = pending + piece
        if found := stop.search(text):
            end = found.start()
        else:
            words = _WORD_START.finditer(text, max(0, len(text) - 2 * names.longest))
            end = next(
                (w.start() for w in words if letters(text[w.start() :]) in names.beginnings), len(text)
            )
        ready = text[:end].rstrip(_SEPARATORS)
        pending = None if found or len(text) - len(ready) > _LONGEST_HOLD else text[len(ready) :]
        events.text(progress, ready)

    return take
