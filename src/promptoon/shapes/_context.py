"""What users' validators get as `info.context`. Shapes are shared between calls, so they can't hold it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Final

CONTEXT: Final[ContextVar[Any]] = ContextVar("promptoon_validation", default=None)


@contextmanager
def validation_context(context: Any) -> Iterator[None]:
    token = CONTEXT.set(context)
    try:
        yield
    finally:
        CONTEXT.reset(token)
