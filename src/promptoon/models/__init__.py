"""Sends exchanges to models."""

from promptoon.models._ask import ask, ask_async
from promptoon.models._model import Model
from promptoon.models._options import NOT_SENT, Grammar, Options, check_grammar, check_options
from promptoon.models._routes import is_local
from promptoon.models.backends import (
    LOCAL_MODEL,
    LOCAL_PREFIX,
    SERVERS,
    Backend,
    LocalBackend,
    ModelError,
    Part,
    Request,
    Server,
    classify,
    finish_reason_of,
    member,
    merged,
)

__all__ = [
    "LOCAL_MODEL",
    "LOCAL_PREFIX",
    "NOT_SENT",
    "SERVERS",
    "Backend",
    "Grammar",
    "LocalBackend",
    "Model",
    "ModelError",
    "Options",
    "Part",
    "Request",
    "Server",
    "ask",
    "ask_async",
    "check_grammar",
    "check_options",
    "classify",
    "finish_reason_of",
    "is_local",
    "member",
    "merged",
]
