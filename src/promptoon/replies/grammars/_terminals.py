"""Grammar expressions for single values."""

import json
import math
from collections.abc import Sequence
from typing import Final, Literal

from promptoon.replies.grammars._notation import Rules, either, literal, optional, sequence
from promptoon.replies.reading import NOTHING
from promptoon.shapes import Choice, Scalar, Shape, branches, spell
from promptoon.toon import encode_key, encode_string, quote

Place = Literal["field", "item", "cell", "key", "json"]

_CONTROLS: Final = r"\x00-\x1f"
# What unquoted text can't hold. Quoted text can hold anything.
_RESERVED: Final[dict[Place, str]] = {
    "field": "",
    "item": r"\x3a",
    "cell": r"\x22\x2c",
    "key": r"\x22\x2c\x3a\x5b\x7b",
}
# Space, quote, #, - and brackets would start syntax, and < or a dot a copy of the layout.
_NEVER_FIRST: Final = r"\x20\x22\x23\x2d\x3c\x5b\x7b"
_DOTS: Final = r"\x2e\u2026\ufeff"
_HEX: Final = "[0-9a-fA-F]"
_CODE_POINT: Final = f"([0-9a-cA-CeEfF] {_HEX} | [dD] [0-7]) {_HEX}{{2}}"  # no surrogates
_WHOLE: Final = '("0" | [1-9] [0-9]*)'
# Exponents stop where a float would overflow, or round to zero.
_EXPONENT: Final = r'[eE] ([\x2b\x2d]? ([012]? [0-9]{1,2} | "30" [0-7]) | "-3" ([01] [0-9] | "2" [0-3]))'
_EXTREMES: Final = '"1" ("." ([0-6] | "7" [0-8]) [0-9]*)? "e+308" | "1.7976931348623157e+308" | "5e-324"'
_NUMBER: Final = f'({_WHOLE} ("." [0-9]+)? | [1-9] ("." [0-9]+)? {_EXPONENT} | {_EXTREMES})'
_YEAR: Final = '([1-9] [0-9]{3} | "0" ([1-9] [0-9]{2} | "0" ([1-9] [0-9] | "0" [1-9])))'
_FOURTH: Final = '("0" [48] | [2468] [048] | [13579] [26])'
_DAY: Final = (
    '(("0" [1-9] | "1" [0-2]) "-" ("0" [1-9] | "1" [0-9] | "2" [0-8])'
    ' | ("0" [13-9] | "1" [0-2]) "-" ("29" | "30") | ("0" [13578] | "1" [02]) "-31")'
)
_DATE: Final = f'({_YEAR} "-" {_DAY} | ([0-9]{{2}} {_FOURTH} | {_FOURTH} "00") "-02-29")'
_MINUTE: Final = '([01] [0-9] | "2" [0-3]) ":" [0-5] [0-9]'
_FRACTION: Final = '("." [0-9]{1,6})?'
_CLOCK: Final = f'{_MINUTE} (":" [0-5] [0-9] {_FRACTION})?'
_OFFSET: Final = rf'("Z" | [\x2b\x2d] {_MINUTE})'
_SECONDS: Final = f'[0-9]{{1,5}} {_FRACTION} "S"'
_MINUTES: Final = f'([0-9]{{1,5}} "M" ({_SECONDS})? | {_SECONDS})'
_HOURS: Final = f'"T" ([0-9]{{1,5}} "H" {_MINUTES}? | {_MINUTES})'
_DAYS: Final = f'([0-9]{{1,8}} "D" ({_HOURS})? | {_HOURS})'
_DURATION: Final = f'"-"? "P" ([0-9]{{1,6}} "Y" {_DAYS}? | {_DAYS})'
_UUID: Final = f'{_HEX}{{8}} ("-" {_HEX}{{4}}){{3}} "-" {_HEX}{{12}}'
_LISTED_RANGE: Final = 200


def primitive(rules: Rules, shape: Shape, place: Place) -> str:
    """A token for the branches of a shape that are single values."""
    found = [
        _scalar(rules, branch, place) if isinstance(branch, Scalar) else _choice(branch, place)
        for branch in branches(shape)
        if isinstance(branch, Scalar | Choice)
    ]
    return rules.token(either(*found))


def map_key(rules: Rules, shape: Shape, *, bare: bool) -> str:
    """A token for a dict's key, which can be quoted whatever its type."""
    found = [primitive(rules, shape, "key")] if bare else []
    for branch in branches(shape):
        if isinstance(branch, Choice):
            labels = (option.label for option in branch.options)
            found += [literal(quote(each if isinstance(each, str) else spell(each))) for each in labels]
        elif isinstance(branch, Scalar) and branch.kind in (
            "integer",
            "number",
            "decimal",
            "boolean",
            "null",
        ):
            found.append(_quoted(primitive(rules, branch, "json")))
        else:
            found.append(primitive(rules, branch, "json"))
    return rules.token(either(*found))


