"""Typed replies: one Shape for a type, and from it a layout, a grammar, a reader and a stream."""

from promptoon.replies._errors import ReplyError
from promptoon.replies._events import ReplyEvent
from promptoon.replies._format import ReplyFormat

__all__ = ["ReplyError", "ReplyEvent", "ReplyFormat"]
