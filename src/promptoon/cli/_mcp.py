"""The `mcp` command."""

from typing import Any

import click


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option(
    "--format",
    type=click.Choice(["auto", "toon", "json", "csv"]),
    default="auto",
    help="What to write JSON results as. By default, whichever is cheapest.",
)
@click.option(
    "--skip", metavar="TOOL", multiple=True, help="Leave this tool's results as they are. Repeatable."
)
@click.option(
    "--text-only",
    is_flag=True,
    help="Remove output schemas and structured content, for a client that would show those to its model.",
)
def mcp(command: tuple[str, ...], format: Any, skip: tuple[str, ...], text_only: bool) -> None:
    """Run an MCP server, and shrink the JSON that its tools return.

    Everything else passes through. COMMAND starts a server that speaks on standard input and output.
    Needs the extra `mcp`.

    \b
    Example:
      promptoon mcp --skip read_file -- python server.py
    """
    import asyncio

    try:
        from promptoon.integrations.mcp import Rewriter, relay
    except ImportError:
        raise click.ClickException(
            'mcp needs the MCP SDK. In a checkout of promptoon, run: pip install ".[mcp]"'
        ) from None
    try:
        asyncio.run(relay(command, Rewriter(format, skip, text_only)))
    except OSError as error:
        raise click.ClickException(f"{command[0]}: {error.strerror or error}") from None
