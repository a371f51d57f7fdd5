"""What a back end is given, and what it gives back."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from contextlib import closing, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from promptoon.calls import Usage
from promptoon.models.backends._servers import UNKNOWN, Server
from promptoon.prompts import Message


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    options: Mapping[str, Any] = field(default_factory=dict)
    """The user's, such as `temperature` and `extra_body`."""
    constraint: Mapping[str, Any] = field(default_factory=dict)
    """The body's fields that hold the reply to its layout."""
    stream: bool = False
    once: bool = False
    """The caller will do its own waiting, so a failed request is not to be repeated."""


@dataclass(frozen=True)
class Part:
    """A piece of a reply, or all of it."""

    text: str = ""
    finish_reason: object = None
    usage: Usage | None = None
    """Of the reply so far."""
    thinking: str = ""
    refusal: str = ""
    forget: Callable[[], None] | None = None
    """Takes the reply out of a cache."""


class Backend(ABC):
    """Turns a request into the parts of a reply, or raises ModelError."""

    model: str
    """Its name on the server."""
    server: Server = UNKNOWN
    takes_any_option = False
    repeats = False
    """Whether it repeats a failed request, unless that says `once`."""

    @abstractmethod
    def send(self, request: Request) -> Generator[Part, None, None]: ...

    async def send_async(self, request: Request) -> AsyncGenerator[Part, None]:
        """In a thread of its own. A pool would cap the calls at once, and hold up Ctrl-C until they end."""
        loop, abandoned = asyncio.get_running_loop(), threading.Event()
        arrived: asyncio.Queue[Part | BaseException | None] = asyncio.Queue()

        def put(item: Part | BaseException | None) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(arrived.put_nowait, item)

        def pump() -> None:
            try:
                with closing(self.send(request)) as parts:
                    for part in takewhile(lambda _: not abandoned.is_set(), parts):
                        put(part)
                put(None)
            except BaseException as error:
                put(error)

        threading.Thread(target=copy_context().run, args=(pump,), daemon=True).start()
        try:
            while (item := await arrived.get()) is not None:
                if isinstance(item, BaseException):
                    raise item
                yield item
        finally:
            abandoned.set()

    def priced(self, usage: Usage) -> Usage:
        """With its cost, if that can be known before a call."""
        return usage

    def lacks_price(self) -> bool:
        """Whether it is known already that calls will have no cost."""
        return self.server.is_self_hosted

    def identify(self) -> Server:
        """The kind of server, which may have to be asked."""
        return self.server

    async def identify_async(self) -> Server:
        return self.server

    def window(self, options: Mapping[str, Any]) -> int | None:
        """The most tokens that the model takes in a call with these options, if that is known."""
        return None

    def doubt_window(self) -> None:
        """Have `identify` ask for it again, since a server may have been restarted with another."""
        return

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """All that the user has set for a call with these options, `extra_body` flattened."""
        return {**options, **(options.get("extra_body") or {})}


def finish_reason_of(choice: object) -> Any:
    """LiteLLM, also as a gateway, reports a reason that it doesn't know as `stop`, and keeps it aside."""
    return member(choice, "provider_specific_fields", "native_finish_reason") or member(
        choice, "finish_reason"
    )


def member(source: object, *path: str | int) -> Any:
    """What lies at a path through dicts, objects and lists, or None. Servers leave out what they like."""
    for step in path:
        if isinstance(step, int):
            source = source[step] if isinstance(source, list | tuple) and step < len(source) else None
        else:
            source = source.get(step) if isinstance(source, dict) else getattr(source, step, None)
    return source
