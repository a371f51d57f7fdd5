"""Every signal: what it is thought to be worth before any fitting, and how a doubt words it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import log
from typing import Final, NamedTuple

from promptoon.evidence._index import Span
from promptoon.shapes import Path

NOT_IN_TEXT: Final = "not in the text"
"""The doubt about a value that has no span."""

Signals = Mapping[str, float]
"""Those of one value that aren't zero."""


class _Signal(NamedTuple):
    prior: float
    """In log-odds of being right."""
    reason: str = ""
    is_decisive: bool = False
    """Whether it is a doubt however much else speaks for the value."""


_SIGNALS: Final = {
    "base": _Signal(2.0),
    # What kind of value it is.
    "null": _Signal(0.0),
    "list": _Signal(0.0),
    "number": _Signal(0.0),
    "date": _Signal(0.0),
    "words": _Signal(-0.2),
    "in_row": _Signal(0.0),
    # Checks and other readings. Of several decisive signals, the first gives the reason.
    "check": _Signal(-3.0),
    "differs": _Signal(-2.5, "another reading differs", True),
    "agrees": _Signal(1.5),
    # The reply.
    "token_odds": _Signal(0.4, "the model wasn't sure of it"),
    "others_unsure": _Signal(-1.0),
    "null_odds": _Signal(0.5, "the model nearly gave a value"),
    "tokens": _Signal(0.0),
    "retried": _Signal(-0.5, "the model's first reply was refused"),
    "prose": _Signal(-0.5, "the model wrote a remark beside its answer"),
    # The text.
    "absent": _Signal(-3.5, NOT_IN_TEXT, True),
    "reworded": _Signal(-0.5),
    "inexact": _Signal(-2.0, "the text words it differently"),
    "blurred": _Signal(-2.5, "it was hard to read in the picture"),
    "ambiguous": _Signal(-1.0, "its spelling has two readings"),
    "rivals": _Signal(-0.5, "the text has others like it"),
    "repeated": _Signal(0.5),
    "named": _Signal(0.7),
    "misnamed": _Signal(-1.5, "another value stands under this field's name"),
    "adds_up": _Signal(1.2),
    "sum_missed": _Signal(-1.0, "the text's numbers there add up, and these don't"),
    "percent": _Signal(-0.7, "the text has it as a percentage"),
    "cut": _Signal(-0.7, "it is only part of its line"),
    "runs_on": _Signal(-1.0, "it seems to go on in the text"),
    "aside": _Signal(-1.0, "it ends with something in brackets"),
    "overlaps": _Signal(-1.5, "another field has the same words"),
    "row_twice": _Signal(-2.0, "its row is given more often than the text has it"),
    "column_moved": _Signal(-1.0, "it stands in another column than in the other rows"),
    "place_shared": _Signal(-1.0, "the text has it once, and its row twice"),
    "off_row": _Signal(-1.0, "it isn't on the line of its row's other numbers"),
    "row_absent": _Signal(-0.7),  # No reason: the other value has the doubt, and loses it when corrected.
    "others_absent": _Signal(-1.5, "other values of this document aren't in the text"),
    "blank": _Signal(-1.0, "it is empty text"),
    "mentioned": _Signal(-1.0, "it is empty, but the text mentions it"),
    "rows_left": _Signal(-2.0, "the text may have more rows"),
    # Examples and reviewed results.
    "sender_differs": _Signal(-3.5, "this sender's was different before", True),
    "overruled": _Signal(-1.0, "the model said otherwise", True),
    "misplaced": _Signal(-1.0, "the examples point to another value", True),
    "place_odds": _Signal(0.5, "the examples have their values in other places"),
    "sender_same": _Signal(1.5),
    "sender_label": _Signal(1.0),
    "sender_label_differs": _Signal(-1.5, "this sender's stood elsewhere before"),
    "seen": _Signal(1.2),
    "nearly_seen": _Signal(-1.5, "it is nearly a value that was seen before"),
    "form_new": _Signal(-1.2, "no example has a value of this form"),
    "setting_seen": _Signal(0.7),
    "setting_new": _Signal(-0.7, "no example has its value in such a place"),
    "seldom_empty": _Signal(-2.0, "it is empty, which it seldom is in the examples"),
    "seldom_filled": _Signal(-1.0, "it is mostly empty in the examples"),
}
PRIORS: Final = {name: each.prior for name, each in _SIGNALS.items()}
_DECISIVE: Final = [name for name, each in _SIGNALS.items() if each.is_decisive]
_DOUBTFUL: Final = 0.6
_TELLING: Final = -0.5
"""The least that a signal must count against a value, to be given as a reason."""


@dataclass(slots=True)
class Finding:
    """What is known of one value, null or list."""

    value: object
    span: Span | None = None
    signals: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """For some of the signals, a wording with the particulars."""

    def note(self, name: str, strength: float = 1, reason: str = "") -> None:
        if strength := round(strength, 2):
            self.signals[name] = strength
            if reason:
                self.reasons[name] = reason


Findings = dict[Path, Finding]


def reason_for(finding: Finding, confidence: float, weights: Mapping[str, float]) -> str:
    """Why a value deserves a look. Empty if it doesn't, or if nothing but its kind speaks against it."""
    signals = finding.signals
    names = [name for name in _DECISIVE if name in signals]
    if not names and confidence < _DOUBTFUL and "check" not in signals:  # A check gives its own reason.
        against = {name: weights[name] * signals[name] for name in signals if _SIGNALS[name].reason}
        names = sorted((name for name in against if against[name] <= _TELLING), key=against.__getitem__)
    return finding.reasons.get(names[0], _SIGNALS[names[0]].reason) if names else ""


def token_odds(probability: float) -> float:
    """In log-odds, from those of a value that the model was fairly sure of."""
    return log((probability + 0.01) / (1.002 - probability)) - 1.5


def place_odds(chance: float) -> float:
    """In log-odds, within the limits to which a few examples can be sure."""
    return log((chance + 0.02) / (1.02 - chance))


def shown(value: object) -> str:
    """A value, as a reason names it."""
    text = " ".join(str(value).split())
    text = text if len(text) <= 120 else f"{text[:70]} ... {text[-45:]}"
    return "nothing" if value is None else f'"{text}"' if isinstance(value, str) else text
