"""JSON and JSON Lines in and out, with every digit of every number kept."""

import json
import re
from collections import Counter
from decimal import Decimal
from typing import Any, Final, NoReturn

from ._files import blame, read_text

_SPACE: Final = re.compile(r"[ \t\n]*")
_UP_TO_CONSTANT: Final = re.compile(r'(?:"(?:[^"\\]|\\.)*"|[^"NI])*')
_format_scalar: Final = json.JSONEncoder(ensure_ascii=False).encode


class _ConstantError(Exception):
    """NaN or Infinity, which Python writes but TOON would turn into null."""


class _RepeatedKeyError(ValueError):
    """Keeping only one of its values would lose the other."""


def read_json(path: str, *, lines: bool = False) -> Any:
    """Read one value, or a list of the values in a file that holds several or is known to be JSON Lines."""
    text = read_text(path)
    with blame(path):
        try:
            values = _parse_values(text)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise ValueError(f"line {error.lineno}, column {error.colno}: {cause}") from error
        if lines or len(values) > 1 or path.lower().endswith((".jsonl", ".ndjson")):
            return values
        if not values:
            raise ValueError("expected JSON, but the input is empty")
        return values[0]


def _parse_values(text: str) -> list[Any]:
    decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=_refuse, object_pairs_hook=_unique_keys)
    values, start = [], _skip(_SPACE, text, 0)
    while start < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError:
            raise
        except _ConstantError as error:
            position = _skip(_UP_TO_CONSTANT, text, start)
            raise json.JSONDecodeError(f"{error} isn't a JSON number", text, position) from error
        except (ValueError, ArithmeticError, RecursionError) as error:
            raise json.JSONDecodeError(f"the value that starts here {_fault(error)}", text, start) from error
        values.append(value)
        start = _skip(_SPACE, text, end)
        if start < len(text) and "\n" not in text[end:start]:
            raise json.JSONDecodeError("expected the end of the line after a value", text, start)
    return values


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _fault(error: Exception) -> str:
    if isinstance(error, _RepeatedKeyError):
        return f"repeats the key {error}"
    return "is nested too deeply" if isinstance(error, RecursionError) else "holds a number that is too large"


def _refuse(constant: str) -> NoReturn:
    raise _ConstantError(constant)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise _RepeatedKeyError(_format_scalar(key))
    return result


def format_json(value: Any, indent: int | None = None, margin: str = "\n") -> str:
    """Write indented or compact JSON. Unlike `json.dumps`, this can write a Decimal as a number."""
    if isinstance(value, Decimal):
        return str(value).lower()
    if not value or not isinstance(value, dict | list):
        return _format_scalar(value)
    colon, inner, outer = (": ", margin + " " * indent, margin) if indent else (":", "", "")
    if isinstance(value, list):
        opening, closing = "[", "]"
        items = [format_json(item, indent, inner) for item in value]
    else:
        opening, closing = "{", "}"
        items = [
            _format_scalar(key) + colon + format_json(item, indent, inner) for key, item in value.items()
        ]
    return opening + inner + f",{inner}".join(items) + outer + closing
