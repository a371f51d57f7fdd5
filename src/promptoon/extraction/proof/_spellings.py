"""The numbers, dates and times that a text spells, each with every meaning that it may have."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from typing import Final

Meaning = Decimal | date | time | tuple[int, int]
"""The pair is a month and a day, from a date with no year."""
Spelt = Iterator[tuple[Meaning, int, int]]

_ONES: Final = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS: Final = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUES: Final = (
    {word: value for value, word in enumerate(_ONES)}
    | {word: 20 + 10 * value for value, word in enumerate(_TENS)}
    | {char: value for value, char in enumerate("\u3007一二三四五六七八九")}
    | {"零": 0, "两": 2, "兩": 2}
)
_SCALES: Final = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "k": 10**3,
    "m": 10**6,
    "bn": 10**9,
    "十": 10,
    "百": 100,
    "千": 10**3,
    "万": 10**4,
    "萬": 10**4,
    "亿": 10**8,
    "億": 10**8,
}
_WORD: Final = "(?:" + "|".join(sorted((*_ONES, *_TENS, *list(_SCALES)[:5]), key=len, reverse=True)) + r")\b"
_HAN: Final = "".join(each for each in (*_VALUES, *_SCALES) if not each.isascii())
_NUMBER: Final = re.compile(
    r"(?P<minus>(?<![\w)])[-\u2212][$€£¥]?|\bminus )?(?<!\d)"
    r"(?P<digits>\d{1,3}(?:[ \xa0\u202f'\u2019]\d{3}){1,9}(?:[.,]\d{1,30})?(?!\d)"
    r"|\d{1,40}(?:[.,\uff0c\uff0e]\d{1,30}){0,12}|(?<![\w.])\.\d{1,30})"
    r"(?P<scale> ?%| ?(?:thousand|million|billion|bn|k|m)\b|[千万萬亿億])?"
    rf"|(?P<words>\b{_WORD}(?:(?: and |[ -]){_WORD}){{0,12}}|[{_HAN}]{{1,24}})",
    re.IGNORECASE,
)
_MONTHS: Final = "january february march april may june july august september october november december"
_MONTH: Final = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS.split()) + "|sept"
_DAY: Final = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE: Final = re.compile(
    r"(?<!\d)(?P<numeric>\d{1,4}(?P<mark>[-/.])\d{1,2}(?P=mark)\d{1,4})(?!\d)"
    r"|(?<!\d)(?P<han>(?:\d{4} ?[年년] ?)?\d{1,2} ?[月월] ?\d{1,2} ?[日号일])"
    rf"|\b(?P<named>(?:{_DAY}\.?(?:\s(?:day\s)?of)?[\s-](?:{_MONTH})|(?:{_MONTH})\.?\s(?:the\s)?{_DAY})\b"
    r"(?:\.?\s?,?[\s-]\d{4}\b)?)",
    re.IGNORECASE,
)
_TIME: Final = re.compile(
    r"(?<![\d:])(?P<hour>\d{1,2})(?:[:.h](?P<minute>\d\d)(?::(?P<second>\d\d))?|(?= ?[ap]\.?m\b))(?!\d)"
    r"(?: ?(?P<half>[ap])\.?m\b)?",
    re.IGNORECASE,
)


def numbers(text: str) -> Spelt:
    for match in _NUMBER.finditer(text):
        if match["words"]:
            yield from _in_words(match)
            continue
        digits = unicodedata.normalize("NFKC", match["digits"])
        start, end = match.span("digits")
        scale = (match["scale"] or "").strip().lower()
        readings = _readings(digits)
        for value in readings:
            yield value, start, end
            if match["minus"]:  # The dash may be a bullet, so the number counts without it too.
                yield -value, match.start(), end
            if scale:
                scaled = value / 100 if scale == "%" else value * _SCALES.get(scale, 1)
                yield -scaled if match["minus"] else scaled, match.start(), match.end()
        # Numbers with only a space between them, or in a list such as `1,2,3`.
        if " " in match["digits"] or not readings or ("," in digits and not re.search(r",\d{3}\b", digits)):
            for part in re.finditer(r"\d+(?:\.\d+)?", match["digits"]):
                yield Decimal(part[0]), start + part.start(), start + part.end()


def _readings(digits: str) -> set[Decimal]:
    """`1,200` is 1200 or 1.2, by who wrote it."""
    bare = re.sub(r"[^\d.,]", "", digits)
    found = set()
    for group, point in (",", "."), (".", ","):
        whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
        if re.fullmatch(rf"{whole}(?:[{point}]\d+)?", bare):
            found.add(Decimal(bare.replace(group, "").replace(point, ".")))
    return found


def _in_words(match: re.Match[str]) -> Spelt:
    is_han = not match[0].isascii()
    parts = list(re.finditer("." if is_han else _WORD, match[0], re.IGNORECASE))
    total = group = last = 0
    for word in (part[0].lower() for part in parts):
        if word in _VALUES:
            last = last * 10 + _VALUES[word] if is_han else last + _VALUES[word]
        elif (scale := _SCALES.get(word, 1)) >= (10**4 if is_han else 10**3):
            total, group, last = total + ((group + last) or 1) * scale, 0, 0
        else:
            group, last = group + (last or 1) * scale, 0
    if " and " in match[0] and not any(part[0].lower() in _SCALES for part in parts):  # "two and three"
        for part in parts:
            yield (
                Decimal(_VALUES.get(part[0].lower(), 0)),
                match.start() + part.start(),
                match.start() + part.end(),
            )
    else:
        yield Decimal(total + group + last), *match.span()


def dates(text: str) -> Spelt:
    for match in _DATE.finditer(text):
        parts = [int(each) for each in re.findall(r"\d+", match[0])]
        if match["named"] and (name := re.search(_MONTH, match[0], re.IGNORECASE)):
            month = [each[:3] for each in _MONTHS.split()].index(name[0][:3].casefold()) + 1
            orders = [(*parts[1:], month, parts[0])]
        elif match["han"] or parts[0] > 31:
            orders = [tuple(parts)]
        else:
            years = [parts[2]] if parts[2] > 99 else [1900 + parts[2], 2000 + parts[2]]
            orders = [(year, *pair) for year in years for pair in (parts[:2], parts[1::-1])]
        for order in dict.fromkeys(orders):
            with suppress(ValueError):
                yield date(*order) if len(order) == 3 else (order[0], order[1]), *match.span()


def times(text: str) -> Spelt:
    for match in _TIME.finditer(text):
        hour, half = int(match["hour"]), (match["half"] or "").lower()
        hour = hour % 12 + 12 * (half == "p") if half else hour
        with suppress(ValueError):
            yield time(hour, int(match["minute"] or 0), int(match["second"] or 0)), *match.span()
