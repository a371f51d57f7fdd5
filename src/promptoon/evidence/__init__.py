"""Where a text holds each value, and how far to trust it, at no cost in tokens."""

from promptoon.evidence._examining import Evidence, Examiner, Within, examine, locate
from promptoon.evidence._index import Span, TextIndex, typed
from promptoon.evidence._scanning import read_as
from promptoon.evidence._words import words_of
from promptoon.evidence.confidence import (
    DEFAULT_WEIGHTS,
    NOT_IN_TEXT,
    PRIORS,
    Case,
    Finding,
    History,
    Known,
    Signals,
    Weights,
    chance,
    doubt,
    findings_in,
    fitted,
    letters,
    noting_doubts,
    place_odds,
    placed_doubts,
    reason_for,
    shown,
    token_odds,
)
