"""A run's examples, and what they show: which fields are copied, and which stay the same for a sender."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Final

from promptoon.evidence import TextIndex, letters
from promptoon.extraction.examples._edges import Edges
from promptoon.extraction.examples._example import Example
from promptoon.extraction.examples._likeness import LikenessIndex
from promptoon.extraction.examples._placer import Placer, Placing
from promptoon.results import text_digest
from promptoon.shapes import Path, column_of, format_path, is_choice, is_kind, shapes_at, value_at, values_in

_SAMPLE: Final = 200
"""How many examples the fields' habits are learnt from."""
_LEAST_CASES: Final = 2
_COPIED: Final = 0.9
_STEADY: Final = 0.75
_VOTERS: Final = 5
_REACH: Final = 8
_WORD: Final = re.compile(r"[^\W\d_]+|\d+")


class Pool:
    def __init__(self, examples: Iterable[Example] = ()) -> None:
        self.examples = list({each.text: each for each in examples}.values())
        self._index = LikenessIndex(each.text for each in self.examples)
        self._sample = self.examples[:: -(len(self.examples) // _SAMPLE + 1)]

    @cached_property
    def digest(self) -> str:
        return text_digest(repr(sorted(text_digest(repr((each.text, each.data))) for each in self.examples)))

    def like(self, text: str) -> list[Example]:
        """The few that are most like a text, which as a rule are from its sender. Often there are none."""
        return [self.examples[index] for index in self._index.like(text)[:_VOTERS]] if self.examples else []

    def shown_with(self, text: str) -> list[tuple[str, Any]]:
        """The most like example, and one more if it fills a field that the first leaves empty."""
        like = self.like(text)
        others = [each for each in like[1:] if _filled(each) - _filled(like[0])]
        return [each.excerpt for each in others[:1] + like[:1]]

    def not_copied(self, index: TextIndex, data: Any) -> list[Path]:
        """Outside lists, the values that aren't in the text, though their field's values always are."""
        return [
            path
            for path, value in values_in(data, into_lists=False)
            if path in self._copied and not index.holds(value) and not index.like(value, 0)
        ]

    def known_values(self, text: str, data: Any) -> Iterator[tuple[Path, str]]:
        """A sender's steady values that the model missed.

        One is taken only where this text holds it beside the same word as the example does, and the model's
        value is nothing new: it has no word that this text has and the example lacks.
        """
        like = self.like(text) if self._steady else []
        words = _words(text) if like else []
        for path in self._steady:
            said = value_at(data, path)
            held = [each for each in like if _stands_alike(each, path, words)]
            if not held or any(_is_same(said, value_at(each.data, path)) for each in held):
                continue
            chosen = set(_words(str(said or ""))) & set(words)
            if known := next((each for each in held if chosen <= set(_words(each.text))), None):
                yield path, value_at(known.data, path)

    def placings(self, index: TextIndex, data: Any) -> dict[Path, Placing]:
        """How well each value stands where the examples have theirs. A sender's steady value has no rival."""
        like = self.like(index.text)
        found = self._placer.placings(index, data, bool(like))
        for path in [path for path in found if found[path].rival is not None and path in self._steady]:
            said = value_at(data, path)
            is_theirs = any(_is_same(said, value_at(each.data, path)) for each in like)
            if is_theirs and (index.holds(said) or index.like(said, 0)):
                del found[path]
        return found

    @cached_property
    def edges(self) -> Edges:
        return Edges(self._sample)

    @cached_property
    def _placer(self) -> Placer:
        order = {each: at for at, each in enumerate(self._sample)}
        return Placer(
            [
                (each, any(order.get(self.examples[other], at) < at for other in self._index.like(each.text)))
                for at, each in enumerate(self._sample)
            ]
        )

    @cached_property
    def _copied(self) -> list[Path]:
        return _habits(
            (
                (path, each.spans.get(format_path(path)) is not None)
                for each in self._sample
                for path, value in values_in(each.data, into_lists=False)
                if isinstance(value, str | int | float) and not is_choice(each.shape, path)
            ),
            _COPIED,
        )

    @cached_property
    def _steady(self) -> list[Path]:
        """Only text: two equal amounts or dates are chance."""
        pairs = [
            (each, other)
            for each in self._sample
            for other in [other for other in self.like(each.text) if other is not each][:1]
        ]
        return _habits(
            (
                (path, _is_same(value, value_at(other.data, path)))
                for each, other in pairs
                for path, value in values_in(each.data, into_lists=False)
                if any(is_kind(shape, "text") for shape in shapes_at(each.shape, path))
            ),
            _STEADY,
        )


def _habits(cases: Iterable[tuple[Path, bool]], share: float) -> list[Path]:
    counts = Counter(cases)
    return [
        path
        for (path, holds), count in counts.items()
        if holds and count >= max(_LEAST_CASES, share * (count + counts[path, False]))
    ]


def _filled(example: Example) -> set[Sequence[str]]:
    return {column_of(path) for path, _ in values_in(example.data)}


def _is_same(one: object, other: object) -> bool:
    return isinstance(one, str) and isinstance(other, str) and letters(one) == letters(other)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _stands_alike(example: Example, path: Path, words: list[str]) -> bool:
    value = value_at(example.data, path)
    if not isinstance(value, str):
        return False
    return bool({*_neighbours(value, _words(example.text))} & {*_neighbours(value, words)})


def _neighbours(value: str, words: list[str]) -> Iterator[tuple[str, str]]:
    """The words on both sides of each place that has the value. Punctuation varies in scans."""
    wanted = _words(value)
    for start in range(len(words)) if wanted else ():
        if words[start] == wanted[0] and words[start : (end := start + len(wanted))] == wanted:
            yield "before", next(filter(str.isalpha, words[max(0, start - _REACH) : start][::-1]), "")
            yield "after", next(filter(str.isalpha, words[end : end + _REACH]), "")
