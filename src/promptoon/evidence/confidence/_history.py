"""What examples and reviewed results say for and against each value."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from math import log2
from typing import Any, Final, Protocol

from rapidfuzz import fuzz, process

from promptoon.evidence._examining import as_declared
from promptoon.evidence._index import TextIndex, spelling, typed
from promptoon.evidence.confidence._signals import Finding, Findings, shown
from promptoon.evidence.confidence._text import is_empty, letters
from promptoon.shapes import Path, Shape, column_of, is_list, value_at, values_in

_ENOUGH: Final = 5
"""With fewer examples of a field, that something is new says nothing."""
_READ_EXAMPLES: Final = 200
_READ_CHARACTERS: Final = 500_000
_COMPARED: Final = 2000
_PLACES: Final = 8
_WORD: Final = re.compile(r"[^\W\d_]{2,}")


class Known(Protocol):
    """A text with its right value."""

    @property
    def text(self) -> str: ...
    @property
    def data(self) -> Any: ...


@dataclass
class _Field:
    """One field's right values."""

    values: dict[Hashable, object] = field(default_factory=dict)
    forms: Counter[Hashable] = field(default_factory=Counter)
    empty: int = 0
    settings: Counter[str] = field(default_factory=Counter)
    in_text: Counter[bool] = field(default_factory=Counter)

    @cached_property
    def texts(self) -> list[str]:
        return [each for each in self.values if isinstance(each, str) and len(each) >= 8][-_COMPARED:]


class History:
    def __init__(self, examples: Sequence[Known], shape: Shape | None) -> None:
        self._examples, self._shape = examples, shape

    @cached_property
    def _fields(self) -> dict[tuple[str, ...], _Field]:
        """The values of all examples, and the texts of the last ones."""
        fields = defaultdict[tuple[str, ...], _Field](_Field)
        for example in self._examples:
            for path, value in values_in(example.data, nulls=True):
                known, value = fields[column_of(path)], as_declared(value, self._shape, path)
                if is_empty(value):
                    known.empty += 1
                else:
                    known.values[_key(value)] = value
                    known.forms[_form(value)] += 1
        last = self._examples[::-1][:_READ_EXAMPLES]
        for example, read in zip(last, accumulate(len(each.text) for each in last), strict=True):
            index = TextIndex(example.text)
            for path, value in values_in(example.data) if read <= _READ_CHARACTERS else ():
                known, value = fields[column_of(path)], as_declared(value, self._shape, path)
                known.settings.update(settings := _settings(index, value))
                known.in_text[bool(settings)] += 1
        return dict(fields)

    def weigh(self, findings: Findings, index: TextIndex, like: Sequence[Known]) -> None:
        """`like` are the examples that are most like this text, as a rule those from its sender."""
        theirs = [(each, TextIndex(each.text)) for each in like]
        for path, finding in findings.items():
            if (known := self._fields.get(column_of(path))) and not is_list(finding.value):
                _weigh_by_field(finding, known, index)
            if like and not ("in_row" in finding.signals or is_list(finding.value)):
                self._weigh_by_sender(path, finding, index, theirs)

    def _weigh_by_sender(
        self, path: Path, finding: Finding, index: TextIndex, like: list[tuple[Known, TextIndex]]
    ) -> None:
        before = [(as_declared(value_at(each.data, path), self._shape, path), text) for each, text in like]
        value, name = finding.value, " ".join("".join(column_of(path)[-1:]).split("_")) or "value"
        if isinstance(value, str | None) and any(_key(each) == _key(value) for each, _ in before):
            finding.note("sender_same", "absent" not in finding.signals)
            return
        for each, text in before:
            # The earlier value is in this text too, set as it was there, and the model passed it over.
            if isinstance(each, str) and (ours := _settings(index, each)):
                is_rival = is_empty(value) or not finding.span or bool(_settings(text, value))
                if ours & _settings(text, each) and (is_rival or _is_near(letters(each), letters(value))):
                    finding.note("sender_differs", reason=f"this sender's {name} was {shown(each)} before")
                    return
        labels = {label for each, text in before for label in _labels(text, each)}
        if labels and (ours := _labels(index, value)):
            finding.note("sender_label" if ours & labels else "sender_label_differs")


