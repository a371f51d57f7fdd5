"""How far to trust each value: the signals for and against it, and the model that weighs them."""

from promptoon.evidence.confidence._checks import doubt, noting_doubts, placed_doubts
from promptoon.evidence.confidence._history import History, Known
from promptoon.evidence.confidence._signals import (
    NOT_IN_TEXT,
    PRIORS,
    Finding,
    Signals,
    place_odds,
    reason_for,
    shown,
    token_odds,
)
from promptoon.evidence.confidence._text import findings_in, letters
from promptoon.evidence.confidence._weights import DEFAULT_WEIGHTS, Case, Weights, chance, fitted
