"""Learns from the examples where each field's value stands, and so checks a model's values for no tokens.

A field is checked only once its ranker has proved right on examples that it hadn't yet learnt from. That
proof is kept apart for known senders and new ones, since a pool from one sender says nothing about the next.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import accumulate
from typing import Any, Final, NamedTuple

from promptoon.evidence import TextIndex, letters, typed
from promptoon.extraction.examples._candidates import Page, Place, words_in
from promptoon.extraction.examples._example import Example
from promptoon.extraction.examples._ranker import Candidates, Ranker
from promptoon.shapes import Path, Scalar, Shape, format_path, is_kind, shapes_at, value_at, values_in

_LONGEST: Final = 12_000
"""In characters. A longer text is mostly prose, where lines tell little."""
_MOST_READ: Final = 150_000
_PASSES: Final = 3
_SURE: Final = 0.7
_LEAST_PROOFS: Final = 10
_PRECISION: Final = 0.85
_ODDS: Final = 100
"""How many times likelier than the model's value another must be, to take its place.

On the tuning receipts, 20 mended a few more values than this does, and spoilt some.
"""
_KINDS: Final[dict[str, type]] = {"text": str, "date": date} | dict.fromkeys(
    ["integer", "number", "decimal"], Decimal
)
_BREAK: Final = re.compile(r"(,?)(?<![^\S\n])[^\S\n]*\n\s*")


class Placing(NamedTuple):
    chance: float
    """That the value is the one that stands in its field's place."""
    rival: Any = None
    """What stands there, if that is surely another value."""
    rival_chance: float = 0.0
    can_yield: bool = False
    """Whether the examples know enough of the value and its place to rule it out."""
    has_overruled: bool = False
    """Whether it was put in place of the model's value, which is now the rival."""

    def swapped(self, said: object) -> "Placing":
        return Placing(self.rival_chance, said, self.chance, has_overruled=True)


@dataclass
class _Field:
    kind: str
    ranker: Ranker = field(default_factory=Ranker)
    proofs: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    """Its sure answers, by whether the sender was known and whether they were right."""
    joints: Counter[str | None] = field(default_factory=Counter)
    """What the examples write for a line break. None counts those that change the text's letters."""

    def is_proved(self, is_known: bool) -> bool:
        right = self.proofs[is_known, True]
        return right >= max(_LEAST_PROOFS, _PRECISION * (right + self.proofs[is_known, False]))

    @property
    def is_copied(self) -> bool:
        return 4 * self.joints[None] <= self.joints.total()

    def key(self, value: object) -> Hashable:
        return (letters(value) or None) if self.kind == "text" and value is not None else typed(value)

    def right_key(self, candidates: Candidates, value: object, passage: str) -> Hashable:
        """An example's value may differ a little from its passage."""
        if passage:
            self.joints[_joint(str(value), passage)] += 1
        return next(
            (key for key in map(self.key, (value, passage)) if key is not None and key in candidates.keys),
            None,
        )

    def prove_and_learn(self, candidates: Candidates, right: Hashable, is_known: bool) -> None:
        by_key = _by_key(candidates, chances := self.ranker.chances(candidates))
        best = max(by_key, key=by_key.__getitem__)
        self.proofs[is_known, best == right] += best is not None and by_key[best] >= _SURE
        self.ranker.learn(candidates, chances, right)

    def value(self, key: Any, passage: str) -> object:
        """As the examples would write it. None if it isn't of this kind."""
        if self.kind == "integer":
            return int(key) if key == int(key) else None
        if self.kind != "text":
            return float(key) if self.kind == "number" else key
        joint = max([" ", ", ", "\n"], key=self.joints.__getitem__)
        joined = _BREAK.sub(lambda gap: joint if joint == ", " else gap[1] + joint, passage)
        return re.sub(r"[ \t]+", " ", joined).strip(" ,;")


