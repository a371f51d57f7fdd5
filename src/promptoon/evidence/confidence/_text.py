"""What a document's own text says for and against each value, null and list."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, time
from functools import cached_property
from itertools import pairwise
from math import log, log1p
from typing import Any, Final

from promptoon.evidence._examining import Examiner
from promptoon.evidence._index import Span, spelling, typed
from promptoon.evidence.confidence._rows import weigh_rows
from promptoon.evidence.confidence._signals import Finding, Findings, shown
from promptoon.evidence.confidence._sums import weigh_sums
from promptoon.shapes import Path, Shape, column_of, is_choice, is_list

_NAME_WORD: Final = re.compile(r"[A-Z]?[^\W\dA-Z_]{2,}|[A-Z]{3,}")
_WORD: Final = re.compile(r"[^\W_]{2,}")
_ASIDE: Final = re.compile(r"\S.*\([^()]{3,40}\)\W?\Z")
_CELL_GAP: Final = re.compile(r"[\t|:]|  ")
_RATE: Final = re.compile(r"rate|percent|pct|share|ratio", re.IGNORECASE)
_SHORT_LINE: Final = 70
"""A longer line is running text, where a value's ends tell nothing."""
_MOST: Final = 12
"""How many of a value's places are looked at."""


def findings_in(examiner: Examiner, data: Any, shape: Shape | None) -> Findings:
    findings = {path: Finding(examiner.values.get(path, value)) for path, value in _entries(data, ())}
    text = _Text(examiner)
    for path, finding in findings.items():
        finding.note("in_row", any(isinstance(step, int) for step in path))
        if path in examiner.values:
            finding.span = examiner.span(path)
        if is_empty(finding.value):
            finding.note("list" if is_list(finding.value) else "null")
            finding.note("blank", finding.value == "")
            finding.note("mentioned", text.mentions(path))
        elif is_list(finding.value):
            finding.note("list")
        elif not (isinstance(finding.value, bool) or is_choice(shape, path)):
            text.weigh(path, finding)
    _note_overlaps(findings)
    weigh_sums(findings, examiner)
    weigh_rows(findings, examiner)
    absent = sum("absent" in each.signals for each in findings.values())
    for each in findings.values():
        each.note("others_absent", (absent - ("absent" in each.signals)) / len(findings))
    return findings


def is_empty(value: object) -> bool:
    return value is None or value == "" or (is_list(value) and not value)


def letters(value: object) -> str:
    return "".join(filter(str.isalnum, spelling(value).casefold()))


def _entries(data: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(data, Mapping):
        for key, value in data.items():
            yield from _entries(value, (*path, str(getattr(key, "value", key))))
        return
    yield path, data
    for index, item in enumerate(data) if is_list(data) else ():
        yield from _entries(item, (*path, index))


def _name_of(path: Path) -> set[str]:
    return {word.casefold() for word in _NAME_WORD.findall("".join(column_of(path)[-1:]))}


class _Text:
    def __init__(self, examiner: Examiner) -> None:
        self._examiner, self._text = examiner, examiner.index.text
        self._line, self._label = examiner.alignment.line, examiner.alignment.label

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(self._text.casefold()))

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _labels(self) -> dict[type, set[str]]:
        """The words that stand before a number, and those before a date."""
        tokens = self._examiner.index.scan.tokens
        return {kind: {word for each in tokens[kind] for word in self._label(each.start)} for kind in tokens}

    def mentions(self, path: Path) -> bool:
        name = _name_of(path)
        return bool(name) and not any(isinstance(step, int) for step in path) and name <= self._words

    def weigh(self, path: Path, finding: Finding) -> None:
        value, evidence = finding.value, self._examiner.evidence(path)
        is_text = isinstance(value, str) or typed(value) is None
        if is_text:
            finding.note("words", log(max(1, min(len(spelling(value).split()), 30))))
        else:
            finding.note("date" if isinstance(value, date | time) else "number")
        if not (span := evidence.span):
            finding.note("absent", reason="not in its row of the text" if evidence.count else "")
            return
        passage = self._text[span.start : span.end]
        if span.match == "fuzzy" and letters(passage) not in ("", letters(value)):
            finding.note("inexact", reason=f"the text says {shown(passage)}")
        if evidence.ocr_score is not None:
            finding.note("blurred", min(2, 5 * (1 - evidence.ocr_score)))
        if evidence.is_ambiguous:
            finding.note("ambiguous", reason=f"{shown(passage)} can be read in two ways")
        if rivals := evidence.rivals:
            finding.note("rivals", log1p(len(rivals)), f"the text also has {', '.join(map(shown, rivals))}")
        if is_text:
            self._weigh_ends(finding, span)
        elif "in_row" not in finding.signals:
            finding.note(
                "percent", self._is_percent(value, span) and not _RATE.search(" ".join(_name_of(path)))
            )
            finding.note("repeated", log(min(max(evidence.count, 1), 4)))
            places, name = self._examiner.index.places(value)[:_MOST], _name_of(path)
            if any(name.intersection(self._label(start)) for start, _ in places):
                finding.note("named")
            else:
                finding.note("misnamed", bool(name) and name <= self._labels.get(type(typed(value)), set()))

    def _is_percent(self, value: object, span: Span) -> bool:
        """With an amount after it on its line, which may be what was meant."""
        number, rest = typed(value), self._text[span.end : span.end + _SHORT_LINE].partition("\n")[0]
        token = self._examiner.index.token_at(number, (span.start, span.end)) if number else None
        return bool(token and token.unit == "%" and number in token.readings and re.search(r"\d", rest))

    def _weigh_ends(self, finding: Finding, span: Span) -> None:
        finding.note("aside", bool(_ASIDE.search(spelling(finding.value)[-60:])))
        first, last = self._line(span.start), self._line(span.end - 1)
        if "in_row" in finding.signals or max(len(self._lines[first]), len(self._lines[last])) > _SHORT_LINE:
            return
        before = self._text[self._text.rfind("\n", 0, span.start) + 1 : span.start]
        after = self._text[span.end : span.end + _SHORT_LINE].partition("\n")[0]
        rest = f"{_CELL_GAP.split(before)[-1]} {_CELL_GAP.split(after)[0].partition('(')[0]}"
        is_worded = len(_NAME_WORD.findall(spelling(finding.value).title())) > 1  # As no IBAN is.
        finding.note("cut", is_worded and bool(_WORD.search(rest)))
        above = self._lines[first - 1] if first and not before.strip() else ""
        own = "" if _WORD.search(after) else self._lines[last]
        finding.note("runs_on", any(line.rstrip().endswith((",", "&")) for line in (above, own)))


def _note_overlaps(findings: Findings) -> None:
    """Two fields of text seldom share their words, as a name does that was taken into an address."""
    texts = [(each.span, path) for path, each in findings.items() if each.span and "words" in each.signals]
    for (one, path), (other, next_path) in pairwise(sorted(texts, key=lambda each: each[0].start)):
        if other.start < one.end and path[:-1] == next_path[:-1]:
            longer = path if one.end - one.start >= other.end - other.start else next_path
            for each in (path, next_path) if one == other else [longer]:
                findings[each].note("overlaps")
