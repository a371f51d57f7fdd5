"""Single values to tokens, and back."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, Final, TypeAlias

from ._syntax import DELIMITERS, IS_BARE, LITERALS, NUMBER, quote, unquote

ParseFloat: TypeAlias = Callable[[str], Any]
Formatters: TypeAlias = dict[type, Callable[[Any], str]]

_NUMBER_START: Final = frozenset("-0123456789")


class Numeral:
    """A number from someone else's JSON, which is written as it was spelt: `1.10` may be a version."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def format_float(number: float) -> str:
    text = repr(number)
    if "e" not in text and "n" not in text and text[-1] != "0":
        return text
    if number.is_integer() and abs(number) < 1e21:
        # This reads back as an int, which equals the float only if it has the float's exact digits.
        return repr(int(number))
    return format_decimal(Decimal(text))


def format_decimal(number: Decimal) -> str:
    if not number.is_finite():
        return "null"
    if not number:
        return "0"
    if -6 <= number.adjusted() < 21:
        return _trim_zeros(f"{number:f}")
    digits, _, exponent = f"{number:e}".partition("e")
    return f"{_trim_zeros(digits)}e{exponent}"


def _trim_zeros(digits: str) -> str:
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _formatters(delimiter: str) -> Formatters:
    is_bare = IS_BARE[delimiter]
    return {
        str: lambda text: text if is_bare(text) and text[-1] != " " else quote(text),
        int: repr,
        Numeral: repr,
        float: format_float,
        Decimal: format_decimal,
        bool: ("false", "true").__getitem__,
        type(None): {None: "null"}.__getitem__,
    }


# By delimiter, then by exact type: a subclass may mean something else, as an IntEnum does.
FORMATTERS: Final = {delimiter: _formatters(delimiter) for delimiter in DELIMITERS}
SCALAR_TYPES: Final = frozenset(FORMATTERS[","])


def parse_scalar(token: str, parse_float: ParseFloat | None = None) -> Any:
    """Read a trimmed token. The message of a ValueError completes the sentence "expected ..."."""
    first = token[:1]
    if first not in _NUMBER_START:
        return unquote(token) if first == '"' else LITERALS.get(token, token)
    natural = token.isdigit() and token.isascii() and first != "0"
    if not natural and not NUMBER.fullmatch(token):
        return token
    if natural or ("." not in token and "e" not in token and "E" not in token):
        try:
            return int(token)
        except ValueError:
            raise ValueError("an integer within Python's limit on digits") from None
    if parse_float is not None:
        try:
            return parse_float(token)
        except (ValueError, ArithmeticError) as error:
            raise ValueError("a number that parse_float accepts") from error
    number = float(token)
    if math.isinf(number):
        raise ValueError("a number within the range of a float")
    return number or 0.0  # TOON has no negative zero.
