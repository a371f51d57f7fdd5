"""The `compare` command. Pydantic is imported late, so that the other commands start quickly."""

from __future__ import annotations

import json
import os
import random
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final

import click

from ._files import FileError, describe, read_text, write_line
from ._model_options import api_base_option, instructions_option, load_model, model_option, type_option
from ._options import PATH
from ._types import load_type

if TYPE_CHECKING:
    from promptoon.extraction import Arm, Outcome, Totals
    from promptoon.models import Model

    Outcomes = dict[str, dict[str, Outcome]]
    """By file, then by arm."""

_TYPICAL_REPLY: Final = 200
_ENOUGH_FILES: Final = 30


@click.command(context_settings={"show_default": True})
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@type_option
@instructions_option
@model_option
@api_base_option
@click.option("--expected", "answers", type=PATH, help="The right values, as the JSON lines of extract.")
@click.option("--sample", metavar="N", type=click.IntRange(1), default=10, help="How many files to try.")
@click.option("--max-tokens", metavar="N", type=click.IntRange(1), help="The limit on each reply.")
@click.option("--retries", metavar="N", type=click.IntRange(0), default=1, help="As in extract.")
@click.option("--jobs", metavar="N", type=click.IntRange(1), default=1, help="Files to work on at once.")
@click.option("--yes", is_flag=True, help="Don't ask before spending.")
@click.option("--dry-run", is_flag=True, help="Say what it would spend, and call no model.")
def compare(
    files: tuple[str, ...],
    reference: str,
    instructions: str,
    model: str | None,
    api_base: str | None,
    answers: str | None,
    sample: int,
    max_tokens: int | None,
    retries: int,
    jobs: int,
    yes: bool,
    dry_run: bool,
) -> None:
    """Find the layout that suits your model, type and documents.

    Runs each layout, and the provider's plain JSON Schema, on a sample of the files. Prints what each read
    and cost, how far they agree or how right they are, and the option to use.

    \b
    Examples:
      promptoon compare emails/*.txt --type tickets.py:Ticket --model openai/gpt-5-mini
      promptoon compare emails/*.txt --type schema.json --expected checked.jsonl --sample 50
    """
    from promptoon.extraction import arms_for
    from promptoon.models import ModelError, is_local

    kind = load_type(reference)
    expected = None if answers is None else _read_expected(answers, files, kind)
    texts = _read_sample(list(dict.fromkeys(files if expected is None else expected)), sample)
    lm = load_model(model, api_base, max_tokens, retries)
    outcomes: Outcomes = {}
    try:
        arms, notes = arms_for(lm, kind, instructions)
        click.echo("\n".join([*notes, _forecast(lm, arms, list(texts.values()), max_tokens)]), err=True)
        if dry_run:
            return
        if not (yes or lm._backend.server.is_self_hosted) and sys.stdin and sys.stdin.isatty():
            click.confirm("Go on?", abort=True, err=True)
        try:
            _run(arms, texts, 1 if is_local(lm.name) else jobs, outcomes)
        finally:
            if outcomes:  # They are paid for, even if the run stops here.
                _report(arms, outcomes, expected)
    except ModelError as error:
        raise click.ClickException(str(error)) from error


def _read_sample(files: list[str], count: int) -> dict[str, str]:
    """The same files give the same sample. One that can't be read is reported, and replaced."""
    texts: dict[str, str] = {}
    for file in random.Random(0).sample(sorted(files), len(files)):
        try:
            if not (text := read_text(file).strip()):
                raise FileError(file, "the file is empty")
            texts[file] = text
        except FileError as error:
            error.show()
        if len(texts) == count:
            break
    if not texts:
        raise click.ClickException("no file could be read")
    return texts


def _read_expected(path: str, files: Sequence[str], kind: Any) -> dict[str, object]:
    """The right value of each file that has one, spelt as the type spells it."""
    from pydantic import TypeAdapter

    from promptoon.extraction import as_data

    adapter = TypeAdapter(kind)
    names = {os.path.abspath(file): file for file in files}
    found: dict[str, object] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            record = json.loads(line) if line.strip() else None
            if record is None or (isinstance(record, dict) and record.get("error")):
                continue
            source = record.get("file", record.get("id")) if isinstance(record, dict) else None
            if not isinstance(source, str) or "value" not in record:
                raise FileError(path, f'line {number}: expected {{"file": ..., "value": ...}}')
            if file := names.get(os.path.abspath(source)):
                found[file] = as_data(adapter, adapter.validate_json(json.dumps(record["value"])))
        except (ValueError, RecursionError) as error:
            raise FileError(path, f"line {number}: {describe(error)}") from error
    if not found:
        raise FileError(path, "it has no value for any of these files")
    if missing := len(names) - len(found):
        click.echo(f"Leaving out {missing} of {len(names)} files, which have no expected value.", err=True)
    return found


