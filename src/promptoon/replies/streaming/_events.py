"""Turns the parts of a reply into events, each part once, whichever syntax they came in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final

from promptoon.prompts import Fences
from promptoon.replies.reading import Node, Reader, Reading, ReplyError, validated
from promptoon.shapes import Items, Record, Shape, is_kind, sole_branch

_BLANK: Final = " \t\r\n"


@dataclass(frozen=True)
class ReplyEvent:
    """News of one top-level field of a reply.

    A text field gives pieces of decoded text. A list gives each validated item with its `index`, and then
    an event with the value `""` and no index. Any other field gives its value once.
    """

    field: str
    """The field's name, or `""` if the reply isn't a record."""
    value: Any
    index: int | None = None
    is_last: bool = False


@dataclass(eq=False)
class Progress:
    """How much of a field has been sent."""

    name: str
    shape: Shape
    path: tuple[str | int, ...]
    done: bool = False
    items: int = 0
    offset: int = 0
    """The length of the text that has been offered, before entities are undone."""
    sent: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        branch = sole_branch(self.shape)
        self.listed = branch if isinstance(branch, Items) else None
        self.is_live = not (self.shape.altered or (branch and branch.altered))
        self.is_text = self.is_live and branch is not None and is_kind(branch, "text")


class Events:
    def __init__(self, reader: Reader, fences: Fences | None) -> None:
        self.binder = reader.binder(fences)
        self._fences = fences
        self._ready: list[ReplyEvent] = []
        self._record = reader.shape if isinstance(reader.shape, Record) else None
        fields = self._record.fields if self._record else []
        self._fields = {each: Progress(each.spellings[0], each.shape, each.path) for each in fields}
        self._whole = None if self._record else Progress("", reader.shape, ())

    def take(self) -> list[ReplyEvent]:
        ready, self._ready = self._ready, []
        return ready

    def find(self, key: str | None) -> Progress | None:
        """The field with this key, or the whole reply for no key, if it can be sent early."""
        found = self._whole if key is None else None
        if key is not None and self._record and (each := self._record.find(key)):
            found = self._fields[each]
        return found if found and found.is_live and not found.done else None

    def text(self, progress: Progress, piece: str, start: int | None = None) -> None:
        """Offers text that begins at `start`. Whatever was offered before is skipped."""
        piece = piece if start is None else piece[progress.offset - start :]
        progress.offset += len(piece)
        progress.held.append(piece)
        if not piece.strip(_BLANK):
            return
        # Blanks at the end may not be part of the value, and half an entity can't be undone yet.
        text = "".join(progress.held)
        end = len(text.rstrip(_BLANK))
        if self._fences:
            end = self._fences.settled(text[:end])
        progress.held = [text[end:]]
        if end:
            progress.sent.append(self.binder.restore(text[:end]))
            self._ready.append(ReplyEvent(progress.name, progress.sent[-1]))

    def end_text(self, progress: Progress) -> None:
        """Closes unquoted text, all of which has been offered."""
        progress.sent.append("".join(progress.held).rstrip(_BLANK))
        self._last(progress, progress.sent[-1])

    def end_list(self, progress: Progress) -> None:
        self._last(progress, "")

    def item(self, progress: Progress, node: Node) -> None:
        if not (shape := progress.listed and progress.listed.at(progress.items)):
            raise ReplyError("too many values")
        data = self.binder.item(node, shape, (*progress.path, progress.items), counted=False)
        self._item(progress, validated(data, node, shape, ()))

    def complete(self, progress: Progress, node: Node) -> None:
        data = self.binder.data(node, progress.shape, progress.path)
        self._complete(progress, data, validated(data, node, progress.shape, ()))

    def finish(self, reading: Reading) -> None:
        for progress in [self._whole] if self._whole else self._fields.values():
            value, data = reading.value, reading.data
            if progress.name:
                is_mapping = isinstance(value, Mapping)
                value = value.get(progress.name) if is_mapping else getattr(value, progress.name, None)
                for step in progress.path:
                    data = data.get(step) if isinstance(data, dict) else None
            if not progress.done:
                self._complete(progress, data if progress.is_live else None, value)

    def _complete(self, progress: Progress, data: Any, value: Any) -> None:
        if progress.listed and isinstance(data, list):
            for item in data[progress.items :]:
                shape = progress.listed.at(progress.items)
                self._item(progress, shape.validate(item) if shape else item)
            value = ""
        elif progress.listed and isinstance(value, list | tuple | set | frozenset):
            for item in list(value)[progress.items :]:
                self._item(progress, item)
            value = ""
        elif progress.is_text and isinstance(data, str):
            sent = "".join(progress.sent)
            if not data.startswith(sent):
                raise ReplyError(
                    "the text goes on after its closing quote; quote all of it", path=progress.name
                )
            value = data[len(sent) :]
        self._last(progress, value)

    def _item(self, progress: Progress, value: object) -> None:
        self._ready.append(ReplyEvent(progress.name, value, progress.items))
        progress.items += 1

    def _last(self, progress: Progress, value: object) -> None:
        progress.done = True
        self._ready.append(ReplyEvent(progress.name, value, is_last=True))