def _quoted(expression: str) -> str:
    return sequence(literal('"'), expression, literal('"'))


def _choice(shape: Choice, place: Place) -> str:
    spellings: list[str] = []
    for option in shape.options:
        label, value = option.label, option.spellings[0]
        if place == "json":
            spellings.append(json.dumps(label, ensure_ascii=False))
        elif isinstance(label, str):
            spellings += [encode_key(label) if place == "key" else encode_string(label), quote(label)]
        else:
            spellings.append(spell(label))
        if value is not label and isinstance(value, int | float):
            spellings.append(spell(value))
    return either(*map(literal, spellings))


def _scalar(rules: Rules, shape: Scalar, place: Place) -> str:
    match shape.kind:
        case "text":
            string = rules.token(_string(r"bfnrt\x2f" if place == "json" else "nrt"))
            return string if place == "json" else either(string, rules.token(_bare_text(place)))
        case "null":
            return '"null"'
        case "boolean":
            return '("true" | "false")'
        case "integer" | "number" | "decimal":
            return _number(shape)
    zone = {"aware": _OFFSET, "naive": ""}.get(shape.limits.get("tz_constraint", ""), f"{_OFFSET}?")
    form = {
        "date": _DATE,
        "time": sequence(_CLOCK, zone),
        "datetime": sequence(_DATE, '"T"', _CLOCK, zone),
        "duration": _DURATION,
        "uuid": _UUID,
    }[shape.kind]
    token = rules.token(form)
    quoted = _quoted(token)
    has_colon = shape.kind in ("time", "datetime")
    return quoted if place == "json" or (has_colon and place in ("item", "key")) else either(quoted, token)


def _number(shape: Scalar) -> str:
    limits = shape.limits
    low, high = limits.get("ge", limits.get("gt", -math.inf)), limits.get("le", limits.get("lt", math.inf))
    if shape.kind == "integer" and float(high) - float(low) <= _LISTED_RANGE:
        allowed = range(math.ceil(low) + ("gt" in limits), math.floor(high) + ("lt" not in limits))
        return either(*(literal(str(number)) for number in allowed))
    digits = (
        _NUMBER
        if shape.kind != "integer"
        else "[1-9] [0-9]*"
        if low >= 1 or limits.get("gt") == 0
        else _WHOLE
    )
    return sequence("" if low >= 0 else '"-"?', digits)


def _string(escapes: str) -> str:
    # Letters come first in the class, since XGrammar reads any b or f after \x5c as more hex digits.
    return rf'"\"" ([^\x22\x5c{_CONTROLS}] | "\\" ([{escapes}\x22\x5c] | "u" {_CODE_POINT}))* "\""'


def first_word(rules: Rules, shape: Shape) -> str | None:
    """A token for the first value of a list that has no header, which mustn't read as "no values"."""
    if isinstance(shape, Choice) and all(_is_clear(option.label) for option in shape.options):
        return primitive(rules, shape, "cell")
    if not isinstance(shape, Scalar) or shape.kind == "null":
        return None
    if shape.kind == "text":
        return rules.token(_unlike(NOTHING, _CONTROLS + _RESERVED["cell"], _NEVER_FIRST + _DOTS, fold=True))
    return primitive(rules, shape, "cell")


def _is_clear(label: object) -> bool:
    return str(label).isidentifier() and str(label).lower() not in NOTHING


def _bare_text(place: Place) -> str:
    """Unquoted text. As a value it can't be the word null."""
    never_first = _NEVER_FIRST + (_DOTS if place in ("cell", "item") else "")
    return _unlike([] if place == "key" else ["null"], _CONTROLS + _RESERVED[place], never_first, fold=False)


def _unlike(words: Sequence[str], reserved: str, never_first: str, *, fold: bool) -> str:
    """Any text but these words, none of which starts another. `fold` rules them out in any letter case."""
    rest = f"[^{reserved}]*"
    forms, taken = [], ""
    for letter in dict.fromkeys(word[0] for word in words):
        cases = "".join(rf"\x{ord(each):02x}" for each in letter + letter.upper() * fold)
        tails = [word[1:] for word in words if word[0] == letter]
        more = (
            optional(_unlike(tails, reserved, "", fold=fold))
            if all(tails)
            else f'" "* [^{reserved}\\x20] {rest}'
        )
        forms.append(f"[{cases}] {more}")
        taken += cases
    return " | ".join([f"[^{reserved}{never_first}{taken}] {rest}", *forms])
