"""`promptoon mcp` between the SDK's client and a real server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from click.testing import CliRunner
from mcp import Client, MCPError, StdioServerParameters, types

from promptoon import Untrusted
from promptoon.cli import main
from promptoon.integrations.mcp import Rewriter

SHOP = [sys.executable, str(Path(__file__).with_name("shop.py"))]
PROXY = [sys.executable, "-m", "promptoon", "mcp"]
ROWS = [{"id": number, "item": "mug"} for number in range(3)]
CSV = "id,item\n0,mug\n1,mug\n2,mug"


def session(steps, *options, **settings):
    async def run():
        arguments = [*PROXY[1:], *options, "--", *SHOP]
        proxy = StdioServerParameters(command=PROXY[0], args=arguments, env={**os.environ, "SHOP_KEY": "k1"})
        with anyio.fail_after(180):
            async with Client(proxy, **settings) as client:
                await steps(client)

    anyio.run(run)


def texts(result):
    return [part.text for part in result.content]


def test_results_shrink_and_all_else_passes_until_the_server_dies():
    async def steps(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["orders"].output_schema["required"] == ["result"]
        result = await client.call_tool("orders", {"count": 3})
        assert (texts(result), result.structured_content) == ([CSV], {"result": ROWS})

        text = "Zoë's\u2028<b>\r\n" * 20_000
        assert texts(await client.call_tool("echo", {"text": text})) == [text]
        assert texts(await client.call_tool("setting")) == ["k1"]
        assert (await client.read_resource("shop://prices")).contents[0].text == '[{"id": 1}, {"id": 2}]'

        photo = await client.call_tool("photo")
        assert photo.content[0].data == "iVBORw=="
        assert Untrusted.tool_result(photo).value == "(not shown: image, image/png)\nA mug."

        failure = await client.call_tool("fail")
        assert Untrusted.tool_result(failure).value.startswith("The tool reported an error.\n")
        with pytest.raises(MCPError, match="shop://nothing"):
            await client.read_resource("shop://nothing")

        heard = []
        with anyio.CancelScope() as waiting:

            async def hear(*progress):
                heard.append(progress)
                waiting.cancel()

            await client.call_tool("wait", progress_callback=hear)
        assert heard == [(1, 2, "waiting")]
        assert texts(await client.call_tool("cancelled")) == ["true"]

        with pytest.raises(MCPError, match="The MCP server has stopped"):
            await client.call_tool("die")

    session(steps)


def test_the_options_under_the_older_handshake():
    async def steps(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["orders"].output_schema is None and tools["echo"].output_schema
        result = await client.call_tool("orders", {"count": 3})
        assert texts(result) == ["[3]{id,item}:\n  0,mug\n  1,mug\n  2,mug"]
        assert result.structured_content is None
        assert texts(await client.call_tool("echo", {"text": json.dumps(ROWS)})) == [json.dumps(ROWS)]

    session(steps, "--text-only", "--format", "toon", "--skip", "echo", mode="legacy")


def test_the_proxy_ends_with_its_server_though_the_client_stays():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*PROXY, sys.executable, "-c", "pass"], **pipes) as proxy:
        assert proxy.wait(120) == 1
        assert proxy.stdout.read() == b""
        assert proxy.stderr.read().decode() == f"Error: {sys.executable}: the server has stopped\n"


STUBBORN = """
import json, os, sys, time
request = json.loads(sys.stdin.readline())
print("not a message", flush=True)
print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"pid": os.getpid()}}), flush=True)
time.sleep(120)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_terminated_proxy_takes_its_server_with_it():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*PROXY, sys.executable, "-c", STUBBORN], **pipes) as proxy:
        proxy.stdin.write(b'{"jsonrpc": "2.0", "id": "a", "method": "unheard/of"}\n')
        proxy.stdin.flush()
        server = json.loads(proxy.stdout.readline())["result"]["pid"]
        proxy.terminate()
        assert proxy.wait(120) == 0
    with pytest.raises(ProcessLookupError):
        os.kill(server, 0)


def test_a_command_that_does_not_exist_is_named(tmp_path):
    result = CliRunner().invoke(main, ["mcp", "--", str(tmp_path / "nothing")], catch_exceptions=False)
    assert result.exit_code == 1 and "nothing: No such file" in result.stderr


def rewritten(result, **options):
    rewriter = Rewriter("auto", **options)
    rewriter.from_client(types.JSONRPCRequest(jsonrpc="2.0", id=1, method="tools/call", params={"name": "t"}))
    # The server numbers its own requests, and one of them is no answer.
    rewriter.from_server(types.JSONRPCRequest(jsonrpc="2.0", id=1, method="ping"))
    response = types.JSONRPCResponse(jsonrpc="2.0", id=1, result=json.loads(json.dumps(result)))
    rewriter.from_server(response)
    assert not rewriter.pending
    return response.result


PART = {"type": "text", "text": json.dumps(ROWS)}


@pytest.mark.parametrize(
    "result",
    [
        {"content": [PART], "isError": True},
        {"content": [PART | {"annotations": {"audience": ["user"]}}]},
        {"content": [7, {"type": "text"}, {"type": "new", "text": PART["text"]}]},
        {"content": None},
        {"task": {"taskId": "1"}},
    ],
)
def test_what_is_not_a_result_for_the_model_is_untouched(result):
    assert rewritten(result) == result


def test_a_part_keeps_its_other_fields_and_structured_content_is_never_lost():
    assert rewritten({"content": [PART | {"_meta": {"a": 1}}]})["content"] == [
        {"type": "text", "text": CSV, "_meta": {"a": 1}}
    ]
    result = rewritten({"content": [PART | {"text": "Done."}], "structuredContent": ROWS}, text_only=True)
    assert result == {"content": [PART | {"text": "Done."}, PART | {"text": CSV}]}
