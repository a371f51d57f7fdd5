"""What a model is asked to write, and examples of it."""

from promptoon.replies.layouts._examples import example
from promptoon.replies.layouts._layout import Layout, header_fields, layout
from promptoon.replies.layouts._plan import Enforced, OutputFormat, Plan, can_be_filled

__all__ = [
    "Enforced",
    "Layout",
    "OutputFormat",
    "Plan",
    "can_be_filled",
    "example",
    "header_fields",
    "layout",
]
