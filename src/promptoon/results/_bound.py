"""A stored error bound, and the doubts that it gives.

Each document of the sample carries a copy, with a digest of its own value. So the bound moves with its file,
and ends if a value that it rests on changes. Stored doubts are never rewritten: the bound applies on reading.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Final

from promptoon.results._corrections import doubts_after
from promptoon.results._extraction import NOT_IN_TEXT
from promptoon.results._record import Json, StoredResult, digest
from promptoon.results._runs import other_source
from promptoon.shapes import format_path, values_in

_FIRM: Final = {"absent", "check", "differs", "overruled"}
"""The text lacks the value, a validator doubts it, or another reading or the model itself gave another."""
_BELOW: Final = "less sure than the error bound allows"
_STALE: Final = "a document of its sample has changed; run `promptoon score --max-error` again"


@dataclass(frozen=True)
class Bound:
    max_error: float
    threshold: float
    run: Mapping[str, str]
    """Only results with the same settings, examples and fit have confidences that mean the same."""
    most_values: int
    is_stale: bool = False

    def mark_for(self, result: StoredResult) -> Json:
        bound = {name: part for name, part in vars(self).items() if name != "is_stale"}
        return {"bound": bound, "value": digest(json.dumps(result.value))}

    def doubts(
        self,
        confidence: Mapping[str, float],
        doubts: Mapping[str, str],
        signals: Mapping[str, Collection[str]] | None = None,
    ) -> dict[str, str]:
        """The threshold decides, but takes no doubt away that is a fact and not an estimate."""
        firm = {path for path, names in (signals or {}).items() if not _FIRM.isdisjoint(names)}
        firm |= {path for path, why in doubts.items() if path not in confidence or why == NOT_IN_TEXT}
        kept = {path: why for path, why in doubts.items() if path in firm}
        low = (path for path, number in confidence.items() if number < self.threshold)
        return kept | {path: doubts.get(path, _BELOW) for path in low}

    def applied(self, result: StoredResult) -> StoredResult:
        """To show, and not to store. A result that it can't vouch for says so."""
        answer = result.review["answer"] if result.review else vars(result)
        if answer.get("error") is not None or other_source(result.run, self.run):
            return result
        confidence, doubts = confidence_in(answer["value"], result.confidence), answer["doubts"]
        if reason := self._exception(result.run, len(confidence)):
            doubts = {"": f"the error bound doesn't cover it: {reason}", **doubts}
        else:
            doubts = self.doubts(confidence, doubts, result.signals)
        edits = result.review["edits"] if result.review else []
        return replace(result, doubts=reduce(doubts_after, edits, doubts))

    def _exception(self, run: Mapping[str, str], values: int) -> str:
        if self.is_stale:
            return _STALE
        keys = (run.keys() | self.run.keys()) - {"model"}
        if changed := sorted(key for key in keys if run.get(key) != self.run.get(key)):
            return f"it differs from the sample in its {' and '.join(changed)}"
        return "it has more values than any document had then" if values > self.most_values else ""

    def __str__(self) -> str:
        if self.is_stale:
            return f"The error bound has ended: {_STALE}."
        return (
            f"With 90% certainty, at most {self.max_error * 100:g}% of the values with a confidence of "
            f"{self.threshold:g} or more are wrong."
        )


def confidence_in(answer: Any, stored: Mapping[str, float]) -> dict[str, float]:
    """A value that was given no confidence has the lowest."""
    return {format_path(path): 0.0 for path, _ in values_in(answer, nulls=True)} | dict(stored)
