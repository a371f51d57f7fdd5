"""What a model was asked for, as far as it bears on reading its reply."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Terms:
    max_size: int
    is_text: bool = False
    """The reply is plain text, with no layout."""
    is_json: bool = False
    ignore_counts: bool = False
    allow_remarks: bool = True
    enforced: bool = False
    """A server held the reply to the layout, so what looks like talk or decoration is data."""
    rows: bool = False
    """The layout gives a record's values by position."""
    wrapper: str = ""
    """The key that the whole answer was asked for under."""
    placeholders: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """What models make their own placeholders from."""
