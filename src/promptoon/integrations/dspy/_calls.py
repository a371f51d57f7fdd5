"""What ToonAdapter and `ask` share: a call through DSPy that sends the grammar, checks why the reply
ended, and asks again."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Final, get_args

import dspy
from dspy.utils.exceptions import AdapterParseError

from promptoon.integrations.dspy import _versions
from promptoon.integrations.dspy._local import LocalLM
from promptoon.integrations.dspy._primer import check_not_copied, primer_turns
from promptoon.integrations.dspy._servers import GRAMMARS, Grammar, add_grammar
from promptoon.integrations.dspy._streaming import Tap
from promptoon.prompts import Fences, Message
from promptoon.replies import ReplyError, ReplyFormat
from promptoon.replies._form import Counts, OutputFormat, check_option
from promptoon.replies.reading._finish import check_finish

Values = dict[str, Any]


@dataclass
class Call:
    """The state of one call. The adapter itself holds none, so threads can share it."""

    errors: list[ReplyError] = field(default_factory=list)
    entities: Fences | None = None
    recorder: _versions.Recorder = field(default_factory=_versions.Recorder)
    tap: Tap | None = None
    is_local: bool = False
    primed: Fences | None = None
    """The rest of the request, if it opened with the primer."""


_CALL: Final[ContextVar[Call | None]] = ContextVar("promptoon_call", default=None)


class Caller(_versions.Adapter):
    def __init__(
        self,
        *,
        retries: int,
        grammar: Grammar,
        primer: bool | None,
        counts: Counts,
        output_format: OutputFormat,
        restore_entities: bool,
        **dspy_options: Any,
    ) -> None:
        if isinstance(retries, bool) or not isinstance(retries, int) or retries < 0:
            raise ValueError(f"retries must be a whole number, 0 or more, not {retries!r}")
        check_option("grammar", grammar, GRAMMARS)
        check_option("primer", primer, (None, True, False))
        check_option("counts", counts, get_args(Counts))
        check_option("output_format", output_format, get_args(OutputFormat))
        super().__init__(**dspy_options)
        self.retries = retries
        self.grammar = grammar
        self.primer = primer
        self.counts = counts
        self.output_format = output_format
        self.restore_entities = restore_entities

    def _reply_format(self, signature: Any) -> ReplyFormat[Any]:
        raise NotImplementedError

    def __call__(
        self, lm: Any, lm_kwargs: Values, signature: Any, demos: list[Any], inputs: Values
    ) -> list[Values]:
        call = Call(tap=Tap.for_this_call(), is_local=isinstance(lm, LocalLM))
        with _versions.passing_options(lm, isinstance(self.grammar, str)) as usable:
            while True:
                with self._attempt(call, usable):
                    values: list[Values] = super().__call__(usable, dict(lm_kwargs), signature, demos, inputs)
                    break
        if call.tap:
            call.tap.deliver_sync()
        return values

    async def acall(
        self, lm: Any, lm_kwargs: Values, signature: Any, demos: list[Any], inputs: Values
    ) -> list[Values]:
        call = Call(tap=Tap.for_this_call(), is_local=isinstance(lm, LocalLM))
        async with _versions.passing_options_async(lm, isinstance(self.grammar, str)) as usable:
            while True:
                with self._attempt(call, usable):
                    values: list[Values] = await super().acall(
                        usable, dict(lm_kwargs), signature, demos, inputs
                    )
                    break
        if call.tap:
            await call.tap.deliver()
        return values

    @contextmanager
    def _attempt(self, call: Call, lm: Any) -> Iterator[None]:
        """Swallows a refused reply while there are retries left."""
        token = _CALL.set(call)
        try:
            with (
                _versions.recording(lm, call.recorder),
                dspy.context(**{"send_stream": call.tap} if call.tap else {}),
            ):
                yield
        except AdapterParseError as failure:
            # DSPy itself refuses an empty reply, and gives no cause.
            error = (
                failure.__cause__
                if isinstance(failure.__cause__, ReplyError)
                else ReplyError("the reply is empty")
            )
            error._earlier = tuple(call.errors)
            call.errors.append(error)
            if len(call.errors) > self.retries:
                raise failure from error
            if call.tap:
                call.tap.announce_retry(error)
        finally:
            _CALL.reset(token)

    def _call_preprocess(self, lm: Any, lm_kwargs: Values, signature: Any, inputs: Values) -> Any:
        processed = super()._call_preprocess(lm, lm_kwargs, signature, inputs)
        if processed.output_fields:
            add_grammar(lm_kwargs, lm, self._reply_format(processed), self.grammar)
        return processed

    def _primer(self, signature: Any, fences: Fences) -> list[Message]:
        """The turns that open a request which has no earlier ones."""
        call = _CALL.get() or Call()
        if not (call.is_local if self.primer is None else self.primer):
            return []
        turns = primer_turns(self._reply_format(signature), self.counts, self.output_format)
        call.primed = fences if turns else None
        return turns

    def _request(self, signature: Any, system: str, messages: list[Any], fences: Fences) -> Any:
        """The finished request, followed by each refused reply of this call and what was wrong with it."""
        call = _CALL.get() or Call()
        call.entities = fences if self.restore_entities and fences.count else None
        for error in call.errors:
            messages.append(
                _versions.message("assistant", error.reply if error.reply.strip() else "(nothing)")
            )
            messages.append(
                _versions.message("user", f"Error: {error}\nReply again, whole, in the same format.")
            )
        if call.tap:
            call.tap.start(signature, self._reply_format(signature), call.entities)
        return _versions.request(system, messages)

    def _read(self, signature: Any, text: str) -> Any:
        try:
            return self._reply_format(signature)._form.read(text, None, self._entities()).value
        except ReplyError as error:
            raise self._refusal(signature, error) from error

    def _entities(self) -> Fences | None:
        return call.entities if (call := _CALL.get()) else None

    def _call_postprocess(
        self, processed: Any, original: Any, outputs: list[Any], *others: Any
    ) -> list[Values]:
        call = _CALL.get() or Call()
        replies = _versions.replies(outputs, call.recorder)
        with self._refusing(original):
            for text, finish_reason in replies:
                check_finish(text, finish_reason)
                if call.primed:
                    check_not_copied(text, call.primed)
        try:
            values: list[Values] = super()._call_postprocess(processed, original, outputs, *others)
        except AdapterParseError as failure:
            failure.signature = original  # optimizers find the predictor by it
            raise
        if call.tap:
            with self._refusing(original):
                call.tap.finish(replies[0][0], values[0])
        return values

    @contextmanager
    def _refusing(self, signature: Any) -> Iterator[None]:
        try:
            yield
        except ReplyError as error:
            raise self._refusal(signature, error) from error

    def _refusal(self, signature: Any, error: ReplyError) -> Exception:
        # No parsed_result: optimizers would reward a refused reply for each key in it.
        failure: Exception = AdapterParseError(type(self).__name__, signature, error.reply, str(error))
        return failure
