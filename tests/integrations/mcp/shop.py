"""An MCP server on the official SDK, for the proxy to stand in front of."""

import os

import anyio
from mcp.server.mcpserver import Context, Image, MCPServer
from pydantic import BaseModel

server = MCPServer("shop")
was_cancelled = anyio.Event()


class Order(BaseModel):
    id: int
    item: str


@server.tool()
def orders(count: int) -> list[Order]:
    return [Order(id=number, item="mug") for number in range(count)]


@server.tool()
def echo(text: str) -> str:
    return text


@server.tool()
def setting() -> str:
    return os.environ["SHOP_KEY"]


@server.tool()
def photo():
    return [Image(data=b"\x89PNG", format="png"), "A mug."]


@server.tool()
def fail() -> str:
    raise ValueError("out of stock")


@server.tool()
async def wait(context: Context) -> str:
    try:
        await context.report_progress(1, 2, "waiting")
        await anyio.sleep_forever()
    finally:
        was_cancelled.set()
    return "never"


@server.tool()
async def cancelled() -> bool:
    await was_cancelled.wait()
    return True


@server.tool()
def die() -> str:
    os._exit(3)


@server.resource("shop://prices")
def prices() -> str:
    return '[{"id": 1}, {"id": 2}]'


server.run()
