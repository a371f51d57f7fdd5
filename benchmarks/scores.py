"""Score one answer, keep results in a JSON Lines file, and sum them up by arm."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, quantiles
from typing import Any

RESULTS = Path(__file__).parent / "results" / "accuracy.jsonl"

DEFINITIONS = """\
A value is a field that isn't null, or a whole row of a list. Letter case and row order are ignored.
F1 is the mean over tasks, with a 95% bootstrap interval. A reply that can't be read scores zero.
Tokens per exact reply and per right value divide all tokens spent, on failures too, by those counts."""


@dataclass(frozen=True)
class Result:
    """One arm on one task. It holds no text of the task or the reply."""

    model: str
    arm: str
    task: str
    split: str
    f1: float
    right_values: int
    calls: int
    prompt_tokens: int
    reply_tokens: int
    finish_reason: str
    error: str | None


@dataclass(frozen=True)
class Summary:
    arm: str
    tasks: int
    read: int
    cut_off: int
    f1: float
    interval: tuple[float, float]
    exact: int
    right_values: int
    prompt_tokens: int
    reply_tokens: int

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens


def score(expected: dict[str, Any], answer: dict[str, Any] | None) -> tuple[float, int]:
    """Return the F1 of an answer and its count of right values. `None` is a reply that couldn't be read."""
    if answer is None:
        return 0.0, 0
    wanted, given = Counter(_values(expected)), Counter(_values(answer))
    right, total = (wanted & given).total(), wanted.total() + given.total()
    return (2 * right / total if total else 1.0), right


def _values(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _values(child, f"{path}.{key}")
    elif isinstance(value, list):
        for row in value:
            yield path, frozenset(_values(row))
    elif value is not None:
        yield path, value.casefold() if isinstance(value, str) else value


def read_results(path: Path) -> list[Result]:
    return [Result(**json.loads(line)) for line in path.read_bytes().splitlines()] if path.exists() else []


def append_line(path: Path, record: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")


def summarize(results: Iterable[Result]) -> list[Summary]:
    by_arm = defaultdict(list)
    for result in sorted(results, key=lambda result: (result.arm, result.task)):
        by_arm[result.arm].append(result)
    return [
        Summary(
            arm=arm,
            tasks=len(rows),
            read=sum(row.error is None for row in rows),
            cut_off=sum(row.finish_reason == "length" for row in rows),
            f1=mean(row.f1 for row in rows),
            interval=_bootstrap([row.f1 for row in rows]),
            exact=sum(row.f1 == 1 for row in rows),
            right_values=sum(row.right_values for row in rows),
            prompt_tokens=sum(row.prompt_tokens for row in rows),
            reply_tokens=sum(row.reply_tokens for row in rows),
        )
        for arm, rows in by_arm.items()
    ]


def _bootstrap(scores: list[float]) -> tuple[float, float]:
    resample = random.Random(0).choices
    cuts = quantiles((sum(resample(scores, k=len(scores))) / len(scores) for _ in range(5000)), n=40)
    return cuts[0], cuts[-1]


def markdown_table(summaries: Iterable[Summary]) -> str:
    lines = [
        "| arm | replies read | cut off | F1 | exactly right | prompt tokens | reply tokens "
        "| tokens per exact reply | tokens per right value |",
        "| --- " * 9 + "|",
    ]
    for s in summaries:
        low, high = s.interval
        ratios = [f"{s.tokens / count:,.0f}" if count else "-" for count in (s.exact, s.right_values)]
        lines.append(
            f"| {s.arm} | {s.read} of {s.tasks} | {s.cut_off} | {s.f1:.2f} ({low:.2f} to {high:.2f}) "
            f"| {s.exact} | {s.prompt_tokens:,} | {s.reply_tokens:,} | {' | '.join(ratios)} |"
        )
    return "\n".join(lines)
