"""Says a shape in words, for layouts and for errors."""

from collections import Counter
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Final

from pydantic_core import to_jsonable_python

from promptoon.shapes._shape import (
    Anything,
    Choice,
    Field,
    Items,
    Map,
    Scalar,
    Shape,
    Union,
    branches,
    children,
)
from promptoon.toon import dumps, encode_string, quote

_KINDS: Final = {
    "decimal": "number",
    "boolean": "true or false",
    "date": "date YYYY-MM-DD",
    "time": "time HH:MM:SS",
    "datetime": "datetime YYYY-MM-DDTHH:MM:SS",
    "duration": "ISO 8601 duration",
    "uuid": "UUID",
}
_LIMITS: Final = {
    "format": "{}",
    "allowed_schemes": "scheme {}",
    "version": "version {}",
    "now_op": "in the {}",
    "ascii_only": "ASCII only",
    "unique": "no repeats",
    "ge": ">= {}",
    "gt": "> {}",
    "le": "<= {}",
    "lt": "< {}",
    "multiple_of": "multiple of {}",
    "min_length": "at least {} {unit}",
    "max_length": "at most {} {unit}",
    "pattern": "matching {}",
    "max_digits": "at most {} digits",
    "decimal_places": "at most {} decimal places",
}
_LONG_CHOICE: Final = 60
"""The characters from which a name and its definition cost less than a second spelling."""


def spell(value: object) -> str:
    """A choice or a default, as it is written in a reply."""
    if isinstance(value, str):
        return quote(value) if "|" in value else encode_string(value)
    return dumps(value)


def label_of(member: Enum) -> str:
    """A name tells the model more than a number does."""
    return member.value if isinstance(member.value, str) else member.name


def letters(key: str) -> str:
    """A key without its letter case and separators."""
    return "".join(filter(str.isalnum, key)).casefold()


def type_words(shape: Shape) -> str:
    return " or ".join(dict.fromkeys(map(_branch_words, branches(shape))))


def _branch_words(shape: Shape) -> str:
    if isinstance(shape, Scalar):
        return _KINDS.get(shape.kind, shape.kind)
    if isinstance(shape, Choice):
        return "|".join(spell(option.label) for option in shape.options)
    if isinstance(shape, Anything):
        return "any JSON value"
    return "a list" if isinstance(shape, Items) else "fields"


def _limit(value: object) -> object:
    if isinstance(value, date | time | timedelta):
        return to_jsonable_python(value)
    return " or ".join(value) if isinstance(value, list) else getattr(value, "pattern", value)


def limit_words(shape: Shape) -> list[str]:
    unit = "items" if isinstance(shape, Items | Map) else "characters"
    found = [
        words.format(_limit(shape.limits[name]), unit=unit)
        for name, words in _LIMITS.items()
        if shape.limits.get(name, False) is not False
    ]
    if zone := shape.limits.get("tz_constraint"):
        found.append("no UTC offset" if zone == "naive" else "with UTC offset")
    return found


def value_words(shape: Shape, names: Mapping[str, str] | None = None) -> str:
    """The type with its limits, branch by branch. `names` is from `choice_names`."""
    if isinstance(shape, Union):
        forms = dict.fromkeys(value_words(each, names) for each in shape.branches)
        return ", ".join([" or ".join(forms), *limit_words(shape)])
    words = type_words(shape)
    return " ".join(filter(None, [(names or {}).get(words, words), ", ".join(limit_words(shape))]))


def choice_names(shape: Shape) -> dict[str, str]:
    """A name for each long choice that is used more than once, by its spelling."""
    uses: dict[str, list[Choice]] = {}
    visits: Counter[Shape] = Counter()
    pending = [shape]
    while pending:
        visits[current := pending.pop()] += 1
        if visits[current] <= 2:
            pending += reversed(children(current))
            if isinstance(current, Choice) and len(current.options) > 1:
                uses.setdefault(type_words(current), []).append(current)
    names: dict[str, str] = {}
    for words, (first, *others) in uses.items():
        if others and len(words) >= _LONG_CHOICE:
            name = first.name or "Choice"
            names[words] = f"{name}{len(names) + 1}" if name in names.values() else name
    return names


def descriptions(shape: Shape) -> list[str]:
    inner = shape.branches if isinstance(shape, Union) else []
    found = [shape.description, *(text for branch in inner for text in descriptions(branch))]
    return list(dict.fromkeys(filter(None, found)))


def omission_words(field: Field | None) -> list[str]:
    """What a model should know about a field that it needn't fill."""
    if field is None or field.required:
        return []
    default = field.default
    if isinstance(default, Enum):
        default = label_of(default)
    if isinstance(default, date | time | timedelta):
        default = to_jsonable_python(default)
    if isinstance(default, str | int | float | Decimal):
        return [f"default {spell(default)}"]
    return [] if field.has_default else ["optional"]
