"""Compact JSON, out and in, with every digit kept."""

import json
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from typing import Any, Final

from promptoon._exact_json import exact_decoder
from promptoon.toon import Numeral

DECODER: Final = exact_decoder(Numeral)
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
