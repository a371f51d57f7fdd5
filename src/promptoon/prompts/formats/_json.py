"""Compact JSON, out and in, with every digit kept."""

import json
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from typing import Any, Final, NoReturn

from promptoon.toon import Numeral

_encode: Final = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def write_json(data: object, verbatim: Collection[str] = ()) -> str:
    """Unlike `json.dumps`, this writes a Decimal's digits, and leaves the `verbatim` words unquoted."""
    if not verbatim:
        with suppress(TypeError):
            return _encode(data)
    return _write(data, verbatim)


def _write(data: Any, verbatim: Collection[str]) -> str:
    if isinstance(data, dict):
        entries = [f"{_write(key, verbatim)}:{_write(item, verbatim)}" for key, item in data.items()]
        return "{" + ",".join(entries) + "}"
    if isinstance(data, list):
        return "[" + ",".join([_write(item, verbatim) for item in data]) + "]"
    is_bare = type(data) in (int, Decimal, Numeral) or data in verbatim
    return str(data) if is_bare else _encode(data)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} isn't JSON")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        raise ValueError("a repeated key")
    return result


# It refuses what could not be written again in full.
DECODER: Final = json.JSONDecoder(parse_float=Numeral, parse_constant=_refuse, object_pairs_hook=_unique_keys)
