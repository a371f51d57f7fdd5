"""One typed call, with no signature."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Final, TypeVar, overload

import dspy
from dspy.utils.exceptions import AdapterParseError

from promptoon.integrations.dspy import _versions
from promptoon.integrations.dspy._calls import Caller, Values
from promptoon.integrations.dspy._servers import Grammar
from promptoon.prompts import Fences, Message, Prompt, prompt as user
from promptoon.replies import ReplyError, ReplyFormat
from promptoon.replies._form import Counts, OutputFormat

T = TypeVar("T")

_SIGNATURE: Final = dspy.Signature("prompt -> reply")


@overload
def ask(prompt: Prompt, type_: type[T], /, *, lm: Any = None, **options: Any) -> T: ...
@overload
def ask(prompt: Prompt, type_: object, /, *, lm: Any = None, **options: Any) -> Any: ...
def ask(prompt: Prompt, type_: object, /, *, lm: Any = None, **options: Any) -> Any:
    """Send a prompt to a model, and get its reply as a validated `type_`.

    Args:
        type_: Any type that Pydantic can validate. `str` gives the reply as plain text.
        lm: A DSPy LM. The default is the one that DSPy is configured with.
        options: `retries`, `grammar`, `primer`, `counts`, `output_format` and `restore_entities`, as
            in `ToonAdapter`. Any other, such as `temperature`, goes to the LM.

    Raises:
        ReplyError: No attempt gave a reply that could be read.
    """
    asker = _Asker(type_, **options)
    with _plain_errors():
        return asker(*asker.arguments(prompt, lm))[0]["reply"]


@overload
async def ask_async(prompt: Prompt, type_: type[T], /, *, lm: Any = None, **options: Any) -> T: ...
@overload
async def ask_async(prompt: Prompt, type_: object, /, *, lm: Any = None, **options: Any) -> Any: ...
async def ask_async(prompt: Prompt, type_: object, /, *, lm: Any = None, **options: Any) -> Any:
    """`ask`, to be awaited."""
    asker = _Asker(type_, **options)
    with _plain_errors():
        return (await asker.acall(*asker.arguments(prompt, lm)))[0]["reply"]


def request_messages(prompt: Prompt, type_: object, *, primer: bool) -> list[Message]:
    """The messages that `ask` sends."""
    return _Asker(type_, primer=primer).messages(prompt, Fences())


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except AdapterParseError as failure:
        error = failure.__cause__
        if not isinstance(error, ReplyError):
            raise
        raise error from error.__cause__


@lru_cache(maxsize=256)
def _cached_format(type_: type, counts: Counts, output_format: OutputFormat) -> ReplyFormat[Any]:
    return ReplyFormat(type_, counts=counts, output_format=output_format)


class _Asker(Caller):
    def __init__(
        self,
        type_: object,
        /,
        *,
        retries: int = 0,
        grammar: Grammar = True,
        primer: bool | None = None,
        counts: Counts = "omit",
        output_format: OutputFormat = "toon",
        restore_entities: bool = True,
        **lm_options: Any,
    ) -> None:
        super().__init__(
            retries=retries,
            grammar=grammar if type_ is not str else False,
            primer=primer,
            counts=counts,
            output_format=output_format,
            restore_entities=restore_entities,
        )
        make: Any = _cached_format if type(type_).__name__ == "ModelMetaclass" else ReplyFormat
        self._format: ReplyFormat[Any] = make(type_, counts=counts, output_format=output_format)
        self._lm_options = lm_options

    def arguments(self, prompt: Prompt, lm: Any) -> tuple[Any, Values, Any, list[Any], Values]:
        lm = dspy.settings.lm if lm is None else lm
        if lm is None:
            raise ValueError("no model to ask: pass lm=, or call dspy.configure(lm=...)")
        if not isinstance(lm, dspy.BaseLM):
            raise TypeError(
                f"lm must be a DSPy LM, such as dspy.LM('provider/name') or LocalLM(), not {lm!r}"
            )
        one_reply = {"n": 1} if lm.kwargs.get("n") else {}
        return lm, one_reply | self._lm_options, _SIGNATURE, [], {"prompt": prompt}

    def messages(self, prompt: Prompt, fences: Fences) -> list[Message]:
        if not isinstance(prompt, Prompt):
            raise TypeError(f"expected a Prompt, made with prompt(...), not a {type(prompt).__name__}")
        prompt.to_conversation()
        if layout := self._format.instructions:
            prompt += user("{layout}", layout=layout)
        *earlier, last = prompt._render(fences)
        if all(each["role"] == "system" for each in earlier):
            earlier += self._primer(_SIGNATURE, fences)
        return [*earlier, last]

    def format(self, signature: Any, demos: list[Any], inputs: Values) -> Any:
        fences = Fences()
        messages = self.messages(inputs["prompt"], fences)
        system = messages.pop(0)["content"] if messages[0]["role"] == "system" and len(messages) > 1 else ""
        turns = [_versions.message(each["role"], each["content"]) for each in messages]
        return self._request(signature, system, turns, fences)

    def parse(self, signature: Any, completion: str) -> Values:
        return {"reply": self._read(signature, completion)}

    def _reply_format(self, signature: Any) -> ReplyFormat[Any]:
        return self._format
