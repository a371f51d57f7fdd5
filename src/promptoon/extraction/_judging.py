"""Places each of a document's values, says how far to trust it, and learns that from reviewed results."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Final, NamedTuple

from promptoon.documents import Document
from promptoon.evidence import (
    DEFAULT_WEIGHTS,
    Case,
    Examiner,
    Finding,
    History,
    Known,
    Signals,
    Span,
    Within,
    chance,
    findings_in,
    fitted,
    place_odds,
    reason_for,
    shown,
    token_odds,
)
from promptoon.extraction.examples import Placing
from promptoon.results import (
    Extraction,
    ResultFile,
    StoredResult,
    Summary,
    other_source,
    random_sample,
    spans_as_json,
    stored_bound,
)
from promptoon.scoring import score_document
from promptoon.shapes import Path, Shape, column_of, format_path, is_list, parse_path, value_at

ENOUGH_REVIEWED: Final = 20
_MOST_REVIEWED: Final = 300
_MOST_VALUES: Final = 20
"""How many values one document counts as, at most. They fail together."""
_FIRMNESS: Final = 2.0


class Judgement(NamedTuple):
    """Each part is by path, and is the part of an `Extraction` that has its name."""

    spans: dict[str, Span | None]
    confidence: dict[str, float]
    doubts: dict[str, str]
    signals: dict[str, Signals]


class Judge:
    """`examples` include the reviewed results. `fit` is from `fit_for`, or empty for the default weights."""

    def __init__(self, shape: Shape, examples: Sequence[Known] = (), fit: str = "") -> None:
        self._shape, self._history = shape, History(examples, shape)
        self._weights = DEFAULT_WEIGHTS | json.loads(fit or "{}")

    def judge(
        self,
        document: Document,
        data: Any,
        *,
        within: Within | None = None,
        probabilities: Mapping[str, float] | None = None,
        retried: bool = False,
        remarks: Sequence[str] = (),
        like: Sequence[Known] = (),
        placings: Mapping[Path, Placing] | None = None,
        others: Mapping[str, Any] | None = None,
        checks: Mapping[str, str] | None = None,
    ) -> Judgement:
        """`data` is the value as plain data.

        Args:
            like: The examples that are most like this document.
            others: The plain data of other readings, by a name such as "a second reading".
            checks: What the type's validators doubt, from `placed_doubts`.
        """
        examiner = Examiner(document, data, self._shape, within or {})
        findings = findings_in(examiner, data, self._shape)
        self._history.weigh(findings, examiner.index, like)
        for steps in findings.keys() & (placings := placings or {}):
            _note_placing(findings[steps], placings[steps])
        by_path = {format_path(path): each for path, each in findings.items()}
        for finding in findings.values():
            finding.note("retried", retried)
            finding.note("prose", bool(remarks))
        if probabilities and not retried:  # On a retry a model copies its first reply, and is sure of that.
            _note_probabilities(findings, probabilities)
        for name, other in (others or {}).items():
            self._compare(by_path, data, name, other)
        for path in _doubted(by_path, checks or {}):
            by_path[path].note("check")
        found = Judgement({format_path(path): findings[path].span for path in examiner.values}, {}, {}, {})
        for steps, (path, finding) in zip(findings, by_path.items(), strict=True):
            found.signals[path] = finding.signals
            found.confidence[path] = sure = round(chance(_in_field(steps, finding.signals), self._weights), 4)
            if reason := reason_for(finding, sure, self._weights):
                found.doubts[path] = reason
        found.doubts.update(checks or {})
        found.doubts.update({"": document.unread} if document.unread else {})
        return found

    def _compare(self, findings: Mapping[str, Finding], data: Any, name: str, other: Any) -> None:
        """Rows are paired as they are for a score, so that one more row doesn't put all in doubt."""
        score = score_document(Extraction(None, data), other, self._shape)
        theirs = {miss.path: miss.expected for miss in reversed(score.misses)}
        for path, is_same in score.verdicts.items():
            if (finding := findings.get(path)) and is_same:
                finding.note("agrees")
            elif finding and (is_list(finding.value) or path not in theirs):
                finding.note("differs", reason=f"{name} has more here")
            elif finding:
                both = f"{shown(finding.value)} here, but {shown(theirs[path])} from {name}"
                finding.note("differs", reason=both)


def _note_probabilities(findings: Mapping[Path, Finding], probabilities: Mapping[str, float]) -> None:
    records = defaultdict[Path, list[tuple[Finding, float]]](list)
    for path, finding in findings.items():
        if (probability := probabilities.get(format_path(path))) is not None:
            records[path[:-1]].append((finding, probability))
    for values in records.values():
        doubt = sum(1 - probability for _, probability in values)
        for finding, probability in values:
            finding.note("tokens")
            finding.note("token_odds", odds := token_odds(probability))
            finding.note("null_odds", odds * ("null" in finding.signals))
            finding.note("others_unsure", (doubt - (1 - probability)) / max(1, len(values) - 1))


