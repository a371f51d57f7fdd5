"""One way to ask for a type: its layout, grammars, examples and reader, built once."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Final, Literal, NamedTuple, get_args

from promptoon.prompts import Fences
from promptoon.replies.grammars import Dialect, Syntax, grammar, json_schema, text_grammar
from promptoon.replies.layouts import Enforced, Layout, OutputFormat as OutputFormat, Plan, example, layout
from promptoon.replies.reading import AllowRemarks, Reader, Reading, ReadOptions, ReplyError, excerpt
from promptoon.replies.streaming import ReplyStream
from promptoon.shapes import describe, is_kind, walk

Counts = Literal["omit", "exact", "ignore"]

MAX_SIZE: Final = 4 * 2**20
_MOST_FAULTS: Final = 10


def check_option(name: str, value: object, allowed: tuple[object, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


class Style(NamedTuple):
    """All that decides a form, apart from the type. `ReplyFormat` documents the options."""

    counts: Counts = "omit"
    output_format: OutputFormat = "auto"
    allow_remarks: AllowRemarks = True
    max_size: int = MAX_SIZE
    enforced: Enforced = None
    """What the server will hold the reply to."""

    def check(self) -> None:
        check_option("counts", self.counts, get_args(Counts))
        check_option("output_format", self.output_format, get_args(OutputFormat))
        check_option("allow_remarks", self.allow_remarks, (True, False, "unless_list"))


class Form:
    """`stand_in` may name a simpler type to ask for in place of a model, which its validators accept."""

    def __init__(
        self, type_: object, style: Style, stand_in: Callable[[type], object | None] = lambda cls: None
    ) -> None:
        style.check()
        self.style = style
        self.shape = describe(type_, stand_in)
        self.is_text = type_ is str
        self.has_dates = any(is_kind(each, "date") or is_kind(each, "datetime") for each in walk(self.shape))
        # Only TOON has counts, so to ask for exact ones is to ask for TOON.
        is_exact = style.counts == "exact"
        asked = "toon" if is_exact and style.output_format == "auto" else style.output_format
        self._plan = Plan(self.shape, asked, style.enforced, is_exact)
        self._grammars: dict[Syntax, str] = {}
        shown = Layout("") if self.is_text else layout(self._plan)
        self.instructions, self._has_rows = shown.text, shown.has_rows
        options = ReadOptions(
            max_size=style.max_size,
            is_text=self.is_text,
            is_json=self._plan.is_json and not self.is_text,
            ignore_counts=style.counts == "ignore",
            allow_remarks=style.allow_remarks,
            enforced=style.enforced is not None,
            rows=shown.has_rows,
            wrapper=self._plan.wrapper,
            placeholders=shown.shown,
            words=shown.words,
        )
        self._reader = Reader(self.shape, options)

    @cached_property
    def with_glossary(self) -> Layout:
        """The layout again, with its fields' descriptions apart, to go before a document."""
        return Layout("") if self.is_text else layout(replace(self._plan, has_glossary=True))

    def read(self, text: str, finish_reason: str | None = "stop", fences: Fences | None = None) -> Reading:
        """`fences` are the request's. With None for a reason, only a reply that closes itself is read."""
        return self._reader.read(text, finish_reason, fences)

    def stream(self, fences: Fences | None = None) -> ReplyStream[Any]:
        return ReplyStream(self._reader, fences)

    def retry_request(self, error: ReplyError) -> str:
        """What to tell the model after a refusal."""
        if self._has_rows and not self.style.enforced and not error.rows:
            # Asked for rows again, a model that failed to write any repeats its mistake.
            keyed = layout(replace(self._plan, keeps_keys=True)).text
            return f"Error: {error}\nGive the whole answer again, with keys. A list may be [].\n{keyed}"
        faults = [f"Also in {excerpt(row.text)}: {row.cause}" for row in error.bad_rows[1:_MOST_FAULTS]]
        again = "Reply again with the whole answer, in the same format, and nothing else."
        return "\n".join([f"Error: {error}", *faults, again])

    def grammar(self, syntax: Syntax) -> str:
        check_option("syntax", syntax, get_args(Syntax))
        if syntax not in self._grammars:
            self._grammars[syntax] = text_grammar(syntax) if self.is_text else grammar(self._plan, syntax)
        return self._grammars[syntax]

    def json_schema(self, dialect: Dialect = "any") -> dict[str, Any] | None:
        """The JSON Schema of the layout in a provider's subset, or None if that can't express it."""
        return None if self.is_text else json_schema(self._plan, dialect)

    def example(self, data: object) -> str:
        """Plain data as the reply that would give it."""
        return example(data, self._plan)


def form_for(type_: object, style: Style) -> Form:
    """The form of a type, kept for later calls."""
    try:
        hash((type_, style))
    except TypeError:
        return Form(type_, style)
    # Equal types can differ in what is asked for, as `Literal["a", "b"]` and `Literal["b", "a"]` do.
    return _kept_form(type_, style, "" if isinstance(type_, type) and not get_args(type_) else repr(type_))


@lru_cache(maxsize=256)
def _kept_form(type_: object, style: Style, spelling: str) -> Form:
    return Form(type_, style)
