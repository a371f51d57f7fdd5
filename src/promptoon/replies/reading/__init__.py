"""From a reply's text to its one value, or a refusal."""

from promptoon.replies.reading._binding import validated
from promptoon.replies.reading._envelope import Envelope
from promptoon.replies.reading._errors import ReplyError
from promptoon.replies.reading._finish import TokenLimitError, check_finish
from promptoon.replies.reading._nodes import Array, Node, Table, Text
from promptoon.replies.reading._outline import BLANKS, Outline, indentation
from promptoon.replies.reading._placeholders import Placeholders
from promptoon.replies.reading._reader import Reader, Reading
from promptoon.replies.reading._scalars import NOTHING
from promptoon.replies.reading._tokens import decode_escapes, parse_head, parse_json

__all__ = [
    "BLANKS",
    "NOTHING",
    "Array",
    "Envelope",
    "Node",
    "Outline",
    "Placeholders",
    "Reader",
    "Reading",
    "ReplyError",
    "Table",
    "Text",
    "TokenLimitError",
    "check_finish",
    "decode_escapes",
    "indentation",
    "parse_head",
    "parse_json",
    "validated",
]
