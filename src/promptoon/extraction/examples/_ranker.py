"""A conditional logit: it gives each of a text's candidates a chance, and learns from the right ones."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import exp, sqrt
from typing import Final, NamedTuple

_RATE: Final = 0.3
_DAMPING: Final = 0.1
_NEGLIGIBLE: Final = 0.003


class Candidates(NamedTuple):
    """Neighbours share most of their features, so features come in groups, each of which is scored once."""

    groups: Sequence[Sequence[str]]
    members: Sequence[Sequence[int]]
    """The groups of each candidate."""
    keys: Sequence[Hashable]
    """What each candidate says. Several may say the same."""
    places: Sequence[tuple[int, int]]


class Ranker:
    def __init__(self) -> None:
        self._weights: dict[str, float] = {}
        self._squares = defaultdict[str, float](float)

    def chances(self, candidates: Candidates) -> list[float]:
        weight = self._weights.get
        by_group = [sum(filter(None, map(weight, group))) for group in candidates.groups].__getitem__
        scores = [sum(map(by_group, members)) for members in candidates.members]
        top = max(scores)
        odds = [exp(max(score - top, -50)) for score in scores]
        total = sum(odds)
        return [each / total for each in odds]

    def learn(self, candidates: Candidates, chances: Sequence[float], right: Hashable) -> None:
        """One step of AdaGrad. Which of the right value's places is the telling one is left open."""
        found = sum(chance for chance, key in zip(chances, candidates.keys, strict=True) if key == right)
        slopes = defaultdict[str, float](float)
        for chance, key, members in zip(chances, candidates.keys, candidates.members, strict=True):
            if abs(slope := (chance / found if key == right else 0) - chance) > _NEGLIGIBLE:
                for group in members:
                    for feature in candidates.groups[group]:
                        slopes[feature] += slope
        for feature, slope in slopes.items():
            self._squares[feature] += slope * slope
            step = _RATE * slope / sqrt(_DAMPING + self._squares[feature])
            self._weights[feature] = self._weights.get(feature, 0) + step
