"""Compare DSPy adapters on extraction tasks, by accuracy and by tokens.

Every arm gets the same signatures, with no demos and greedy decoding. Finished results are kept, so the
same command resumes an interrupted run. To run an arm again, delete its lines from the results file.
Replies that DSPy has cached are reused, and their tokens counted. Needs DSPy 3.5.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import dspy
from promptoon.integrations.dspy._models import make_lm
from pydantic_core import to_jsonable_python
from tqdm import tqdm

from benchmarks.scores import (
    DEFINITIONS,
    RESULTS,
    Result,
    append_line,
    markdown_table,
    read_results,
    score,
    summarize,
)
from benchmarks.tasks import Task, load_tasks

OUR_ARMS: dict[str, dict[str, Any]] = {
    "promptoon-grammar": {"primer": True},
    "promptoon-primer": {"primer": True, "grammar": False},
    "promptoon": {"primer": False, "grammar": False},
}
ARMS = (*OUR_ARMS, "json", "chat", "dspy-toon")


def make_adapter(arm: str, retries: int) -> dspy.Adapter:
    if arm == "json":
        return dspy.JSONAdapter()
    if arm == "chat":
        return dspy.ChatAdapter()
    if arm == "dspy-toon":
        import dspy_toon

        return dspy_toon.ToonAdapter()
    from promptoon import ToonAdapter

    return ToonAdapter(retries=retries, **OUR_ARMS[arm])


def run_task(task: Task, arm: str, adapter: dspy.Adapter, lm: dspy.LM) -> tuple[Result, dict[str, Any]]:
    """Return the result, and a transcript that quotes the task."""
    lm = lm.copy()  # A fresh history holds this task's calls alone, retries and fallbacks among them.
    answer, failure = None, None
    try:
        with dspy.context(lm=lm, adapter=adapter):
            answer = to_jsonable_python(dspy.Predict(task.signature)(text=task.text).toDict())
    except Exception as error:
        # Adapters refuse replies with errors of many types. A model that gave no reply is not their fault.
        if isinstance(error, dspy.LMError) or not lm.history:
            raise
        failure = error
    responses = [call["response"] for call in lm.history]
    f1, right_values = score(task.expected, answer)
    result = Result(
        model=lm.model,
        arm=arm,
        task=task.id,
        split=task.split,
        f1=f1,
        right_values=right_values,
        calls=len(responses),
        prompt_tokens=sum(response.usage.input_tokens for response in responses),
        reply_tokens=sum(response.usage.output_tokens for response in responses),
        finish_reason=responses[-1].finish_reason,
        error=type(failure).__name__ if failure else None,
    )
    calls = [{"messages": call["messages"], "reply": call["response"].text} for call in lm.history]
    details = {"calls": calls, "answer": answer, "expected": task.expected, "error": failure and str(failure)}
    return result, asdict(result) | details


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--model", help="PROVIDER/NAME or local:NAME.  [default: LocalLM's model]")
@click.option("--api-base", help="The address of an OpenAI-compatible server.")
@click.option("--arm", "arms", type=click.Choice(ARMS), multiple=True, default=ARMS, help="May be repeated.")
@click.option("--split", type=click.Choice(["tune", "report"]), default="report")
@click.option(
    "--tasks",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with bookings.jsonl and mentions.jsonl, to run beside the built-in tasks.",
)
@click.option("--retries", type=click.IntRange(0), default=0, help="For promptoon's arms.")
@click.option("--max-tokens", type=click.IntRange(1), default=400, help="The limit on each reply.")
@click.option(
    "--results", type=click.Path(dir_okay=False, path_type=Path), default=RESULTS, show_default=False
)
@click.option(
    "--replies",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also log prompts and raw replies here. They quote the tasks.",
)
def main(
    model: str | None,
    api_base: str | None,
    arms: tuple[str, ...],
    split: str,
    folder: Path | None,
    retries: int,
    max_tokens: int,
    results: Path,
    replies: Path | None,
) -> None:
    lm = make_lm(model, api_base, temperature=0.0, max_tokens=max_tokens)
    tasks = {task.id: task for task in load_tasks(folder) if task.split == split}
    adapters = {
        f"{arm}, retries={retries}" if retries and "promptoon" in arm else arm: make_adapter(arm, retries)
        for arm in arms
    }

    def finished() -> list[Result]:
        return [
            r for r in read_results(results) if r.model == lm.model and r.arm in adapters and r.task in tasks
        ]

    done = {(result.arm, result.task) for result in finished()}
    # One arm at a time, so that a model's prefix cache can reuse the start of the previous prompt.
    pending = [(arm, task) for arm in adapters for task in tasks.values() if (arm, task.id) not in done]
    for arm, task in tqdm(pending, unit="task"):
        result, transcript = run_task(task, arm, adapters[arm], lm)
        if replies is not None:
            append_line(replies, transcript)
        append_line(results, asdict(result))
    click.echo(f"{lm.model}, {split} split\n\n{markdown_table(summarize(finished()))}\n\n{DEFINITIONS}")


if __name__ == "__main__":
    main()