def _forecast(lm: Model, arms: Sequence[Arm], texts: Sequence[str], max_tokens: int | None) -> str:
    from promptoon.extraction import estimate

    reply = min(max_tokens or _TYPICAL_REPLY, _TYPICAL_REPLY)
    usage = estimate(lm, arms, texts, reply)
    files = f"{len(texts)} file{'s' * (len(texts) > 1)}"
    price = "" if usage.cost is None else f", ${usage.cost:.4f}"
    return (
        f"{len(arms)} arms on {files} make {len(arms) * len(texts)} calls: "
        f"about {usage.input_tokens:,} input tokens and, at {reply} a reply, "
        f"{usage.output_tokens:,} reply tokens{price}. Retries and thinking add to that."
    )


def _run(arms: Sequence[Arm], texts: Mapping[str, str], jobs: int, outcomes: Outcomes) -> None:
    """A file's arms run together, so that whatever has finished can be compared."""
    from multiprocessing.pool import ThreadPool

    from tqdm import tqdm

    def process(file: str) -> tuple[str, dict[str, Outcome]]:
        return file, {arm.name: arm.run(texts[file]) for arm in arms}

    # Unlike an executor, this pool doesn't wait for calls in progress after Ctrl-C.
    with ThreadPool(jobs) as pool:
        finished = map(process, texts) if jobs == 1 else pool.imap_unordered(process, texts)
        outcomes.update(tqdm(finished, total=len(texts), unit="file", leave=False, disable=None))


def _report(arms: Sequence[Arm], outcomes: Outcomes, expected: Mapping[str, object] | None) -> None:
    from promptoon.calls import Usage
    from promptoon.extraction import by_arm, trials_of

    totals = by_arm(trial for file, each in outcomes.items() for trial in trials_of(file, each, expected))
    first = totals[arms[0].name]
    table = [["arm", "read", "input", "reply", "cost", "dollars", "seconds"]]
    table[0] += ["agreement"] if expected is None else ["F1", "cost per right value"]
    faults = []
    for name, arm in totals.items():
        dollars = sum((each[name].usage for each in outcomes.values()), Usage()).cost
        row = [name, f"{arm.read}/{len(outcomes)}", f"{arm.input_tokens:,}", f"{arm.output_tokens:,}"]
        row += [f"{arm.cost / first.cost:.2f}" if first.cost else "-"]
        row += ["-" if dollars is None else f"{dollars:.4f}", f"{arm.seconds:.1f}", f"{arm.f1:.2f}"]
        each_value = f"{arm.cost_per_right_value:,.0f}".replace("inf", "-")
        table.append(row if expected is None else [*row, each_value])
        errors = [(file, error) for file, each in outcomes.items() if (error := each[name].error) is not None]
        faults += [
            f"{name} failed on {click.format_filename(file)}: {error[:200]}" for file, error in errors[:1]
        ]
    write_line("\n".join([*_aligned(table), "", *faults, _advice(arms, totals, expected is not None)]))


def _aligned(table: list[list[str]]) -> list[str]:
    columns = [column for column in zip(*table, strict=True) if set(column[1:]) != {"-"}]
    widths = [max(map(len, column)) for column in columns]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in zip(*columns, strict=True)
    ]


def _advice(arms: Sequence[Arm], totals: Mapping[str, Totals], is_scored: bool) -> str:
    from promptoon.extraction import best_arm

    options = {arm.name: arm.options for arm in arms if arm.options is not None}
    ours = best_arm({name: totals[name] for name in options})
    if ours is None:
        return "No layout gave a reply that could be read."
    lines = []
    if len(totals[ours].trials) < _ENOUGH_FILES:
        lines.append(f"With under {_ENOUGH_FILES} files, trust the costs more than the scores.")
    if not is_scored:
        lines.append("Arms can agree and be wrong: give --expected to measure accuracy.")
    if (best := best_arm(totals)) not in options:
        lines.append(f"The provider's {best} did better than any layout.")
    chosen = ", ".join(f"{name}={value!r}".replace("'", '"') for name, value in options[ours].items())
    return "\n".join([*lines, f"Use {chosen}." if chosen else 'Use the default, output_format="auto".'])
