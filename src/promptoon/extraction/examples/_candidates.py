"""All that a field's value might be in one text, each with what stands round it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from math import log2
from typing import Final

from promptoon.evidence import TextIndex, letters
from promptoon.extraction.examples._ranker import Candidates

_PIECE: Final = re.compile(r"\([^()\n]{1,60}\)\S*|(?:[^\s:|(]|:(?=\S)|(?<=\S)\(| (?![\s:|(]))+")
"""A line, or a part of one that brackets, a colon or a gap set apart."""
_CODE: Final = re.compile(r"(?<![^\s:#])(?=[^\s:#]{0,60}[\d@])\w[^\s:#]{1,60}\w")
_WORD: Final = re.compile(r"[^\W\d_]{2,}")
_BREAK: Final = re.compile(r"\n\s*")
_MOST_PIECES: Final = 8
_LABEL_WORDS: Final = 5
_REACH: Final = 60

Place = tuple[int, int]
_Groups = list[Sequence[str]]
_Found = Iterator[tuple[Sequence[int], Hashable, Place]]


class Page:
    def __init__(self, index: TextIndex) -> None:
        self.text, self.index = index.text, index
        self._breaks = [match.start() for match in _BREAK.finditer(self.text)]
        self._lines = [line.strip() for line in _BREAK.split(self.text)]
        self._found: dict[type, Candidates] = {}

    def candidates(self, kind: type) -> Candidates:
        """For `Decimal` or `date`, by value, and for `str` by its letters. The first is "none of these"."""
        if kind not in self._found:
            groups: _Groups = [["none"]]
            found = self._passages(groups) if kind is str else self._tokens(groups, kind)
            self._found[kind] = Candidates(groups, *zip(((0,), None, (0, 0)), *found, strict=True))
        return self._found[kind]

    def words_round(self, start: int, end: int) -> list[str]:
        """Those on a place's line or, if it has none, on the line above."""
        beside = words_in(self._lead(start))[-_LABEL_WORDS:] + words_in(self._rest(end))
        return beside or words_in(self._above(bisect_left(self._breaks, start)))

    def _lead(self, start: int) -> str:
        return self.text[max(0, start - _REACH) : start].rpartition("\n")[2]

    def _rest(self, end: int) -> str:
        return self.text[end : end + _REACH].partition("\n")[0]

    def _above(self, line: int) -> str:
        return self._lines[line - 1][-_REACH:] if line else ""

    def _passages(self, groups: _Groups) -> _Found:
        """Each few pieces in a row, and each code."""
        pieces = [match.span() for match in _PIECE.finditer(self.text) if letters(match[0])]
        codes = sorted({match.span() for match in _CODE.finditer(self.text)}.difference(pieces))
        for run in [pieces, *([code] for code in codes)]:
            openings = range(len(groups), len(groups) + 3 * len(run), 3)
            groups += (group for start, end in run for group in self._piece(start, end))
            spelt = [letters(self.text[start:end]) for start, end in run]
            for first, opening in enumerate(openings):
                members, key = [opening], ""
                for last in range(first, min(first + _MOST_PIECES, len(run))):
                    members.append(openings[last] + 1)
                    key += spelt[last]
                    yield (*members, openings[last] + 2), key, (run[first][0], run[last][1])

    def _piece(self, start: int, end: int) -> _Groups:
        """What counts if a value opens with it, if it holds it, and if it closes with it."""
        words, form = words_in(self.text[start:end]), _form(self.text[start:end])
        return [
            [f"opens {words[:1]}", f"opens form {form}", f"opens with {form[:1]}", *self._before(start)],
            ["piece", f"has form {form}", *(f"has {word}" for word in words[:12])],
            [f"closes {words[-1:]}", f"closes form {form}", f"closes with {form[-1:]}", *self._after(end)],
        ]

    def _tokens(self, groups: _Groups, kind: type) -> _Found:
        tokens = [each for each in self.index.scan.tokens[kind] if each.readings]
        counts = Counter(reading for token in tokens for reading in token.readings)
        ranked = {each for each in counts if kind is not Decimal or "." in str(each)}  # No code or count.
        ranks = {value: rank for rank, value in enumerate(sorted(ranked, reverse=True)[:5])}
        for number, (start, end, readings, *_) in enumerate(tokens, 1):
            around = [f"form {_form(self.text[start:end])}", *self._before(start), *self._after(end)]
            later = [each.readings[0] for each in tokens[number : number + 4]]
            amounts = [each for each in later if isinstance(each, Decimal) and each]
            for choice, reading in enumerate(readings):
                is_difference = any(one - other == reading for one in amounts for other in amounts)
                own = [f"times {min(counts[reading], 4)}", f"rank {ranks.get(reading)}", f"reading {choice}"]
                groups.append([*own, *["zero"] * (not reading), *["difference"] * is_difference, *around])
                yield (len(groups) - 1,), reading, (start, end)

    def _before(self, start: int) -> list[str]:
        line, lead = bisect_left(self._breaks, start), self._lead(start)
        label, above = words_in(lead)[-_LABEL_WORDS:], self._above(line)
        words, form = words_in(above), _form(above)
        return [
            f"line {int(2 * log2(line + 1))}",
            *(f"label {label}", f"label form {_form(lead)[-3:]}", f"after {label[-1:]}"),
            *(f"under {words[:1]}", f"under form {form}", f"under end {form[-1:]}"),
            *([f"label has {word}" for word in label] or [f"under has {word}" for word in words]),
        ]

    def _after(self, end: int) -> list[str]:
        if letters(rest := self._rest(end)):
            return ["mid line", f"before {words_in(rest)[:1]}", f"before form {_form(rest)[:4]}"]
        line = bisect_left(self._breaks, end) + 1
        words = words_in(below := "".join(self._lines[line : line + 1])[:_REACH])
        return [f"over {words[:1]}", f"over form {_form(below)}", *(f"over has {word}" for word in words)]


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _form(text: str) -> str:
    """Such as `8-a` for `002043319-W`. A postal code's five digits and longer runs have their own marks."""
    worded = re.sub(r"[^\W\d_]+(?: [^\W\d_]+)*", "a", text.strip()[:_REACH])
    return re.sub(r"\d+", lambda run: "9999958"[min(len(run[0]), 6)], worded).replace(" ", "")[:8]
