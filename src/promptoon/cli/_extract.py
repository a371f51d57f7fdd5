"""The `extract` command. Its dependencies are imported late, so that the other commands start quickly."""

from __future__ import annotations

import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Final

import click

from ._files import FileError, describe, read_text, write_line
from ._options import PATH
from ._types import load_type

if TYPE_CHECKING:
    from promptoon.models import Model
    from promptoon.prompts import Prompt

_INSTRUCTIONS: Final = "Extract the data from the text."


@dataclass(frozen=True)
class _Outcome:
    file: str
    fields: dict[str, Any]  # The rest of the file's JSON line.
    prompt_tokens: int = 0
    reply_tokens: int = 0


def _check_instructions(context: click.Context, option: click.Parameter, value: str) -> str:
    if not value.strip():
        raise click.BadParameter("the text is blank")
    return value


def _check_address(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.lower().startswith(("http://", "https://")):
        raise click.BadParameter(f"expected a URL such as http://localhost:8080/v1, but got {value!r}")
    return value


@click.command()
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("--type", "reference", required=True, help="FILE.py:NAME, MODULE:NAME or SCHEMA.json.")
@click.option(
    "--instructions",
    default=_INSTRUCTIONS,
    show_default=True,
    callback=_check_instructions,
    help="What the model is to do.",
)
@click.option("--model", help="PROVIDER/NAME, or local:NAME for a Hugging Face model. Default: a local one.")
@click.option("--api-base", metavar="URL", callback=_check_address, help="An OpenAI-compatible server.")
@click.option("--max-tokens", metavar="N", type=click.IntRange(1), help="The limit on each reply.")
@click.option(
    "--retries",
    metavar="N",
    type=click.IntRange(0),
    default=1,
    show_default=True,
    help="Times to send back a bad reply.",
)
@click.option(
    "--jobs", metavar="N", type=click.IntRange(1), default=1, help="Calls to run at once, on a hosted model."
)
@click.option("--dry-run", is_flag=True, help="Print the messages for each file, and call no model.")
def extract(
    files: tuple[str, ...],
    reference: str,
    instructions: str,
    model: str | None,
    api_base: str | None,
    max_tokens: int | None,
    retries: int,
    jobs: int,
    dry_run: bool,
) -> None:
    """Extract a typed value from each text file with a language model.

    Prints a JSON line for each file as it finishes: {"file": ..., "value": ...}, or
    {"file": ..., "error": ...} if it failed. The exit status is 1 if any did.

    \b
    Examples:
      promptoon extract emails/*.txt --type tickets.py:Ticket
      promptoon extract emails/*.txt --type schema.json --model openai/gpt-4o-mini --jobs 8
      promptoon extract note.txt --type notes.py:Note --model llama --api-base http://localhost:8080/v1
    """
    from promptoon.models import LOCAL_MODEL, LOCAL_PREFIX, is_local

    name = LOCAL_PREFIX + LOCAL_MODEL if model is None else model
    if api_base is not None and is_local(name):
        raise click.UsageError("--api-base needs --model, with the name of a model that the server serves")
    kind = load_type(reference)
    lm = _load_model(name, api_base, max_tokens, retries)
    work = partial(_preview if dry_run else _ask, kind, lm)
    jobs = 1 if is_local(name) else jobs  # One local call already uses every core.
    outcomes = _map(partial(_process, work, instructions), files, jobs)
    if not _report(outcomes, len(files)):
        sys.exit(1)


def _load_model(name: str, api_base: str | None, max_tokens: int | None, retries: int) -> Model:
    from promptoon.models import Model

    # The warnings of a provider that DSPy reaches repeat what is reported for each file.
    logging.getLogger("dspy.clients.lm").setLevel(logging.ERROR)
    if (
        api_base is not None
    ):  # The server is OpenAI-compatible, whatever its own name for the model starts with.
        name = f"openai/{name.removeprefix('openai/')}"
    try:
        return Model(name, api_base=api_base, max_tokens=max_tokens, retries=retries)
    except Exception as error:
        raise click.ClickException(str(error)) from error


def _process(work: Callable[[str, Prompt], _Outcome], instructions: str, file: str) -> _Outcome:
    from promptoon.prompts import Untrusted, prompt, system

    try:
        text = read_text(file).strip()
    except FileError as error:
        return _Outcome(file, {"error": error.cause})
    if not text:
        return _Outcome(file, {"error": "the file is empty"})
    request = system("{instructions}", instructions=instructions) + prompt("{text}", text=Untrusted(text))
    return work(file, request)


def _preview(kind: Any, lm: Model, file: str, request: Prompt) -> _Outcome:
    return _Outcome(file, {"messages": lm._preview(request, kind)})


def _ask(kind: Any, lm: Model, file: str, request: Prompt) -> _Outcome:
    from pydantic import TypeAdapter

    usage = None
    try:
        answer = lm.run(request, kind)
        usage = answer.usage
        fields = {"value": json.loads(TypeAdapter(kind).dump_json(answer.value, by_alias=True))}
    except Exception as error:  # The type's own serializers run here, and may raise anything.
        usage, fields = getattr(error, "usage", usage), {"error": _cause(error)}
    return _Outcome(file, fields, *((usage.input_tokens, usage.output_tokens) if usage else ()))


def _cause(error: Exception) -> str:
    """Say why one file failed, or stop the run if every other file would fail in the same way."""
    from promptoon.models import ModelError
    from promptoon.replies import ReplyError

    if isinstance(error, ReplyError):
        return f"the reply can't be read: {error}"
    if isinstance(error, ModelError) and error._is_lasting:
        raise click.ClickException(str(error)) from error
    return str(error) if isinstance(error, ModelError) else describe(error)


def _map(process: Callable[[str], _Outcome], files: Sequence[str], jobs: int) -> Iterator[_Outcome]:
    from multiprocessing.pool import ThreadPool

    if jobs == 1:
        yield from map(process, files)
    else:
        # Unlike an executor, this pool doesn't wait for calls in progress after Ctrl-C.
        with ThreadPool(min(jobs, len(files))) as pool:
            yield from pool.imap_unordered(process, files)


def _report(outcomes: Iterator[_Outcome], total: int) -> bool:
    """Print each outcome as it comes, then the totals. Return whether every file succeeded."""
    from tqdm import tqdm

    succeeded = prompt_tokens = reply_tokens = 0
    try:
        with tqdm(total=total, unit="file", leave=False, disable=None) as bar:
            for outcome in outcomes:
                succeeded += "error" not in outcome.fields
                prompt_tokens += outcome.prompt_tokens
                reply_tokens += outcome.reply_tokens
                with tqdm.external_write_mode():
                    _show(outcome)
                bar.update()
    except (KeyboardInterrupt, click.ClickException):
        if prompt_tokens:  # They are paid for, though the run stops here.
            _show_totals(succeeded, total, prompt_tokens, reply_tokens)
        raise
    _show_totals(succeeded, total, prompt_tokens, reply_tokens)
    return succeeded == total


def _show(outcome: _Outcome) -> None:
    write_line(json.dumps({"file": outcome.file, **outcome.fields}, ensure_ascii=False))
    if "error" in outcome.fields:
        FileError(outcome.file, outcome.fields["error"]).show()


def _show_totals(succeeded: int, total: int, prompt_tokens: int, reply_tokens: int) -> None:
    tokens = f"{prompt_tokens + reply_tokens:,} tokens ({prompt_tokens:,} prompt, {reply_tokens:,} reply)"
    click.echo(f"{succeeded} of {total} files done, {tokens}", err=True)
