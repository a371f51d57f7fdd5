"""From a reply's text to its one value, or a refusal."""

from promptoon.replies.reading._errors import BadRow, ReplyError
from promptoon.replies.reading._finish import TokenLimitError, check_finish
from promptoon.replies.reading._reader import Reader, Reading
from promptoon.replies.reading._talk import DELIBERATION, INTRODUCTION
from promptoon.replies.reading._terms import Terms
from promptoon.replies.reading._thinking import END, ENDS, LONGEST_MARK, may_open_thinking, split_thinking
from promptoon.replies.reading.meaning._binding import OMITTED
from promptoon.replies.reading.meaning._doubts import ABSENT, DRESS, NOTHING, needs_quotes
from promptoon.replies.reading.meaning._forms import item_record, json_header
from promptoon.replies.reading.meaning._plain import Rows
from promptoon.replies.reading.meaning._validation import validated
from promptoon.replies.reading.syntax._json import parse_json
from promptoon.replies.reading.syntax._nodes import (
    Array,
    Flat,
    Node,
    Row,
    Table,
    Text,
    Token,
    items_of,
    written,
)
from promptoon.replies.reading.syntax._slots import Names, Slot, find_field, letters
from promptoon.replies.reading.syntax._tokens import BLANKS, FENCE, decode_escapes, indentation, parse_head

__all__ = [
    "ABSENT",
    "BLANKS",
    "DELIBERATION",
    "DRESS",
    "END",
    "ENDS",
    "FENCE",
    "INTRODUCTION",
    "LONGEST_MARK",
    "NOTHING",
    "OMITTED",
    "Array",
    "BadRow",
    "Flat",
    "Names",
    "Node",
    "Reader",
    "Reading",
    "ReplyError",
    "Row",
    "Rows",
    "Slot",
    "Table",
    "Terms",
    "Text",
    "Token",
    "TokenLimitError",
    "check_finish",
    "decode_escapes",
    "find_field",
    "indentation",
    "item_record",
    "items_of",
    "json_header",
    "letters",
    "may_open_thinking",
    "needs_quotes",
    "parse_head",
    "parse_json",
    "split_thinking",
    "validated",
    "written",
]
