"""Undoes what a grammar or a schema makes of a date that the model meant to copy.

Held to YYYY-MM-DD, a small model that starts on `27/04/18` ends with `2704-01-18`, which is a valid date.
"""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Final

from promptoon.evidence import TextIndex
from promptoon.replies import ReplyError

_ODD_DATE: Final = re.compile(r"(?<![\w-])(?!20)(\d{4})-\d\d-\d\d(?![\d-])")
_FAR: Final = 50
"""In years. A date this near to one in the text may have been worked out from it."""


def with_dates_mended(reply: str, sources: Callable[[], Sequence[TextIndex]], *, may_change: bool) -> str:
    """Raises ReplyError where it isn't certain which date was meant."""
    return _ODD_DATE.sub(partial(_mended, sources, may_change), reply)


def _mended(sources: Callable[[], Sequence[TextIndex]], may_change: bool, match: re.Match[str]) -> str:
    year, meant = match[1], dict[object, None]()
    for source in sources():
        if source.holds(int(year)) or match[0] in source.text:
            return match[0]
        for token in source.scan.tokens[date]:
            if any(isinstance(day, date) and abs(day.year - int(year)) < _FAR for day in token.readings):
                return match[0]
            numbers = re.findall(r"\d+", source.text[token.start : token.end])
            if any("".join(each.zfill(width) for each in numbers).startswith(year) for width in (1, 2)):
                meant |= dict.fromkeys(token.readings)
    if not meant or (may_change and len(meant) == 1):
        return str(next(iter(meant), match[0]))
    choices = " or ".join(map(str, list(meant)[:4]))
    cause = f"{match[0]} is no date of the text; write the year first, as in {choices}"
    raise ReplyError(cause, reply=match.string)
