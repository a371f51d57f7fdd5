"""ReplyFormat: everything that a call needs to get one type back from a model."""

from typing import Any, Final, Generic, Literal, TypeVar, get_args, overload

from promptoon.replies._describe import describe
from promptoon.replies._examples import json_example, toon_example
from promptoon.replies._grammar import grammar, text_grammar
from promptoon.replies._layout import Layout, json_layout, toon_layout
from promptoon.replies._notation import Syntax
from promptoon.replies._placeholders import Placeholders
from promptoon.replies._reader import Reader
from promptoon.replies._stream import ReplyStream

T = TypeVar("T")
Counts = Literal["omit", "exact", "ignore"]
OutputFormat = Literal["toon", "json"]

MAX_SIZE: Final = 4 * 2**20


def check_option(name: str, value: object, allowed: tuple[object, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


class ReplyFormat(Generic[T]):
    """How to ask a model for a type, and how to read its reply.

    >>> cities = ReplyFormat(list[str])
    >>> cities.read("[N]: Oslo,Cairo")
    ['Oslo', 'Cairo']

    Args:
        type_: Any type that Pydantic can validate. `str` means plain text.
        counts: `"omit"` asks for `[N]` as a letter, and checks a number that is written anyway.
            `"exact"` asks for real counts. `"ignore"` is `"omit"`, but accepts a wrong number.
        output_format: What to ask for. Either is read.
        max_size: The longest reply that is read, in characters.

    Raises:
        TypeError: The type holds something that can't be written as text.
    """

    @overload
    def __init__(
        self,
        type_: type[T],
        /,
        *,
        counts: Counts = ...,
        output_format: OutputFormat = ...,
        max_size: int = ...,
    ) -> None: ...

    @overload
    def __init__(
        self: "ReplyFormat[Any]",
        type_: object,
        /,
        *,
        counts: Counts = ...,
        output_format: OutputFormat = ...,
        max_size: int = ...,
    ) -> None: ...

    def __init__(
        self,
        type_: object,
        /,
        *,
        counts: Counts = "omit",
        output_format: OutputFormat = "toon",
        max_size: int = MAX_SIZE,
    ) -> None:
        check_option("counts", counts, get_args(Counts))
        check_option("output_format", output_format, get_args(OutputFormat))
        self._shape = describe(type_, self._stand_in)
        self._is_text = type_ is str
        self._as_json = output_format == "json"
        self._exact = counts == "exact"
        self._grammars: dict[Syntax, str] = {}
        if self._is_text:
            layout = Layout("", Placeholders())
        else:
            layout = (
                json_layout(self._shape)
                if self._as_json
                else toon_layout(self._shape, exact_counts=self._exact)
            )
        self._instructions = layout.text
        self._reader = Reader(
            self._shape, layout.placeholders, self._is_text, self._as_json, counts == "ignore", max_size
        )

    @property
    def instructions(self) -> str:
        """The layout to put at the end of the request. Empty for `str`."""
        return self._instructions

    def read(self, text: str, finish_reason: str | None = None) -> T:
        """The validated value. Pass the finish reason: a cut-off reply can look whole.

        Raises:
            ReplyError: The reply has no meaning as this type, or more than one.
        """
        value: T = self._reader.read(text, finish_reason, {}).value
        return value

    def grammar(self, syntax: Syntax) -> str:
        """A grammar of the valid replies, for constrained decoding."""
        check_option("syntax", syntax, get_args(Syntax))
        if syntax not in self._grammars:
            self._grammars[syntax] = (
                text_grammar(syntax)
                if self._is_text
                else grammar(self._shape, syntax, as_json=self._as_json, exact_counts=self._exact)
            )
        return self._grammars[syntax]

    def stream(self) -> ReplyStream[T]:
        """A reader for one reply that arrives in chunks."""
        return ReplyStream(self._reader, {})

    def _stand_in(self, cls: type) -> object | None:
        """A simpler type to ask for in place of a model, which the model's validators accept."""
        return None

    def _example(self, data: object) -> str:
        """Plain data as the reply that would give it."""
        if self._as_json:
            return json_example(data, self._shape)
        return toon_example(data, self._shape, exact_counts=self._exact)
