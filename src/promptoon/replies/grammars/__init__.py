"""Grammars for constrained decoding."""

from promptoon.replies.grammars._grammar import grammar, text_grammar
from promptoon.replies.grammars._notation import Syntax

__all__ = ["Syntax", "grammar", "text_grammar"]
