"""Gives one token its value, by the declared type."""

import math
import re
from decimal import Decimal
from typing import Final

from promptoon.replies.reading._errors import ReplyError, excerpt
from promptoon.shapes import Choice, Scalar, type_words
from promptoon.toon import LITERALS, NUMBER

NOTHING: Final = ("null", "none", "n/a", "nil", "empty")
"""In any letter case, words that could be a list's only item or mean that it has none."""

_LOOSE_NUMBER: Final = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?")
_INTEGER: Final = re.compile(r"-?(?:0|[1-9][0-9]*)")
_DATE: Final = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_MAX_DIGITS: Final = 4300
_TRUTH: Final = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def plain_value(text: str, quoted: bool) -> object:
    """What the token means in TOON when no type is known."""
    if quoted or not (text in LITERALS or NUMBER.fullmatch(text)):
        return text
    if text in LITERALS:
        return LITERALS[text]
    return _integer(text) if _INTEGER.fullmatch(text) else _float(text)


def read_scalar(text: str, quoted: bool, shape: Scalar) -> tuple[object, bool]:
    """The value, and whether the token is how plain TOON writes it."""
    is_number = not quoted and NUMBER.fullmatch(text) is not None
    is_word = not quoted and text in LITERALS
    found: tuple[object, bool] | None = None
    match shape.kind:
        case "text" if quoted or text != "null":
            return text, not (is_number or is_word)
        case "null" if not quoted and text.lower() in ("null", "none"):
            found = None, text == "null"
        case "boolean" if text.lower() in _TRUTH:
            found = _TRUTH[text.lower()], is_word
        case "integer" if _LOOSE_NUMBER.fullmatch(text):
            found = _integer(text), is_number and _INTEGER.fullmatch(text) is not None
        case "number" if _LOOSE_NUMBER.fullmatch(text):
            found = _float(text), is_number
        case "decimal" if _LOOSE_NUMBER.fullmatch(text):
            return Decimal(text), is_number
        case "date" if _DATE.fullmatch(text):
            return text, True
        # Pydantic would take a bare year for seconds since 1970.
        case "time" | "datetime" | "duration" if not (is_word or _LOOSE_NUMBER.fullmatch(text)):
            return text, not _DATE.fullmatch(text)
        case "uuid" if not is_word:
            return text, True
    if found and (found[1] or not shape.strict):
        return found
    return _unexpected(text, quoted, shape), False


def read_choice(text: str, quoted: bool, shape: Choice) -> tuple[object, bool]:
    """The option that the token names: exactly if any, or else despite quotes, or else despite case."""
    plain = plain_value(text, quoted)
    for rank in (0, 1):
        for option in shape.options:
            if rank < len(option.spellings) and _same(option.spellings[rank], plain):
                return option.value, True
    if quoted or text != "null":
        other = plain_value(text, False) if quoted else text
        for matches in (_same, _same_letters):
            found = [each for each in shape.options if any(matches(one, other) for one in each.spellings)]
            if len(found) == 1 and other is not None:
                return found[0].value, False
    return _unexpected(text, quoted, shape), False


def _same(spelling: object, value: object) -> bool:
    return isinstance(spelling, bool) == isinstance(value, bool) and spelling == value


def _same_letters(spelling: object, value: object) -> bool:
    return isinstance(spelling, str | bool) and str(spelling).casefold() == str(value).casefold()


def _unexpected(text: str, quoted: bool, shape: Scalar | Choice) -> object:
    if shape.lenient:
        return plain_value(text, quoted)
    raise ReplyError(f"expected {type_words(shape)}, got {excerpt(text) if text else 'nothing'}")


def _integer(text: str) -> int:
    number = Decimal(text)
    if number and number.adjusted() >= _MAX_DIGITS:
        raise ReplyError(f"{excerpt(text)} has more than {_MAX_DIGITS} digits")
    if number != number.to_integral_value():
        raise ReplyError(f"expected integer, got {excerpt(text)}")
    return int(number.to_integral_value())


def _float(text: str) -> float:
    number = float(text)
    if math.isinf(number) or (number == 0 and text.lower().partition("e")[0].strip("+-.0")):
        raise ReplyError(f"{excerpt(text)} is beyond what a float can hold")
    return number