def _note_placing(finding: Finding, placing: Placing) -> None:
    if placing.has_overruled:  # The place is why it was chosen, and so is no more evidence.
        finding.note(
            "overruled", reason=f"the model said {shown(placing.rival)}, but the examples point to this"
        )
        return
    finding.note("place_odds", place_odds(placing.chance))
    if placing.rival is not None:
        finding.note("misplaced", reason=f"the examples point to {shown(placing.rival)}")


def judged_again(
    stored: StoredResult, fresh: StoredResult, shape: Shape, checks: Mapping[str, str]
) -> StoredResult:
    """`fresh` is what today's validators make of a stored result. What they leave alone keeps its marks."""
    new = Judge(shape, fit=stored.run.get("fit", "")).judge(fresh.document, fresh.value, checks=checks)
    spans, doubts = spans_as_json(new.spans), dict(new.doubts)
    for path, signals in new.signals.items():
        was, steps = stored.signals.get(path), parse_path(path)
        if was is None or "check" in was or "check" in signals:
            continue
        if value_at(stored.value, steps) == value_at(fresh.value, steps):
            new.signals[path], new.confidence[path] = was, stored.confidence[path]
            doubts[path] = stored.doubts.get(path, "")
    if "" in stored.doubts.keys() - stored.signals and not any("check" in e for e in stored.signals.values()):
        doubts.setdefault("", stored.doubts[""])
    doubts = {path: reason for path, reason in doubts.items() if reason}
    return replace(fresh, spans=spans, confidence=new.confidence, doubts=doubts, signals=new.signals)


def has_same_checks(stored: StoredResult, checks: Mapping[str, str]) -> bool:
    before = {path for path, signals in stored.signals.items() if "check" in signals}
    return checks.items() <= stored.doubts.items() and before == set(_doubted(stored.signals, checks))


def fit_for(file: ResultFile[Summary], run: Mapping[str, str], shape: Shape) -> str:
    """The weights for a run, as its results record them. Empty until enough results are reviewed.

    An error bound keeps the weights that it was shown for, and its random sample is never fitted on.
    """
    if (bound := stored_bound(file.summaries.values())) and not other_source(bound.run, run):
        return bound.run.get("fit", "")
    sample = {file.summaries[key].text for key in random_sample(file.summaries).reviewed}
    by_text = {
        each.text: key
        for key, each in sorted(file.summaries.items(), key=lambda pair: pair[1].time, reverse=True)
        if each.is_reviewed and each.text not in sample and not other_source(each.run, run)
    }
    reviewed = (each for each in map(file.get, by_text.values()) if each and each.signals)
    return fit_on(islice(reviewed, _MOST_REVIEWED), shape)


def fit_on(reviewed: Iterable[StoredResult], shape: Shape) -> str:
    documents = [list(_cases(each, shape)) for each in reviewed]
    if len(documents) < ENOUGH_REVIEWED:
        return ""
    weights = fitted([case for each in documents for case in each], DEFAULT_WEIGHTS, _FIRMNESS)
    moved = {name: weight for name, weight in weights.items() if weight != DEFAULT_WEIGHTS.get(name, 0)}
    return json.dumps(moved, separators=(",", ":"), sort_keys=True)


def _cases(stored: StoredResult, shape: Shape) -> Iterator[Case]:
    """Of a long list, all that were wrong and some of the rest stand for the whole."""
    verdicts = score_document(stored.as_extraction(), stored.value, shape).verdicts
    paths = [path for path in verdicts if path in stored.signals]
    share = min(1, _MOST_VALUES / max(1, len(paths)))
    for is_right in True, False:
        some = [path for path in paths if verdicts[path] is is_right]
        taken = [some[at * len(some) // _MOST_VALUES] for at in range(_MOST_VALUES)] if some else []
        for path in (distinct := dict.fromkeys(taken)):
            signals = _in_field(parse_path(path), stored.signals[path])
            yield Case(signals, is_right, share * len(some) / len(distinct))


def _in_field(path: Path, signals: Signals) -> Signals:
    """Only a user's own results can say which of their fields go wrong."""
    return {**signals, f"field {format_path(column_of(path))}": 1}


def _doubted(paths: Mapping[str, object], checks: Mapping[str, str]) -> Iterator[str]:
    """A doubt about a whole record is about each of its values."""
    records = {parse_path(path) for path in checks if path not in paths}
    for path in paths if checks else ():
        steps = parse_path(path)
        if path in checks or any(steps[:end] in records for end in range(len(steps))):
            yield path
