"""Takes a leading thinking block and an enclosing code fence off a reply, as it arrives."""

import re
from collections.abc import Callable
from typing import Final

from promptoon.replies.reading._errors import ReplyError

_THINKING: Final = {"<think>": "</think>", "<thinking>": "</thinking>"}
_OPENERS: Final = (*_THINKING, "```")
_FENCE_LINE: Final = re.compile(r"(`{3,})[ \t]*[\w+-]*[ \t\r]*")
_BLANK: Final = " \t\r\n"


class Envelope:
    """Passes on the reply's body. `lines_before` counts the lines taken from above it."""

    def __init__(self, *, fenced: bool) -> None:
        self.lines_before = 0
        self.removed: list[str] = []
        self._may_be_fenced = fenced
        self._step: Callable[[str], str] = self._opening
        self._held: list[str] = []
        self._thinking_end = ""
        self._fence = ""

    def feed(self, chunk: str) -> str:
        return self._step(chunk)

    def close(self) -> str:
        held = self._take()
        if self._step == self._thinking:
            raise ReplyError("the thinking block is never closed, so there is no answer")
        if not self._fence:
            return held
        if not held.rstrip(_BLANK).endswith(self._fence):
            raise ReplyError("the code fence around the reply must close at its very end")
        return held.rstrip(_BLANK).removesuffix(self._fence)

    def _take(self, chunk: str = "") -> str:
        text, self._held = "".join([*self._held, chunk]), []
        return text

    def _opening(self, chunk: str) -> str:
        if not chunk.strip(_BLANK) and not self._held:
            self.lines_before += chunk.count("\n")
            chunk = chunk.rpartition("\n")[2]
        text = self._take(chunk).removeprefix("\ufeff")
        body = text.lstrip(_BLANK)
        above, newline, indent = text[: len(text) - len(body)].rpartition("\n")
        self.lines_before += above.count("\n") + len(newline)
        if any(opener.startswith(body) for opener in _OPENERS):
            self._held = [indent[-80:] + body]
            return ""
        for opener, end in _THINKING.items():
            if body.startswith(opener) and not self._thinking_end:
                self._step, self._thinking_end = self._thinking, end
                return self._thinking(body)
        if body.startswith("```") and self._may_be_fenced:
            self._step = self._fence_line
            return self._fence_line(body)
        self._step = str
        return indent + body

    def _thinking(self, chunk: str) -> str:
        self.lines_before += chunk.count("\n")
        thought, end, rest = self._take(chunk).partition(self._thinking_end)
        if not end:
            self._held = [thought[-len(self._thinking_end) :]]
            return ""
        self.lines_before -= rest.count("\n")
        self.removed.append("a thinking block")
        self._step = self._opening
        return self._opening(rest.lstrip(" "))

    def _fence_line(self, chunk: str) -> str:
        if "\n" not in chunk:
            self._held.append(chunk)
            return ""
        first, _, rest = self._take(chunk).partition("\n")
        if not (match := _FENCE_LINE.fullmatch(first.rstrip())):
            self._step = str
            return f"{first}\n{rest}"
        self.lines_before += 1
        self.removed.append("an enclosing code fence")
        self._fence, self._step = match[1], self._fenced
        return self._fenced(rest)

    def _fenced(self, chunk: str) -> str:
        """Holds back trailing backticks, which are the closing fence unless more text follows."""
        kept = len(chunk.rstrip(_BLANK + "`"))
        tail = chunk[kept:]
        if kept or not self._held:
            kept += len(tail) - len(tail.lstrip(_BLANK))
        ready = self._take(chunk[:kept]) if kept else ""
        if chunk[kept:]:
            self._held.append(chunk[kept:])
        return ready
