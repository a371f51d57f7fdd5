"""The state of one typed call, with no I/O. Drivers send its messages and hand it the replies."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Final, Generic, Literal, TypeVar, overload

from typing_extensions import Unpack

from promptoon.evidence import TextIndex
from promptoon.models._answer import Answer, Usage
from promptoon.models._dates import ODD_DATE, with_dates_mended
from promptoon.models._examples import with_examples, write_examples
from promptoon.models._negotiation import Enforced, Negotiation
from promptoon.models._options import ExchangeOptions, check_names
from promptoon.models.backends import ModelError, Part, Request, joined
from promptoon.prompts import Fences, Message, Prompt, has_task_and_source, prompt as user, write_messages
from promptoon.replies import (
    Form,
    Reading,
    ReplyError,
    ReplyEvent,
    ReplyStream,
    Style,
    TokenLimitError,
    answering,
    check_finish,
    check_option,
    form_for,
)
from promptoon.shapes import quoting, validation_context

T = TypeVar("T")

_LOG: Final = logging.getLogger("promptoon.models")
# The server broke these replies off. The model has nothing to fix, so it is asked afresh.
_SERVER_FAULTS: Final = ("schema_enforcement_failed", "abort", "error", "insufficient_system_resource")


class Exchange(Generic[T]):
    """One typed call, for any client: send `messages`, and give the reply to `accept`.

    >>> from promptoon import prompt
    >>> exchange = Exchange(prompt("Add 2 and 3."), int)
    >>> exchange.accept("5", "stop").value
    5

    Args:
        type_: Any type that Pydantic can validate. `str` means plain text.
        counts, output_format, allow_remarks: As in `ReplyFormat`.
        restore_entities: Undo the fences' escaping where the model copies it into its answer.
        examples: `(text, value)` pairs, to show before the last message.
        context: What Pydantic's validators get as `info.context`.
        enforced: "grammar" if you will send `grammar()` with the messages. A `Model` negotiates it.
    """

    form: Form
    fences: Fences
    """Those of the request. A driver that writes its own request sets them."""

    @overload
    def __init__(
        self,
        prompt: Prompt,
        type_: type[T],
        /,
        *,
        enforced: Enforced | Negotiation = None,
        **options: Unpack[ExchangeOptions],
    ) -> None: ...

    @overload
    def __init__(
        self: Exchange[Any],
        prompt: Prompt,
        type_: object,
        /,
        *,
        enforced: Enforced | Negotiation = None,
        **options: Unpack[ExchangeOptions],
    ) -> None: ...

    def __init__(
        self,
        prompt: Prompt,
        type_: object,
        /,
        *,
        enforced: Enforced | Negotiation = None,
        **options: Unpack[ExchangeOptions],
    ) -> None:
        check_names(options, ExchangeOptions.__annotations__)
        if not isinstance(prompt, Prompt):
            raise TypeError(f"expected a Prompt, made with prompt(...), not a {type(prompt).__name__}")
        prompt.to_conversation()
        self._begin(options)
        self._prompt, self._type = prompt, type_
        if isinstance(enforced, Negotiation):
            self._negotiation = enforced
            self._write(enforced.choose(self._form_under))
        else:
            check_option("enforced", enforced, (None, "grammar", "schema"))
            self._write(self._form_under(enforced))

    @classmethod
    def of_form(cls, form: Form, fences: Fences, **options: Unpack[ExchangeOptions]) -> Exchange[Any]:
        """For a driver that writes the request itself, as DSPy must. `messages` has only the retry turns."""
        exchange: Exchange[Any] = super().__new__(cls)
        exchange.form, exchange.fences = form, fences
        exchange._begin(options)
        return exchange

    def _begin(self, options: ExchangeOptions) -> None:
        self.answer: Answer[T] | None = None
        self._options = options
        self._opening: list[Message] = []
        self._refused: list[ReplyError] = []
        self._sent_back: list[ReplyError] = []
        self._usage = Usage()
        self._parts: list[Part] = []
        self._stream: ReplyStream[T] | None = None
        self._fed: list[str] = []
        self._last_events: list[ReplyEvent] = []

    def _form_under(self, enforced: Enforced) -> Form:
        given = self._options
        style = Style(
            given.get("counts", "omit"),
            given.get("output_format", "auto"),
            given.get("allow_remarks", True),
            enforced=enforced,
        )
        return form_for(self._type, style)

    def _write(self, form: Form) -> None:
        self.form, self.fences = form, Fences()
        # Read only after a document, descriptions made a model take in the lines round each value.
        has_glossary = bool(form.with_glossary.glossary) and has_task_and_source(self._prompt)
        layout = form.with_glossary.text if has_glossary else form.instructions
        prompt = self._prompt + user("{layout}", layout=layout) if layout else self._prompt
        # As the request's last words, the notice takes a small model's mind off the text and the layout.
        notice_first = bool(layout) and form.style.output_format == "auto"
        examples = write_examples(self._options.get("examples", ()), form, self.fences)
        self._opening = write_messages(prompt, self.fences, notice_first=notice_first or bool(examples))
        if has_glossary:
            self._opening[0]["content"] += f"\n\n{form.with_glossary.glossary}"
            self.fences.trust(form.with_glossary.glossary)
        if examples:
            self._opening = with_examples(self._opening, examples)

    @property
    def messages(self) -> list[Message]:
        """What to send next: the request, then each refused reply with what was wrong with it."""
        turns = [each.copy() for each in self._opening]
        for error in self._sent_back:
            reply = error.reply if error.reply.strip() else "(nothing)"
            turns.append({"role": "assistant", "content": reply})
            turns.append({"role": "user", "content": self.form.retry_request(error)})
        return turns

    @property
    def usage(self) -> Usage:
        """The sum over the attempts so far."""
        return self._usage

    @property
    def escapes(self) -> Fences | None:
        """The fences, if their escaping is to be undone in the answer."""
        return self.fences if self._options.get("restore_entities", True) and self.fences.count else None

    def grammar(self, syntax: Literal["lark", "gbnf"]) -> str:
        """A grammar of the valid replies, for constrained decoding."""
        return self.form.grammar(syntax)

    def feed(self, chunk: str) -> list[ReplyEvent]:
        """The provisional events that one more piece of a streamed reply completes."""
        self._stream = self._stream or self.form.stream(self.escapes)
        self._fed.append(chunk)
        with self._validating():
            try:
                return self._stream.feed(chunk)
            except ReplyError:  # Past the size limit, which `accept` reports.
                return []

    def accept(self, text: str | None, finish_reason: object, usage: Usage | None = None) -> Answer[T]:
        """Reads a whole reply. Only a known good `finish_reason` passes, and None isn't one.

        Raises:
            ReplyError: The reply is refused. `messages` now ends with it and with what to fix.
        """
        self._usage += usage or Usage()
        return self._judge(Part(text or "", finish_reason), None)

    def flush(self) -> list[ReplyEvent]:
        """After a streamed reply is accepted, the events that had to wait for its end."""
        events, self._last_events = self._last_events, []
        return events

    # The steps of `accept`, for a driver whose own hooks stand between them.

    def read(self, text: str) -> Reading:
        """What a reply means. It is for the caller to `refuse` one that raises."""
        stream, self._stream, fed, self._fed = self._stream, None, "".join(self._fed), []
        with self._validating():
            if stream is None or not text.startswith(fed) or len(text) > self.form.style.max_size:
                reading = self.form.read(text, "stop", self.escapes)
            else:
                self._last_events = stream.feed(text[len(fed) :]) + stream.flush("stop")
                reading = stream.reading("stop")
            if not (self.form.has_dates and ODD_DATE.search(text)):
                return reading
            # A stream has shown its dates already, so it is refused and not mended.
            mended = with_dates_mended(
                text, reading.data, self.form.shape, self._sources, may_change=stream is None
            )
            return reading if mended == text else self.form.read(mended, "stop", self.escapes)

    def refuse(self, error: ReplyError, finish_reason: object = None) -> None:
        error.attempts, error.usage = (*self._refused, error), self._usage
        self._refused.append(error)
        if finish_reason not in _SERVER_FAULTS:
            self._sent_back.append(error)
        self._stream, self._fed, self._last_events = None, [], []

    def will_retry(self, retries: int, request_id: str = "") -> bool:
        """Whether the reply just refused is asked for again. The log has nothing of what it said."""
        if len(self._refused) > retries or isinstance(self._refused[-1], TokenLimitError):
            return False
        _LOG.info(
            "Reply refused: retry %d of %d [request %s]", len(self._refused), retries, request_id or "?"
        )
        return True

    # A Model sends `request`, has each part taken, and then calls `settle`, or `fall_back` with an error.

    @property
    def request(self) -> Request:
        return self._negotiation.request(self.messages)

    def take(self, part: Part) -> list[ReplyEvent]:
        self._parts.append(part)
        return self.feed(part.text) if self._negotiation.stream else []

    def settle(self) -> list[ReplyEvent | ReplyError | Answer[T]]:
        """What the attempt came to: the last events and the answer, or a refusal that will be sent back."""
        reply = self._end_attempt()
        if reply.refusal:
            reply.drop_from_cache()
            failure = ModelError(
                "refused", f"the model refused: {reply.refusal}", request_id=reply.request_id
            )
            failure.usage = self._usage
            raise failure
        if reply.text.strip() or not reply.thinking:
            self._negotiation.confirm()
        elif (
            reply.finish_reason == "stop" and not self._refused and self._negotiation.gives_way_to_thinking()
        ):
            self._reopen("the answer was taken for thinking", reply.request_id)
            return []
        try:
            answer = self._judge(reply, self._negotiation.reply_limit)
        except ReplyError as error:
            reply.drop_from_cache()
            if not self.will_retry(self._negotiation.retries, reply.request_id):
                raise
            return [error]
        return [*self.flush(), answer]

    def fall_back(self, error: ModelError) -> bool:
        """Whether the call goes on after a failed attempt, under the next constraint."""
        reply = self._end_attempt()
        if reply.text or self._refused or not self._negotiation.gives_way_to(error):
            error.usage = self._usage
            return False
        self._reopen(str(error), error.request_id)
        return True

    def _end_attempt(self) -> Part:
        reply, self._parts = joined(self._parts), []
        self._usage += reply.usage or Usage()
        return reply

    def _reopen(self, cause: str, request_id: str) -> None:
        self._stream, self._fed = None, []
        self._write(self._negotiation.choose(self._form_under))
        sent = self._negotiation.describe()
        _LOG.info("Falling back to %s, since %s [request %s]", sent, cause, request_id or "?")

    def _judge(self, reply: Part, limit: int | None) -> Answer[T]:
        try:
            check_finish(reply.text, reply.finish_reason or "", limit)
            reading = self.read(reply.text)
        except ReplyError as error:
            self.refuse(error, reply.finish_reason)
            raise
        attempts = len(self._refused) + 1
        value, data, shape = reading.value, reading.data, self.form.shape if reply.tokens else None
        self.answer = Answer(
            value, self._usage, attempts, reading.remarks, reply.text, data, reply.tokens, shape
        )
        return self.answer

    @contextmanager
    def _validating(self) -> Iterator[None]:
        context = validation_context(self._options.get("context"))
        with context, quoting(self._mentions, as_default=True), answering(self.fences):
            yield

    def _mentions(self, value: object) -> bool:
        return any(each.holds(value) for each in self._sources)

    @cached_property
    def _sources(self) -> list[TextIndex]:
        """An index for each text, since one's way of writing numbers and dates says nothing of another's."""
        fences = self.fences
        if self._options.get("examples"):  # What only an example holds is no quotation.
            write_messages(self._prompt, fences := Fences())
        return [TextIndex(text) for text in fences.texts]