def _weigh_by_field(finding: Finding, known: _Field, index: TextIndex) -> None:
    value, filled = finding.value, known.forms.total()
    is_known, empty = filled + known.empty >= _ENOUGH, (known.empty + 1) / (filled + known.empty + 2)
    if is_empty(value):
        finding.note("seldom_empty", is_known * max(0, 1 - 4 * empty))
        return
    finding.note("seldom_filled", is_known * max(0, 4 * empty - 3))
    if "absent" in finding.signals and known.in_text[False] >= max(2, known.in_text[True]):
        finding.signals["reworded"] = finding.signals.pop("absent")  # As a summary or a code is.
    if isinstance(key := _key(value), str):
        if key in known.values:
            finding.note("seen", "absent" not in finding.signals)
        elif len(key) >= 8 and "in_row" not in finding.signals:
            near = process.extractOne(key, known.texts, score_cutoff=75, scorer=fuzz.ratio)
            if near and _settings(index, other := known.values[near[0]]):
                finding.note("nearly_seen", reason=f"it is nearly {shown(other)}, which was right before")
    if filled >= _ENOUGH and not known.forms[_form(value)]:
        finding.note("form_new", 1 - len(known.forms) / filled)
    if known.in_text[True] >= _ENOUGH and "in_row" not in finding.signals and finding.span:
        settings = _settings(index, value)
        sides = [
            max((known.settings[each] for each in settings if each[0] == side), default=0) for side in "<>"
        ]
        finding.note("setting_seen", min(sides) > 0)
        finding.note("setting_new", sides.count(0) * (1 - _novelty(known.settings)))


def _novelty(counts: Counter[str]) -> float:
    """Good and Turing's chance that a right value's setting is one that no example has."""
    return sum(count == 1 for count in counts.values()) / max(1, counts.total())


def _key(value: object) -> Hashable:
    meaning = None if isinstance(value, str) else typed(value)
    return None if is_empty(value) else letters(value) if meaning is None else meaning


def _form(value: object) -> Hashable:
    """A code's pattern, a number's size, or a longer text's length and ends."""
    text = spelling(value)
    if not isinstance(value, str):
        return re.sub(r"\d", "9", text.partition(".")[0]) if typed(value) is not None else text
    pattern = re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", text.rstrip(".,")))
    if " " not in text:
        return pattern[:20]
    return round(log2(len(text))), pattern[:1], pattern[-1:], "9" in pattern, ":" in pattern


def _is_near(one: str, other: str) -> bool:
    return one in other or other in one or fuzz.ratio(one[:500], other[:500]) >= 80


def _places(index: TextIndex, value: object) -> list[tuple[int, int]]:
    if is_empty(value) or isinstance(value, bool) or is_list(value) or isinstance(value, dict):
        return []
    if places := index.places(value)[:_PLACES]:
        return places
    return [(span.start, span.end)] if (span := index.like(value, 0)) else []


def _settings(index: TextIndex, value: object) -> set[str]:
    """The word before and the word after each of a value's places."""
    found = set()
    for start, end in _places(index, value):
        before = _WORD.findall(index.text, max(0, start - 60), start)[-1:]
        after = _WORD.findall(index.text, end, end + 60)[:1]
        found |= {f"<{''.join(before).casefold()}", f">{''.join(after).casefold()}"}
    return found


def _labels(index: TextIndex, value: object) -> set[str]:
    """The words before each of a value's places, on its line."""
    lines = (index.text[max(0, start - 60) : start].rpartition("\n")[2] for start, _ in _places(index, value))
    return {" ".join(_WORD.findall(line.casefold())[-4:]) for line in lines} - {""}
