"""The `stats` command."""

from collections.abc import Callable
from typing import Final

import click

from promptoon import toon

from ._files import blame, write_line
from ._json import format_json, read_json
from ._options import DELIMITERS, file_argument, lines_option

_VOCABULARY: Final = "o200k_base"
_BAR_WIDTH: Final = 30
_BASELINE: Final = "JSON, compact"


@click.command()
@file_argument
@lines_option
def stats(file: str, lines: bool) -> None:
    """Count a JSON file's tokens as JSON and as TOON.

    Reads FILE, or standard input without one. Needs the extra `tokens`.

    \b
    Example:
      promptoon stats orders.json
    """
    value = read_json(file, lines=lines)
    with blame(file):
        toons = {f"TOON, {name}": toon.dumps(value, delimiter=mark) for name, mark in DELIMITERS.items()}
    texts = {"JSON, indented": format_json(value, 2), _BASELINE: format_json(value), **toons}
    tokenize = _load_tokenizer()
    counts = {name: len(tokenize(text)) for name, text in texts.items()}
    write_line(f"{_table(counts)}\n\n{_advice(counts)}")


def _load_tokenizer() -> Callable[[str], list[int]]:
    try:
        import tiktoken
    except ImportError:
        raise click.ClickException(
            'stats needs tiktoken. In a checkout of promptoon, run: pip install ".[tokens]"'
        ) from None
    try:
        return tiktoken.get_encoding(_VOCABULARY).encode_ordinary
    except (OSError, ValueError) as error:  # The latter is for a download with the wrong hash.
        raise click.ClickException(f"can't download the {_VOCABULARY} vocabulary: {error}") from error


def _table(counts: dict[str, int]) -> str:
    rows = [f"{'format':<14} {'tokens':>10}  ({_VOCABULARY})"]
    for name, count in counts.items():
        bar = "█" * round(_BAR_WIDTH * count / max(counts.values()))
        rows.append(f"{name:<14} {count:>10,}  {bar}".rstrip())
    return "\n".join(rows)


def _advice(counts: dict[str, int]) -> str:
    best = min(DELIMITERS, key=lambda name: counts[f"TOON, {name}"])
    saved = counts[_BASELINE] - counts[f"TOON, {best}"]
    if saved <= 0:
        return "Use compact JSON: TOON saves no tokens on this data."
    share = saved / counts[_BASELINE]
    return f"Use TOON with --delimiter {best}: {share:.1%} fewer tokens than compact JSON."
