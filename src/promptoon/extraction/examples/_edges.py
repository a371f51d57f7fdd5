"""The words that stand beside a field's values, and that the examples leave out: the "State of" of Ohio."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Final

from promptoon.evidence import letters
from promptoon.extraction.examples._example import Example
from promptoon.shapes import Path, is_choice, values_in

_WORD: Final = re.compile(r"[^\W_]+")
_BEFORE: Final = re.compile(r"(?:[^\W_]+\.? )*\Z")
_AFTER: Final = re.compile(r"(?:,? [^\W_]+)*")
"""Only words that run on into the value. One beyond a colon or a gap is a label."""
_MOST_WORDS: Final = 4
_LEAST_VALUES: Final = 3
_SHARE: Final = 0.3
_PLACES: Final = 20
_REACH: Final = 60

_Side = tuple[Path, int]
"""A field, and 1 for its values' starts or -1 for their ends."""


class Edges:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._values = defaultdict[Path, set[str]](set)
        self._outermost = defaultdict[_Side, set[str]](set)
        self._beside = defaultdict[tuple[_Side, Sequence[str]], set[str]](set)
        """The distinct values that some words stand beside, so that one sender's name sets no rule."""
        for example in examples:
            text = example.text.casefold()
            for path, value in values_in(example.data, into_lists=False):
                if isinstance(value, str) and letters(value) and not is_choice(example.shape, path):
                    self._learn(path, value.casefold(), text)

    def trimmed(self, text: str, data: Any) -> Iterator[tuple[Path, str, bool]]:
        """The values outside lists that have such words, less them, and whether an example has the rest."""
        for path, value in values_in(data, into_lists=False):
            if isinstance(value, str) and path in self._values:
                words = list(_WORD.finditer(value))
                first = self._extra((path, 1), [each[0] for each in words])
                last = self._extra((path, -1), [each[0] for each in reversed(words[first:])])
                start, end = words[first - 1].end() if first else 0, words[-last].start() if last else None
                # In "Bank Bank of America", the label is not the value's first word.
                is_labelled = first and re.search(
                    f"{re.escape(value[:start])}\\W+{re.escape(value)}", text, re.IGNORECASE
                )
                if (first or last) and not is_labelled:
                    rest = value[start:end].lstrip(" .,:;").rstrip(" ,:;(")
                    yield path, rest, letters(rest) in self._values[path]

    def _learn(self, path: Path, value: str, text: str) -> None:
        self._values[path].add(letters(value))
        for step in 1, -1:
            self._outermost[path, step].add(_WORD.findall(value)[::step][0])
        for start, end in islice(_places(value, text), _PLACES):
            before = _words(_BEFORE.search(text, max(0, start - _REACH), start))
            after = _words(_AFTER.match(text, end, end + _REACH))
            for step, words in (1, before), (-1, after[::-1]):
                for count in range(1, _MOST_WORDS + 1):
                    self._beside[(path, step), tuple(words[-count:])].add(letters(value))

    def _extra(self, side: _Side, words: list[str]) -> int:
        """How many of a value's words, given from this side inwards, the examples would leave out."""
        words = [each.casefold() for each in words[: _MOST_WORDS + 1]]
        if not words or words[0] in self._outermost[side]:
            return 0
        least = max(_LEAST_VALUES, _SHARE * len(self._values[side[0]]))
        counts = [
            n for n in range(1, len(words)) if len(self._beside.get((side, tuple(words[:n])), ())) >= least
        ]
        # "The" or "of" alone may well be part of a name.
        return max(
            (n for n in counts if any(len(each) > 3 and each.isalpha() for each in words[:n])), default=0
        )


def _words(match: re.Match[str] | None) -> list[str]:
    return _WORD.findall(match[0]) if match else []


def _places(value: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(value, end)) >= 0:
        end = start + len(value)
        if not (text[max(0, start - 1) : start].isalnum() or text[end : end + 1].isalnum()):
            yield start, end
