"""Streams decoded fields to DSPy's stock listeners, with nothing patched.

A listener knows only DSPy's own adapters. So a tap stands in for the stream during a call, takes the
model's chunks, and sends the listeners' responses itself.
"""

import json
from typing import Any

import dspy
from dspy.streaming import StatusMessage, StreamResponse
from dspy.streaming.messages import sync_send_to_stream
from pydantic_core import to_jsonable_python

from promptoon.integrations.dspy._versions import original_name
from promptoon.prompts import Fences
from promptoon.replies import ReplyError, ReplyEvent, ReplyFormat
from promptoon.replies.streaming._stream import ReplyStream


def enable_toon_streaming() -> None:
    """Does nothing: streaming always works. It is here for programs written for dspy-toon."""


def is_streaming_enabled() -> bool:
    """Always true."""
    return True


class _ServerEvent(str):
    """DSPy's `streaming_response` refuses its own responses, but passes on text that starts with `data:`."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(cls, *args)

    @classmethod
    def of(cls, **fields: Any) -> Any:
        event = cls.__new__(cls, f"data: {json.dumps(to_jsonable_python(fields, fallback=str))}\n\n")
        vars(event).update(fields)
        return event


class _Response(StreamResponse, _ServerEvent):  # type: ignore[misc]
    item_index: int | None
    """The position of a list's item, and None on any other chunk."""


class _Status(StatusMessage, _ServerEvent):  # type: ignore[misc]
    pass


class Tap:
    def __init__(self, stream: Any, listeners: list[Any]) -> None:
        self._stream = stream
        self._listeners = listeners
        self._queue: list[object] = []

    @staticmethod
    def for_this_call() -> "Tap | None":
        settings = dspy.settings
        if settings.send_stream is None:
            return None
        listeners = [
            each for each in settings.stream_listeners or [] if each.predict is settings.caller_predict
        ]
        if not listeners:
            return None
        return Tap(
            settings.send_stream, [each for each in listeners if each.allow_reuse or not each.stream_end]
        )

    def start(self, signature: Any, reply_format: ReplyFormat[Any], entities: Fences | None) -> None:
        """Begins an attempt."""
        self._reply: ReplyStream[Any] = reply_format._form.stream(entities)
        self._names = {name: original_name(name, info) for name, info in signature.output_fields.items()}
        self._received = 0
        self._ended = False
        self._started: set[str] = set()
        self._closed: set[str] = set()

    async def send(self, value: Any) -> None:
        if not hasattr(value, "choices"):
            self._queue.append(value)
        elif value.choices and not value.choices[0].index and not self._ended:
            self._take(value)
        await self.deliver()

    def _take(self, chunk: Any) -> None:
        """Only the first candidate is streamed."""
        choice = chunk.choices[0]
        self._ended = choice.finish_reason is not None
        if text := choice.delta.content:
            self._received += len(text)
            try:
                self._emit(self._reply.feed(text))
            except ReplyError:
                self._ended = True  # past the size limit, which the reader will report
        for name in {each.signature_field_name for each in self._listeners} - {*self._names.values()}:
            # A field that the model fills natively, such as its reasoning, comes beside the text.
            kind = dspy.settings.caller_predict.signature.output_fields[name].annotation
            if hasattr(kind, "parse_stream_chunk") and (piece := kind.parse_stream_chunk(chunk)):
                self._emit([ReplyEvent(name, piece)])

    def finish(self, text: str, values: dict[str, Any]) -> None:
        """Queues what is left, which after a cache hit is everything."""
        events = self._reply.feed(text[self._received :])
        try:
            events += self._reply.flush()
        except ReplyError:
            # Text beside native tool calls needn't be readable, and then the defaults stand.
            if not any(isinstance(value, dspy.ToolCalls) for value in values.values()):
                raise
        self._emit(events)
        for name in values.keys() - self._closed:
            self._emit([ReplyEvent(name, "" if name in self._started else values[name], is_last=True)])
        for listener in self._listeners:
            listener.stream_start = listener.stream_end = True

    def announce_retry(self, error: ReplyError) -> None:
        self._queue.append(_Status.of(message=f"Asking again: {error}"))

    def _emit(self, events: list[ReplyEvent]) -> None:
        for event in events:
            name = self._names.get(event.field, event.field)
            self._started.add(name)
            if event.is_last:
                self._closed.add(name)
            self._queue += [
                _Response.of(
                    predict_name=listener.predict_name,
                    signature_field_name=name,
                    chunk=_chunk(event),
                    is_last_chunk=event.is_last,
                    item_index=event.index,
                )
                for listener in self._listeners
                if listener.signature_field_name == name
            ]

    async def deliver(self) -> None:
        queued, self._queue = self._queue, []
        for value in queued:
            await self._stream.send(value)

    def deliver_sync(self) -> None:
        queued, self._queue = self._queue, []
        for value in queued:
            sync_send_to_stream(self._stream, value)


def _chunk(event: ReplyEvent) -> object:
    """A single value as text, as listeners expect. Items and records stay as they are."""
    if event.index is not None or type(event.value) is str:
        return event.value
    plain = to_jsonable_python(event.value, fallback=str)
    if isinstance(plain, dict | list):
        return event.value
    return "" if plain is None else plain if isinstance(plain, str) else json.dumps(plain)
