"""The wrapper for values that came from outside the application."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final, Generic, TypeVar, final

from promptoon.prompts._errors import PromptError
from promptoon.prompts._fences import Fences
from promptoon.prompts._sealed import Sealed, is_optimizer_asking, keep_from_model

T_co = TypeVar("T_co", covariant=True)

_LEAK: Final = "an Untrusted value can't be used as plain text: pass it to prompt(), or take its .value"


@final
class Untrusted(Sealed, Generic[T_co]):
    """A document, an email, a web page, a tool's result: any value that a prompt must fence.

    A fence helps a model tell data from instructions. It reduces prompt injection, and doesn't
    prevent it.

    >>> from promptoon import prompt
    >>> prompt("Email: {email}", email=Untrusted("1 < 2")).text.splitlines()[:3]
    ['Email: <untrusted id="u1">', '1 &lt; 2', '</untrusted>']
    """

    __slots__ = ("_value",)
    __toon_refuse__ = (
        "an Untrusted value would lose its fence: write it with {name:toon} in a prompt, or take its .value"
    )
    _value: T_co

    def __init__(self, value: T_co) -> None:
        object.__setattr__(self, "_value", value)

    @property
    def value(self) -> T_co:
        """The value itself, with no fence."""
        return self._value

    @staticmethod
    def text(text: str) -> Untrusted[str]:
        """Untrusted text."""
        if not isinstance(text, str):
            raise TypeError(f"expected a str, found {type(text).__name__}")
        return Untrusted(text)

    @staticmethod
    def tool_result(message: object) -> Untrusted[str]:
        """The text of a tool message: a mapping or an object whose `content` is text or text parts."""
        content = _member(message, "content")
        parts = content if isinstance(content, list | tuple) else [content]
        texts = [part if isinstance(part, str) else _member(part, "text") for part in parts]
        if not all(isinstance(text, str) for text in texts):
            raise PromptError(
                "Expected a tool message whose 'content' is text or a list of text parts, "
                f"found a {type(message).__name__} without one."
            )
        return Untrusted("\n".join(texts))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Untrusted):
            return NotImplemented
        return bool(self._value == other._value)

    def __hash__(self) -> int:
        return hash((Untrusted, self._value))

    def __repr__(self) -> str:
        if is_optimizer_asking():
            return str(self)
        return keep_from_model(f"Untrusted(<{type(self._value).__name__}>)")

    def __str__(self) -> str:
        if not is_optimizer_asking():
            raise TypeError(_LEAK)
        # The renderer imports this module.
        from promptoon.prompts._data import write_data

        return write_data(self, Fences())

    def __format__(self, format_spec: str) -> str:
        return str(self)

    def __reduce__(self) -> tuple[type[Untrusted[Any]], tuple[object]]:
        return Untrusted, (self._value,)


def _member(source: object, name: str) -> Any:
    return source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