class Placer:
    def __init__(self, examples: Sequence[tuple[Example, bool]]) -> None:
        """Each example comes with whether an earlier one is from its sender."""
        short = [pair for pair in examples if len(pair[0].text) <= _LONGEST]
        totals = accumulate(len(each.text) for each, _ in short)
        read = [pair for pair, total in zip(short, totals, strict=True) if total <= _MOST_READ]
        self._fields: dict[Path, _Field] = {}
        self._words = {word for each, _ in read for word in words_in(each.text)}
        lessons = defaultdict[Path, list[tuple[Candidates, Hashable]]](list)
        paths = Counter(path for each, _ in read for path, _ in values_in(each.data, into_lists=False))
        for path in (path for path, count in paths.items() if count > _LEAST_PROOFS):
            if kind := _kind_at(read[0][0].shape, path):
                self._fields[path] = _Field(kind)
        for example, is_known in read if self._fields else ():
            page = Page(TextIndex(example.text))
            for path, known in self._fields.items():
                candidates = page.candidates(_KINDS[known.kind])
                passage = _passage(example, path) if known.kind == "text" else ""
                right = known.right_key(candidates, value_at(example.data, path), passage)
                known.prove_and_learn(candidates, right, is_known)
                lessons[path].append((candidates, right))
        for path, known in self._fields.items():
            is_of_use = known.is_proved(True) or known.is_proved(False)
            for candidates, right in lessons[path] * (_PASSES - 1) if is_of_use else ():
                known.ranker.learn(candidates, known.ranker.chances(candidates), right)

    def placings(self, index: TextIndex, data: Any, is_known: bool) -> dict[Path, Placing]:
        """For each field that is proved for such a sender."""
        fields = {path: each for path, each in self._fields.items() if each.is_proved(is_known)}
        if not fields or len(index.text) > _LONGEST:
            return {}
        page = Page(index)
        return {
            path: self._placing(page, each, value_at(data, path))
            for path, each in fields.items()
            if not path or value_at(data, path[:-1]) is not None  # A record that is null stays so.
        }

    def _placing(self, page: Page, known: _Field, said: object) -> Placing:
        candidates = page.candidates(_KINDS[known.kind])
        by_key = _by_key(candidates, chances := known.ranker.chances(candidates))
        own = by_key.get(known.key(said), by_key[None])
        best = max(by_key, key=by_key.__getitem__)
        if best is None or by_key[best] < max(_SURE, _ODDS * own):
            return Placing(own)
        places = zip(chances, candidates.keys, candidates.places, strict=True)
        _, place = max((chance, place) for chance, each, place in places if each == best)
        if (rival := known.value(best, page.text[slice(*place)])) is None:
            return Placing(own)
        is_open = said is not None and (
            self._is_new(page, said, place) or self._is_mended(said, rival) or _has_same_digits(said, rival)
        )
        return Placing(own, rival, by_key[best], known.is_copied and not is_open)

    def _is_new(self, page: Page, said: object, best: Place) -> bool:
        """Whether the model took it from elsewhere, beside words that no example has: "Less credit", say."""
        places = page.index.places(said)
        is_elsewhere = all(end <= best[0] or best[1] <= start for start, end in places)
        return is_elsewhere and not all(self._words.issuperset(page.words_round(*each)) for each in places)

    def _is_mended(self, said: object, rival: object) -> bool:
        """Whether the model wrote known words for unknown ones, as it does for a scan's slips."""
        ours, theirs = set(words_in(str(said))), set(words_in(str(rival)))
        added, dropped = ours - theirs, theirs - ours
        return (
            0 < len(added) == len(dropped) < len(theirs)
            and added <= self._words
            and not dropped & self._words
        )


def _has_same_digits(said: object, rival: object) -> bool:
    """As a credit has, or an amount in thousands."""
    numbers = [each for each in map(typed, (said, rival)) if isinstance(each, Decimal)]
    return (
        len(numbers) == 2
        and len({"".join(map(str, each.as_tuple().digits)).rstrip("0") for each in numbers}) == 1
    )


def _kind_at(shape: Shape, path: Path) -> str:
    """Empty unless the field takes one kind of value, which a text can spell."""
    shapes = [each for each in shapes_at(shape, path) if not is_kind(each, "null")]
    match shapes:
        case [Scalar(kind=kind)] if kind in _KINDS:
            return kind
    return ""


def _passage(example: Example, path: Path) -> str:
    span = example.spans.get(format_path(path))
    return example.text[span.start : span.end] if span else ""


def _joint(value: str, passage: str) -> str | None:
    if letters(value) == letters(passage) and re.sub(r"\W", "", value) != re.sub(r"\W", "", passage):
        return None
    if "\n" not in passage:
        return ""
    return "\n" if "\n" in value else ", " if value.count(",") > passage.count(",") else " "


def _by_key(candidates: Candidates, chances: Sequence[float]) -> dict[Hashable, float]:
    totals = defaultdict[Hashable, float](float)
    for key, chance in zip(candidates.keys, chances, strict=True):
        totals[key] += chance
    return totals
