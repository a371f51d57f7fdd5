"""Counts of tokens: a true one from tiktoken, and an estimate that needs no vocabulary."""

import re
from collections.abc import Callable
from typing import Final

VOCABULARY: Final = "o200k_base"

# Where tokenizers cut: words with one mark before them, digits by threes, runs of marks and of blanks.
_PIECE: Final = re.compile(r"(?:[^\w\n]|_)?[^\W\d_]+|\d{1,3}| ?(?:[^\s\w]|_)+\n*|\s*\n|\s+(?!\S)|\s")
# What a piece costs beyond its first token, on average. Only what differs between formats matters.
_EXTRAS: Final = (
    (re.compile(r"[\w ],(?!true|false|null)(?=[a-z])"), 0.6),
    (re.compile(r"[\w ],(?=[^\W\d_a-z])"), 0.8),
    (re.compile(r'["\[\]{},:]{5,}'), 0.5),
)
_WINDOWS: Final = 100
_WINDOW: Final = 2000


def estimate(text: str) -> float:
    """Good for comparing two formats of the same data. A long text is sampled at even steps."""
    if len(text) > 2 * _WINDOWS * _WINDOW:
        starts = (len(text) * number // _WINDOWS for number in range(_WINDOWS))
        sampled = sum(estimate(text[start : start + _WINDOW]) for start in starts)
        return sampled * len(text) / (_WINDOWS * _WINDOW)
    return len(_PIECE.findall(text)) + sum(len(pattern.findall(text)) * cost for pattern, cost in _EXTRAS)


def load_counter() -> Callable[[str], int]:
    """tiktoken's count. It downloads its vocabulary on first use."""
    try:
        import tiktoken
    except ImportError:
        raise ImportError(
            'counting tokens needs tiktoken. In a checkout of promptoon, run: pip install ".[tokens]"'
        ) from None
    try:
        encode = tiktoken.get_encoding(VOCABULARY).encode_ordinary
    except (OSError, ValueError) as error:  # The latter is for a download with the wrong hash.
        raise OSError(f"can't download the {VOCABULARY} vocabulary: {error}") from error
    return lambda text: len(encode(text))
