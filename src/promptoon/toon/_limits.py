"""The default limits, and the errors that writing raises past them."""

from typing import Final

MAX_DEPTH: Final = 200
MAX_SIZE: Final = 256 * 1024 * 1024


class LimitError(ValueError):
    """Input that may be well formed but is too deep or too large, so no recovery applies to it."""


class DepthError(LimitError):
    """Input that is too deep."""


def too_deep(max_depth: int) -> DepthError:
    return DepthError(f"the value is nested more than {max_depth} levels deep (max_depth)")


def too_large(max_size: int) -> LimitError:
    return LimitError(f"the document would be larger than {max_size} bytes (max_size)")


def out_of_stack() -> LimitError:
    return LimitError("the value is nested too deeply for Python's recursion limit")


def check_options(indent_size: int, max_depth: int, max_size: int) -> None:
    for name, value in ("the indent size", indent_size), ("max_depth", max_depth), ("max_size", max_size):
        if type(value) is not int or value < 1:
            raise ValueError(f"{name} must be a positive integer, not {value!r}")
