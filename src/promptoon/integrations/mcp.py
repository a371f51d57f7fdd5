"""A proxy between an MCP client and a server on standard input and output, which shrinks tools' results.

It joins the SDK's two transports and holds no session, so that it passes on methods, capabilities and
versions of the protocol that it has never heard of.
"""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Collection, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import groupby
from typing import Any, Final, cast

import anyio
from mcp import types
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from promptoon.prompts import Format, repeats, result_text, shrink

Json = dict[str, Any]

# How long a server may take to answer what it was asked before the client hung up.
_GRACE_SECONDS: Final = 2
_CLOSED: Final = (anyio.BrokenResourceError, anyio.ClosedResourceError)


class Rewriter:
    """Follows the messages of one connection, with no I/O.

    Attributes:
        pending: The client's requests that have no answer yet.
    """

    def __init__(self, format: Format, skip: Collection[str] = (), text_only: bool = False) -> None:
        self._format, self._skip, self._text_only = format, list(skip), text_only
        self.pending: dict[int | str, types.JSONRPCRequest] = {}

    def from_client(self, message: types.JSONRPCMessage) -> None:
        if isinstance(message, types.JSONRPCRequest):
            self.pending[message.id] = message
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            cancelled = (message.params or {}).get("requestId")
            if isinstance(cancelled, int | str):
                self.pending.pop(cancelled, None)

    def from_server(self, message: types.JSONRPCMessage) -> None:
        """Rewrites the message in place."""
        if not isinstance(message, types.JSONRPCResponse | types.JSONRPCError) or message.id is None:
            return
        request = self.pending.pop(message.id, None)
        if request is None or isinstance(message, types.JSONRPCError):
            return
        result = message.result
        if request.method == "tools/call" and (request.params or {}).get("name") not in self._skip:
            self._rewrite(result)
        elif request.method == "tools/list" and self._text_only and isinstance(result.get("tools"), list):
            for tool in result["tools"]:
                if isinstance(tool, dict) and tool.get("name") not in self._skip:
                    tool.pop("outputSchema", None)

    def _rewrite(self, result: Json) -> None:
        if not isinstance(parts := result.get("content"), list) or result.get("isError"):
            return
        content = []
        for fields, run in groupby(parts, key=_text_fields):
            if fields is None:
                content += list(run)
            else:
                texts = shrink([part["text"] for part in run], self._format)
                content += [fields | {"text": str.__str__(text)} for text in texts]
        if self._text_only and (structured := result.pop("structuredContent", None)) is not None:
            given = [part["text"] for part in parts if _text_fields(part)]
            if not repeats(given, structured):
                text = result_text({"structuredContent": structured}, self._format)
                content.append({"type": "text", "text": str.__str__(text)})
        result["content"] = content


def _text_fields(part: object) -> Json | None:
    """All but the text of a text part that is meant for the model. Only parts alike in these are joined."""
    if not (isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)):
        return None
    if isinstance(notes := part.get("annotations"), dict) and notes.get("audience") == ["user"]:
        return None
    return {key: value for key, value in part.items() if key != "text"}


async def relay(command: Sequence[str], rewriter: Rewriter) -> None:
    """Starts the server, and relays until the client hangs up.

    Raises:
        OSError: The server can't be started, or has stopped.
    """
    # The client chose this environment for the server. By default the SDK would pass on little of it.
    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(os.environ))
    has_stopped = False
    lines: asyncio.Queue[str] = asyncio.Queue(1)
    async with (
        stdio_client(server) as (from_server, to_server),
        stdio_server(stdin=cast(Any, _read(lines))) as (from_client, to_client),
    ):
        answered = anyio.Event()

        async def pass_requests() -> None:
            async for item in from_client:
                # The transport has answered a line that isn't a message.
                if isinstance(item, SessionMessage):
                    rewriter.from_client(item.message)
                    with suppress(*_CLOSED):
                        await to_server.send(item)
            with anyio.move_on_after(_GRACE_SECONDS):
                nonlocal answered
                while rewriter.pending:
                    answered = anyio.Event()
                    await answered.wait()
            tasks.cancel_scope.cancel()

        async def pass_answers() -> None:
            nonlocal has_stopped
            async for item in from_server:
                if isinstance(item, SessionMessage):
                    rewriter.from_server(item.message)
                    await to_client.send(item)
                    answered.set()
            has_stopped = True
            error = types.ErrorData(code=types.CONNECTION_CLOSED, message="The MCP server has stopped")
            for waiting in list(rewriter.pending):
                await to_client.send(
                    SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=waiting, error=error))
                )
            tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            if sys.platform != "win32":  # The server has a process group of its own, and wouldn't hear these.
                for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
                    asyncio.get_running_loop().add_signal_handler(number, tasks.cancel_scope.cancel)
            tasks.start_soon(pass_requests)
            tasks.start_soon(pass_answers)
        # The transport ends once its input has ended and its output is written.
        if lines.full():
            lines.get_nowait()
        lines.put_nowait("")
        async for _ in from_client:
            pass
        to_client.close()
    if has_stopped:
        raise ConnectionError("the server has stopped")


async def _read(lines: asyncio.Queue[str]) -> AsyncIterator[str]:
    """Standard input. The SDK's own reader can't be interrupted, and would outlive a server that died."""
    loop = asyncio.get_running_loop()

    def feed() -> None:
        # Python would wait at exit for the lock of `sys.stdin`, so this is a file of its own.
        with (
            suppress(RuntimeError, CancelledError),
            open(0, encoding="utf-8", errors="replace", closefd=False) as file,
        ):
            for line in file:
                if not line.isspace():
                    asyncio.run_coroutine_threadsafe(lines.put(line), loop).result()
            asyncio.run_coroutine_threadsafe(lines.put(""), loop).result()

    threading.Thread(target=feed, daemon=True).start()
    while line := await lines.get():
        yield line
