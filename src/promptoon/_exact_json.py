"""A JSON decoder that refuses what could not be written again in full."""

import json
from collections.abc import Callable
from typing import Any, NoReturn


def exact_decoder(parse_float: Callable[[str], object]) -> json.JSONDecoder:
    """By default, NaN would end as null and all but one of a repeated key's values would be lost."""
    return json.JSONDecoder(parse_float=parse_float, parse_constant=_refuse, object_pairs_hook=_unique_keys)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} isn't JSON")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        raise ValueError("a repeated key")
    return result
