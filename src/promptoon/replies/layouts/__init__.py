"""What a model is asked to write, and examples of it."""

from promptoon.replies.layouts._examples import json_example, toon_example
from promptoon.replies.layouts._layout import Layout, header_fields, json_layout, toon_layout

__all__ = ["Layout", "header_fields", "json_example", "json_layout", "toon_example", "toon_layout"]
