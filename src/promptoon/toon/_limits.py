"""The default limits, and the errors that writing raises past them."""

from typing import Any, Final

MAX_DEPTH: Final = 200
MAX_SIZE: Final = 256 * 1024 * 1024
# Indentation is built before a line's size is counted, so max_size alone doesn't bound it.
_MAX_INDENT: Final = 1024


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


def check_expansion(data: object, effort: int, max_depth: int, max_size: int) -> None:
    """Refuse data that shared references expand past `max_size`, if a look at `effort` values shows it."""
    least = 0
    layer: dict[int, tuple[Any, int]] = {id(data): (data, 1)} if type(data) in (dict, list) else {}
    for _ in range(max_depth):
        below: dict[int, tuple[Any, int]] = {}
        for container, times in layer.values():
            effort -= len(container)
            if effort < 0:
                return
            # Each value but the first needs a separator and a character.
            least += times * 2 * max(len(container) - 1, 0)
            for item in container.values() if type(container) is dict else container:
                if type(item) is dict or type(item) is list:
                    below[id(item)] = (item, times + below.get(id(item), (item, 0))[1])
                elif type(item) is str:
                    least += times * (len(item) - 1)
            if least > max_size:
                raise too_large(max_size)
        if not below:
            return
        layer = below


def check_options(indent_size: int, max_depth: int, max_size: int) -> None:
    for name, value in ("the indent size", indent_size), ("max_depth", max_depth), ("max_size", max_size):
        if type(value) is not int or value < 1:
            raise ValueError(f"{name} must be a positive integer, not {value!r}")
    if indent_size > _MAX_INDENT:
        raise ValueError(f"the indent size must be at most {_MAX_INDENT}, not {indent_size}")
