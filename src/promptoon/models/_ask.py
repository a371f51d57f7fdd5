"""One typed call, for its value alone."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, overload

from promptoon.models._model import Model
from promptoon.models.backends import ModelError, member
from promptoon.prompts import Prompt

T = TypeVar("T")


@overload
def ask(prompt: Prompt, type_: type[T], /, *, lm: Any = None, **options: Any) -> T: ...
@overload
def ask(prompt: Prompt, type_: object, /, *, lm: Any = None, **options: Any) -> Any: ...
def ask(prompt: Prompt, type_: object, /, *, lm: Any = None, **options: Any) -> Any:
    """Send a prompt to a model, and get its reply as a validated `type_`.

    Args:
        type_: Any type that Pydantic can validate. `str` gives the reply as plain text.
        lm: A `Model`, a model's name, or a DSPy LM. The default is the one that DSPy is configured with.
        options: As in `Model.run`, but `retries` is 0 by default. A DSPy LM gets any other option.

    Raises:
        ReplyError: No attempt gave a reply that could be read.
        ModelError: The call itself failed. A DSPy LM raises its own errors instead.
    """
    with _asking(lm, options) as model:
        return model.run(prompt, type_, **options).value


@overload
async def ask_async(prompt: Prompt, type_: type[T], /, *, lm: Any = None, **options: Any) -> T: ...
@overload
async def ask_async(prompt: Prompt, type_: object, /, *, lm: Any = None, **options: Any) -> Any: ...
async def ask_async(prompt: Prompt, type_: object, /, *, lm: Any = None, **options: Any) -> Any:
    """`ask`, to be awaited."""
    with _asking(lm, options) as model:
        return (await model.run_async(prompt, type_, **options)).value


@contextmanager
def _asking(lm: Any, options: dict[str, Any]) -> Iterator[Model]:
    lm = member(sys.modules.get("dspy"), "settings", "lm") if lm is None else lm
    if lm is None:
        raise ValueError("no model to ask: pass lm=, or call dspy.configure(lm=...)")
    model = lm if isinstance(lm, Model) else Model(lm)
    options.setdefault("retries", model._defaults.get("retries", 0))
    try:
        yield model
    except ModelError as error:
        if isinstance(lm, Model | str) or error._original is None:
            raise
        raise error._original from error._original.__cause__
