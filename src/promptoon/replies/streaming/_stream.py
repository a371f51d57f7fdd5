"""Reads a reply that arrives in chunks."""

from collections.abc import Callable
from typing import Generic, TypeVar

from promptoon.prompts import Fences
from promptoon.replies.reading import Envelope, Reader, Reading, ReplyError, indentation
from promptoon.replies.streaming._events import Events, ReplyEvent
from promptoon.replies.streaming._watchers import JsonWatcher, ToonWatcher

T = TypeVar("T")


class ReplyStream(Generic[T]):
    """`feed` it chunks, `flush` it for the last events, and `finish` it for the value.

    Events are provisional: a reply can still be refused after some have been given.
    """

    def __init__(self, reader: Reader, fences: Fences | None) -> None:
        self._reader = reader
        self._fences = fences
        self._events = Events(reader, fences)
        self._envelope = Envelope(fenced=not reader.is_text)
        self._watch: Callable[[str], None] | None = self._choose_watcher
        self._start = ""
        self._chunks: list[str] = []
        self._size = 0
        self._reading: Reading | None = None

    def feed(self, chunk: str) -> list[ReplyEvent]:
        """The events that this chunk completes. After a fault there are none, and `finish` reports it."""
        if self._reading:
            raise ValueError("this stream is finished; make a new one for each reply")
        self._size += len(chunk)
        self._reader.check_size(self._size)
        self._chunks.append(chunk)
        try:
            if self._watch:
                self._watch(self._envelope.feed(chunk))
        except ReplyError:
            self._watch = None
        return self._events.take()

    def flush(self, finish_reason: str | None = None) -> list[ReplyEvent]:
        """Ends the reply, and gives the events that had to wait for its end."""
        self.finish(finish_reason)
        return self._events.take()

    def finish(self, finish_reason: str | None = None) -> T:
        """Ends the reply, and gives its validated value."""
        value: T = self._close(finish_reason).value
        return value

    def _close(self, finish_reason: str | None) -> Reading:
        if not self._reading:
            text = "".join(self._chunks)
            reading = self._reader.read(text, finish_reason, self._fences)
            try:
                self._events.finish(reading)
            except ReplyError as error:
                error.reply = text
                raise
            self._reading = reading
        return self._reading

    def _choose_watcher(self, body: str) -> None:
        body = self._start + body
        opening = "".join(body[:200].split())[:2]
        if self._reader.is_text and (whole := self._events.find(None)):
            self._watch = lambda piece: self._events.text(whole, piece)
        elif opening in ("", "[") and len(body) < 200:
            self._start = body
            return
        elif opening.startswith(("{", "[{", '["', "[[")):
            self._watch = JsonWatcher(self._events).feed
        else:
            self._watch = ToonWatcher(self._reader, self._events, indentation(body.lstrip("\r\n"))).feed
        self._watch(body)
