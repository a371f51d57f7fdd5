"""Reads a whole reply: its envelope, its outline, then its types."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final

from promptoon.prompts import Fences
from promptoon.replies.reading._binding import Binder, validated
from promptoon.replies.reading._envelope import Envelope
from promptoon.replies.reading._errors import ReplyError
from promptoon.replies.reading._finish import check_finish
from promptoon.replies.reading._nodes import Node, Text
from promptoon.replies.reading._outline import Outline
from promptoon.replies.reading._placeholders import Placeholders
from promptoon.replies.reading._plain import plain_record_reader
from promptoon.replies.reading._slots import Names
from promptoon.replies.reading._tokens import parse_json
from promptoon.shapes import Shape
from promptoon.toon import QUOTED

_LOG: Final = logging.getLogger("promptoon.replies")


@dataclass(frozen=True)
class Reading:
    value: Any
    data: Any
    """What the reply said, before validators changed it."""
    remarks: tuple[str, ...] = ()
    """What was set aside."""


@dataclass(frozen=True)
class Reader:
    shape: Shape
    placeholders: Placeholders
    is_text: bool
    is_json: bool
    ignore_counts: bool
    max_size: int

    @cached_property
    def names(self) -> Names:
        return Names(self.shape)

    @cached_property
    def _plain_record(self) -> Callable[[str], dict[str, object] | None]:
        return plain_record_reader(self.shape)

    def binder(self, fences: Fences | None) -> Binder:
        return Binder(self.placeholders, not self.ignore_counts, fences.restore if fences else str)

    def check_size(self, size: int) -> None:
        if size > self.max_size:
            raise ReplyError(f"the reply is longer than the limit of {self.max_size:,} characters")

    def read(self, text: str, finish_reason: str | None, fences: Fences | None) -> Reading:
        if not isinstance(text, str):
            raise TypeError(f"a reply is a str, not {type(text).__name__}")
        check_finish(text, finish_reason)
        try:
            self.check_size(len(text))
            return self._read(text, fences)
        except ReplyError as error:
            error.reply = text
            raise

    def _read(self, text: str, fences: Fences | None) -> Reading:
        if plain := self._plain_record(text):
            with suppress(Exception):  # The general path reports it, with its line.
                return Reading(self.shape.validate(plain), plain)
        envelope = Envelope(fenced=not self.is_text)
        body = envelope.feed(text) + envelope.close()
        binder = self.binder(fences)
        binder.departures += [(1, what) for what in envelope.removed]
        node: Node
        if self.is_text:
            if not body.strip():
                raise ReplyError("the reply is empty")
            node = Text([body.rstrip()], 1)
        elif self.is_json and QUOTED.fullmatch(body.strip()):
            node = parse_json(body, envelope.lines_before + 1)  # JSON has more escapes than TOON.
        else:
            outline = Outline(self.shape, self.names, envelope.lines_before + 1)
            outline.lines, outline.closed = body.replace("\r\n", "\n").removesuffix("\r").split("\n"), True
            node = outline.result()
            binder.departures += outline.departures
        try:
            data = binder.data(node, self.shape, ())
            value = validated(data, node, self.shape, ())
        except ReplyError:
            if body.strip():
                raise
            raise ReplyError("the reply is empty") from None
        if _LOG.isEnabledFor(logging.DEBUG):
            for line, what in binder.departures:
                _LOG.debug("accepted %s%s", what, f" at line {line}" if line else "")
        return Reading(value, data)
