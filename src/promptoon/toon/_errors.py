"""The decoder's one exception."""

from typing import Final

_SHOWN: Final = 80


class ToonDecodeError(ValueError):
    """A document that isn't valid TOON, or that is past a limit.

    Attributes:
        expected: What the decoder needed at that place, and what it found.
        line_number: The line at fault, counted from 1. It is 0 when the whole document is at fault.
        line: That line's text, without its line ending.
    """

    def __init__(self, expected: str, line_number: int = 0, line: str = "") -> None:
        super().__init__(expected, line_number, line)
        self.expected = expected
        self.line_number = line_number
        self.line = line

    def __str__(self) -> str:
        if not self.line_number:
            return f"expected {self.expected}"
        return f"line {self.line_number}: expected {self.expected}: {excerpt(self.line)}"


def excerpt(text: str) -> str:
    """Show the start of a text, with control characters escaped, for an error message."""
    return repr(text[:_SHOWN]) + ("..." if len(text) > _SHOWN else "")
