"""The error for a reply that can't be read."""

from collections.abc import Iterable
from typing import Any


class ReplyError(ValueError):
    """A reply that has no meaning as the declared type, or more than one.

    Attributes:
        cause: What is wrong, in words that a model can act on.
        line: The line of the reply, from 1, if the fault has one.
        path: The field, such as `people[2].age`; empty for the reply as a whole.
        reply: The raw reply.
        attempts: The error of each attempt at this call, oldest first and ending with this one.
        usage: The `Usage` of all those attempts, if a `Model` or an `Exchange` raised this.
    """

    usage: Any = None

    def __init__(self, cause: str, *, line: int | None = None, path: str = "", reply: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.path = path
        self.reply = reply
        self._earlier: tuple[ReplyError, ...] = ()

    @property
    def attempts(self) -> tuple["ReplyError", ...]:
        return (*self._earlier, self)

    def __str__(self) -> str:
        place = ", ".join(filter(None, [f"line {self.line}" if self.line else "", self.path]))
        return f"{place}: {self.cause}" if place else self.cause


def format_path(steps: Iterable[str | int]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".")


def excerpt(text: str) -> str:
    """Text from a reply, short enough for a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
