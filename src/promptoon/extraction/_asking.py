"""Asks a model about one document, whole, in chunks or focused, and keeps the bill."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Final, NamedTuple

from pydantic import ValidationError

from promptoon.evidence import TextIndex, shown, typed
from promptoon.extraction._task import Call, Task
from promptoon.extraction.chunked import Joined, adopt_version_1, read_in_chunks, read_in_halves
from promptoon.extraction.examples import Placing
from promptoon.models import Model, ModelError, Usage
from promptoon.replies import ReplyError, TokenLimitError
from promptoon.results import ChunkStore, JoinError, tagged, untagged
from promptoon.shapes import Path, format_path, quoting, value_at, values_in, with_value

SECOND: Final = "a second reading"


class _Reply(NamedTuple):
    data: Any
    probabilities: dict[str, float]
    typed: tuple[Any, ...] = ()
    """The value, if the call was for the task's own type and has just been made."""


@dataclass
class ModelReading:
    """What one model makes of one text. It holds what was spent and found, even if `read` raises."""

    task: Task
    model: Model
    text: str
    store: ChunkStore | None
    name: str = ""
    """Of any but the text's first reading. It keeps their replies apart."""
    value: Any = None
    data: Any = None
    """What the type was given, to make the value."""
    joined: Joined | None = None
    parts_read: list[tuple[int, int]] = field(default_factory=list)
    """If it was focused."""
    doubts: dict[str, str] = field(default_factory=dict)
    probabilities: dict[str, float] = field(default_factory=dict)
    placings: dict[Path, Placing] = field(default_factory=dict)
    was_retried: bool = False
    usage: Usage = field(default_factory=Usage)
    remarks: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """The keys of the kept replies that are of no more use, once the result is stored."""
    _changed: dict[Path, tuple[object, str]] = field(default_factory=dict)
    """Where the examples replaced the model's value: what that was, and how."""

    async def read(self) -> None:
        context_size = await self.model.context_size_async()
        is_whole = False
        if self.task.is_focused(self.text, context_size):
            focused = await self.task.focus.read(self.text, self._passages)
            self.parts_read, self.doubts = focused.parts, focused.doubts
            self._validate(focused.data, "with the passages joined")
        elif joined := await self._in_chunks(context_size) or await self._whole():
            self._take(joined)
        else:
            is_whole = True
        if self.task.pool.examples:
            self._take_known_values()
            if is_whole:
                await self._ask_for_copies()
            self._take_placed_values()

    def is_paid(self, call: Call) -> bool:
        return "reply" in (self._get(call.purpose + call.text) or ())

    def must_stop(self, error: Exception) -> bool:
        """For the error of a call that only improves a value. With no store, the value mustn't be lost."""
        return bool(self.store) and (isinstance(error, OSError) or getattr(error, "stops_run", False))

    @property
    def plain(self) -> Any:
        return self.task.kind.as_plain(self.value)

    @property
    def changes(self) -> list[str]:
        return [
            f"{format_path(path)} {how}, where the model said {shown(said)}"
            for path, (said, how) in self._changed.items()
        ]

    @cached_property
    def _index(self) -> TextIndex:
        return TextIndex(self.text)

    async def _in_chunks(self, context_size: int | None) -> Joined | None:
        text, shape = self.text, self.task.kind.shape
        chunks = self.task.chunks(text, context_size)
        if self.store and self.store.has_version_1:
            size = self.task.chunk_tokens
            chunks = adopt_version_1(text, shape, size, lambda part: _is_version_1(self._get(part))) or chunks
        return await read_in_chunks(text, chunks, shape, self._chunk) if len(chunks) > 1 else None

    async def _whole(self) -> Joined | None:
        """Or in halves, if the text or its reply turns out to be too long."""
        try:
            self._raise_known_limit(self.text)
            is_last = not (self.task.second_reading or self.task.pool.examples)
            reply = await self._ask(self.task.call(self.text), is_last=is_last)
        except (TokenLimitError, ModelError) as error:
            if isinstance(error, ModelError) and error.kind != "too long":
                raise
            self._keep_limit(self.text, error)
            if (joined := await read_in_halves(self.text, error, self.task.kind.shape, self._chunk)) is None:
                raise
            return joined
        self.probabilities = reply.probabilities
        if reply.typed:
            self.value, self.data = reply.typed[0], reply.data
        else:
            self._validate(reply.data, "in the second reading" if self.task.is_reversed else "a kept reply")
        return None

    async def _passages(self, excerpt: str, type_: Any) -> Any:
        reply = await self._ask(self.task.focused_call(excerpt, type_))
        self.probabilities |= reply.probabilities
        return reply.data

    async def _chunk(self, text: str) -> Any:
        self._raise_known_limit(text)
        try:
            return (await self._ask(self.task.call(text, is_part=True))).data
        except TokenLimitError as error:
            self._keep_limit(text, error)
            raise

    async def _ask(self, call: Call, *, is_last: bool = False) -> _Reply:
        """Unless it is the document's last, the reply is kept, so that a stop doesn't waste it."""
        key = call.purpose + call.text
        if (entry := self._get(key)) and "reply" in entry:
            self.kept.append(self._key(key))
            self._count(Usage(**entry.get("usage", {})), entry["remarks"], entry.get("attempts", 1))
            return _Reply(untagged(json.loads(entry["reply"])), entry.get("probabilities", {}))
        try:
            with quoting(TextIndex(call.text).holds):
                answer = await self.model.run_async(call.request, call.type, **call.options)
        except (ReplyError, ModelError) as error:
            self.usage += error.usage or Usage()
            raise
        self._count(answer.usage, answer.remarks, answer.attempts)
        chances = dict(answer.probabilities if call.purpose else {})
        is_own = call.purpose and call.type is self.task.kind.type
        reply = _Reply(answer.data, chances, (answer.value,)) if is_own else _Reply(answer.value, chances)
        if self.store and not is_last:
            entry = {"remarks": answer.remarks, "usage": asdict(answer.usage), "attempts": answer.attempts}
            self._keep(key, entry | {"reply": json.dumps(tagged(reply.data)), "probabilities": chances})
        return reply

    def _count(self, usage: Usage, remarks: Sequence[str], attempts: int) -> None:
        self.usage += usage
        self.remarks += remarks
        self.was_retried |= attempts > 1

    def _take(self, joined: Joined) -> None:
        self.joined = joined
        if error := joined.error:
            self.kept = list(map(self._key, joined.doubted))
            error.usage = self.usage
            raise error
        self._validate(joined.data, "with the chunks joined")

    def _validate(self, data: Any, when: str) -> None:
        try:
            with quoting(self._index.holds):
                self.value, self.data = self.task.kind.validate(data), data
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            error = JoinError(f"{when}: {fault['msg']}", path=format_path(fault["loc"]))
            error.usage = self.usage
            raise error from None

    def _take_known_values(self) -> None:
        for path, rest, is_seen in self.task.pool.edges.trimmed(self.text, self.data):
            if (
                self._index.holds(rest)
                and self._change(path, rest, "is cut as in the examples")
                and not is_seen
            ):
                said = shown(self._changed[path][0])
                self.doubts[format_path(path)] = (
                    f"the model said {said}, but the examples leave such words out"
                )
        for path, known in self.task.pool.known_values(self.text, self.plain):
            self._change(path, known, "is as in a like example")

    def _take_placed_values(self) -> None:
        self.placings = self.task.pool.placings(self._index, self.data)
        for path, placing in self.placings.items():
            if placing.can_yield and self._change(path, placing.rival, "is placed by the examples"):
                changed = self._changed.get(path)
                self.placings[path] = (
                    placing.swapped(changed[0]) if changed else Placing(placing.rival_chance)
                )

    def _change(self, path: Path, value: object, how: str) -> bool:
        said, _ = self._changed.get(path, (value_at(self.data, path), how))
        if is_taken := self._replace(path, value):
            self._changed[path] = said, how
            if said == value:
                del self._changed[path]
        return is_taken

    async def _ask_for_copies(self) -> None:
        """If this fails, the first values stay, and are doubted for not being in the text."""
        index, plain = self._index, self.plain
        paths = [
            path
            for path in self.task.pool.not_copied(index, plain)
            # What the model copied, a validator may have changed.
            if (said := value_at(self.data, path)) in (None, value_at(plain, path)) or not index.holds(said)
        ]
        try:
            reply = await self._ask(self.task.call_about(self.text, paths)) if paths else _Reply(None, {})
        except (ReplyError, ModelError) as error:
            if self.must_stop(error):
                raise
            return
        for path in paths:
            value, name = value_at(reply.data, path), format_path(path)
            if (value is None or index.holds(value)) and self._replace(path, value):
                self.probabilities |= {at: p for at, p in reply.probabilities.items() if at == name}

    def _replace(self, path: Path, value: object) -> bool:
        """Only if the type takes the new value, and leaves it as it is."""
        before = self.value, self.data
        with suppress(Exception):  # The type's own validators run here, and may raise anything.
            self._validate(with_value(self.data, path, value), "")
            [(_, taken)] = values_in(value_at(self.plain, path), nulls=True, into_lists=False)
            if taken == value or (isinstance(value, Decimal) and typed(taken) == value):
                self.probabilities.pop(format_path(path), None)
                self.doubts.pop(format_path(path), None)
                return True
        self.value, self.data = before
        return False

    def _key(self, text: str) -> str:
        return f"\0{self.name}\0{text}" if self.name else text

    def _get(self, text: str) -> dict[str, Any] | None:
        return self.store.get(self._key(text)) if self.store else None

    def _keep(self, text: str, entry: dict[str, Any]) -> None:
        if self.store:
            self.store.put(self._key(text), entry)
            self.kept.append(self._key(text))

    def _keep_limit(self, text: str, error: Exception) -> None:
        if isinstance(error, TokenLimitError):
            self._keep(text, {"limit": self._limit, "cause": error.cause, "usage": {}})

    def _raise_known_limit(self, text: str) -> None:
        """A reply that was cut off would be cut off again."""
        if (entry := self._get(text)) and entry.get("limit", "") == self._limit:
            self.kept.append(self._key(text))
            raise TokenLimitError(entry["cause"])

    @property
    def _limit(self) -> object:
        return {**self.model.options, **self.task.options}.get("max_tokens")


def _is_version_1(entry: dict[str, Any] | None) -> bool:
    return entry is not None and "reply" in entry and "usage" not in entry
