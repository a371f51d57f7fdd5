"""What a back end is given, and what it gives back."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from dataclasses import dataclass, field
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

    @abstractmethod
    def send(self, request: Request) -> Generator[Part, None, None]: ...

    async def send_async(self, request: Request) -> AsyncGenerator[Part, None]:
        parts = self.send(request)
        while (part := await asyncio.to_thread(next, parts, None)) is not None:
            yield part

    def identify(self) -> Server:
        """The kind of server, which may have to be asked."""
        return self.server

    async def identify_async(self) -> Server:
        return self.server

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """All that the user has set for a call with these options, `extra_body` flattened."""
        return {**options, **(options.get("extra_body") or {})}


def member(source: object, *path: str | int) -> Any:
    """What lies at a path through dicts, objects and lists, or None. Servers leave out what they like."""
    for step in path:
        if isinstance(step, int):
            source = source[step] if isinstance(source, list | tuple) and step < len(source) else None
        else:
            source = source.get(step) if isinstance(source, dict) else getattr(source, step, None)
    return source
