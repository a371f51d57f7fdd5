"""The interface of dspy-toon, over the same implementation."""

import warnings
from collections.abc import Mapping
from typing import Any

from ._api import from_text, to_text
from ._limits import MAX_DEPTH, MAX_SIZE


def encode(value: object, options: Mapping[str, Any] | None = None) -> str:
    """Write a value as TOON. Unlike in `dumps`, an unsupported object becomes null, with a warning.

    >>> encode({"tags": ["a", "b"]}, {"delimiter": "|"})
    'tags[2|]: a|b'

    The options are `indentSize` (or `indent`), `delimiter`, `maxDepth` and `maxSize`.
    """
    options = options or {}
    if "lengthMarker" in options:
        raise ValueError("TOON no longer has length markers; remove the lengthMarker option")
    indent_size, max_depth, max_size = _shared_options(options)
    unsupported: list[tuple[str, str]] = []
    text = to_text(value, indent_size, options.get("delimiter", ","), None, max_depth, max_size, unsupported)
    # One warning for each type, or a table would give one for each row.
    first_paths: dict[str, str] = {}
    for name, path in unsupported:
        first_paths.setdefault(name, path)
    for name, path in first_paths.items():
        warnings.warn(f"TOON can't hold the {name} at {path}, so it was written as null", stacklevel=2)
    return text


def decode(input_str: str | bytes | bytearray, options: Mapping[str, Any] | None = None) -> Any:
    """Read a TOON document. Unlike in `loads`, non-strict mode has the lossy recoveries of TOON 4.1.

    >>> decode("[1]{a,b}:\\n  1", {"strict": False})
    [{'a': 1}]

    The options are `indentSize` (or `indent`), `strict`, `maxDepth` and `maxSize`.
    """
    options = options or {}
    indent_size, max_depth, max_size = _shared_options(options)
    strict = options.get("strict", True)
    return from_text(input_str, indent_size, strict, None, max_depth, max_size, compatible=True)


def _shared_options(options: Mapping[str, Any]) -> tuple[int, int, int]:
    indent_size = options.get("indentSize", options.get("indent", 2))
    return indent_size, options.get("maxDepth", MAX_DEPTH), options.get("maxSize", MAX_SIZE)
