"""Undoes what a grammar or a schema makes of a date that the model meant to copy.

Held to YYYY-MM-DD, a small model that starts on `27/04/18` ends with `2704-01-18`, which is a valid date.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, Final

from promptoon.evidence import TextIndex
from promptoon.replies import ReplyError
from promptoon.shapes import Shape, holds_text, shapes_at, values_in

ODD_DATE: Final = re.compile(r"(?<![\w-])(?!1[89]|2[01])(\d{4})-\d\d-\d\d(?![\d-])")
"""A year from 1800 to 2199 may have been worked out, as a birth's or a lease's is."""
_NEAR: Final = 50


def with_dates_mended(
    reply: str, data: Any, shape: Shape, sources: Sequence[TextIndex], *, may_change: bool
) -> str:
    """`data` is what the reply says. Raises ReplyError where it isn't certain which date was meant."""
    typed = (value for path, value in values_in(data) if not any(map(holds_text, shapes_at(shape, path))))
    given = {str(value)[:10] for value in typed}
    printed = _by_first_digits(sources)
    years = {day.year for days in printed.values() for day in days}

    def mended(match: re.Match[str]) -> str:
        year, meant = int(match[1]), list(printed.get(match[1], ()))
        is_real = not years.isdisjoint(range(year - _NEAR, year + _NEAR)) or any(
            each.holds(year) for each in sources
        )
        if is_real or match[0] not in given or not meant:
            return match[0]
        if may_change and len(meant) == 1:
            return str(meant[0])
        choices = " or ".join(map(str, meant[:4]))
        raise ReplyError(
            f"{match[0]} is no date of the text; write the year first, as in {choices}", reply=reply
        )

    return ODD_DATE.sub(mended, reply)


def _by_first_digits(sources: Sequence[TextIndex]) -> dict[str, dict[date, None]]:
    """The readings of each printed date, under its first four digits, with and without leading zeros."""
    found = defaultdict[str, dict[date, None]](dict)
    for source in sources:
        for token in source.scan.tokens[date]:
            numbers = re.findall(r"\d+", source.text[token.start : token.end])
            for width in 1, 2:
                digits = "".join(each.zfill(width) for each in numbers)[:4]
                found[digits] |= dict.fromkeys(each for each in token.readings if isinstance(each, date))
    return found
