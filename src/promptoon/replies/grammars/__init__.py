"""Grammars and JSON Schemas for constrained decoding."""

from promptoon.replies.grammars._grammar import grammar, text_grammar
from promptoon.replies.grammars._notation import Syntax
from promptoon.replies.grammars._schema import Dialect, json_schema

__all__ = ["Dialect", "Syntax", "grammar", "json_schema", "text_grammar"]
