"""Fit the default weights of `confidence` on recorded replies, and report how well they rank errors."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import quantiles
from typing import Any, Final, NamedTuple

import click

from benchmarks.evaluation.documents.chart import line_chart
from benchmarks.evaluation.documents.corpora import CORPORA, Sample
from benchmarks.evaluation.documents.replay import RECORDINGS, replay
from benchmarks.evaluation.report import markdown
from promptoon import Document, Extraction
from promptoon.evidence import DEFAULT_WEIGHTS, PRIORS, Case, Signals, Weights, chance, confidence, fitted
from promptoon.extraction._judging import Judge
from promptoon.results import ValueType
from promptoon.scoring import score_document

FITTED: Final = Path(confidence.__file__).with_name("_fitted.py")
FIRMNESS: Final = 1.0
FOLDS: Final = 5
TOKENS: Final = {"tokens", "token_odds", "null_odds", "others_unsure"}
UNFITTED: Final = {"null", "in_row"}
"""The tuning nulls are nearly all of one field, and the rows are made to be hard, so neither is typical."""
ALONE, POOL, OTHER = "no examples", "the pool", "another model's reading"

Ranked = list[tuple[float, bool]]
"""For each value its confidence, and whether it is right."""


class Setting(NamedTuple):
    model: str
    known: str
    has_tokens: bool = True


@dataclass(frozen=True)
class Judged:
    """One result's values."""

    id: str
    setting: Setting
    cases: list[Case]

    def without_tokens(self) -> "Judged":
        cases = [
            case._replace(signals=_only(case.signals, case.signals.keys() - TOKENS)) for case in self.cases
        ]
        return replace(self, setting=self.setting._replace(has_tokens=False), cases=cases)

    def ranked(self, weights: Weights) -> Ranked:
        return [(chance(case.signals, weights), case.is_right) for case in self.cases]


def _only(signals: Signals, names: set[str]) -> dict[str, float]:
    return {name: strength for name, strength in signals.items() if name in names}


def judged(sample: Sample, models: Sequence[str], recordings: Path) -> Iterator[Judged]:
    """Each recorded result that has a value, in each setting.

    For tuning, a document that has no reply with an example shown is judged with the pool all the same.
    """
    kind = ValueType(sample.corpus.type)
    labels = {case.id: case.expected for case in sample.cases()}
    has_pool = (sample.folder / sample.name / "examples.jsonl").exists()
    pooled = ["examples-unshown"] * (sample.split == "tuning") + ["examples"]
    pooled = ["focused"] if sample.name == "contracts" else pooled

    def results(model: str, variant: str) -> dict[str, Extraction[Any]]:
        run = replay(model, variant, sample, recordings, partly=True)
        return {each.id: each for each in run.results if not each.error}

    def beside(result: Extraction[Any], other: Extraction[Any]) -> Extraction[Any]:
        document, others = Document(result.id, result.text), {OTHER: kind.as_plain(other.value)}
        found = Judge(kind.shape).judge(document, kind.as_plain(result.value), others=others).signals
        signals = {at: {**result.signals[at], **_only(found[at], {"agrees", "differs"})} for at in found}
        return replace(result, signals=signals)

    defaults = {model: results(model, "default") for model in models}
    for model, own in defaults.items():
        found = [(ALONE, each) for each in own.values()]
        learnt = {key: each for name in pooled * has_pool for key, each in results(model, name).items()}
        found += [(POOL, each) for each in learnt.values()]
        for theirs in [each for other, each in defaults.items() if other != model]:
            found += [(OTHER, beside(own[key], theirs[key])) for key in own if key in theirs]
        for known, result in found:
            verdicts = score_document(result, labels[result.id], kind.shape).verdicts
            cases = [Case(result.signals[at], is_right) for at, is_right in verdicts.items()]
            yield (each := Judged(result.id, Setting(model, known), cases))
            yield each.without_tokens()


def fit(documents: Sequence[Judged]) -> dict[str, float]:
    """A reply counts once, in however many settings it was judged."""
    views = Counter((each.id, each.setting.model) for each in documents)
    cases = [
        case._replace(share=1 / views[each.id, each.setting.model])
        for each in documents
        for case in each.cases
    ]
    cases = [case._replace(signals=_only(case.signals, case.signals.keys() - UNFITTED)) for case in cases]
    return fitted(cases, PRIORS, FIRMNESS)


def cross_validated(documents: Sequence[Judged]) -> Iterator[tuple[Setting, Ranked]]:
    ids = sorted({each.id for each in documents})
    for fold in range(FOLDS):
        held = set(ids[fold::FOLDS])
        weights = fit([each for each in documents if each.id not in held])
        yield from ((each.setting, each.ranked(weights)) for each in documents if each.id in held)


def auroc(values: Ranked) -> float | None:
    """The chance that a right value is surer than a wrong one. A tie counts half."""
    wrong = sorted(sure for sure, is_right in values if not is_right)
    wins = [bisect_left(wrong, sure) + bisect_right(wrong, sure) for sure, is_right in values if is_right]
    return sum(wins) / (2 * len(wins) * len(wrong)) if wins and wrong else None


def errors_among_surest(values: Ranked) -> list[float]:
    """For each count from 1 up, the errors among that many of the surest. Tied values share theirs."""
    ties: dict[float, list[bool]] = {}
    for sure, is_right in sorted(values, reverse=True):
        ties.setdefault(sure, []).append(not is_right)
    return list(accumulate(share for tie in ties.values() for share in [sum(tie) / len(tie)] * len(tie)))


def table(by_setting: Mapping[Setting, list[Ranked]]) -> Iterator[list[str]]:
    yield ["model", "with", "token probabilities", "wrong values", "AUROC", "wrong in the least sure fifth"]
    for (model, known, has_tokens), documents in by_setting.items():
        values, choose = _all(documents), Random(0).choices
        if (area := auroc(values)) is None:
            continue
        draws = (auroc(_all(choose(documents, k=len(documents)))) for _ in range(500))
        cuts = quantiles([each for each in draws if each is not None], n=40)
        errors = errors_among_surest(values)
        caught = 1 - errors[len(values) - len(values) // 5 - 1] / errors[-1]
        figures = f"{errors[-1]:.0f} of {len(values)}", f"{area:.2f} ({cuts[0]:.2f} to {cuts[-1]:.2f})"
        yield [model, known, "yes" if has_tokens else "no", *figures, f"{caught:.0%}"]


def chart(by_setting: Mapping[Setting, list[Ranked]]) -> str:
    lines = {}
    for (model, known, has_tokens), documents in by_setting.items():
        if has_tokens and known != OTHER:
            errors = errors_among_surest(_all(documents))
            counts = sorted({max(1, len(errors) * step // 50) for step in range(5, 51)})
            lines[f"{model}, {known}"] = [(n / len(errors), errors[n - 1] / n) for n in counts]
    return line_chart(lines, "values left unchecked, surest first", "wrong among those")


def _all(documents: Sequence[Ranked]) -> Ranked:
    return [value for each in documents for value in each]


def _grouped(ranked: Iterator[tuple[Setting, Ranked]]) -> dict[Setting, list[Ranked]]:
    groups: dict[Setting, list[Ranked]] = {}
    for setting, values in ranked:
        groups.setdefault(setting, []).append(values)
    order = [ALONE, POOL, OTHER]
    return {key: groups[key] for key in sorted(groups, key=lambda s: (s.model, order.index(s.known), -s[2]))}


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("action", type=click.Choice(["fit", "report"]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--corpus", "corpora", type=click.Choice(list(CORPORA)), multiple=True)
@click.option("--count", type=click.IntRange(1), help="Only each corpus's first documents.")
@click.option("--recordings", type=click.Path(path_type=Path), default=RECORDINGS, show_default=False)
@click.option("--weights", type=click.Path(path_type=Path), default=FITTED, show_default=False)
@click.option("--chart", "svg", type=click.Path(path_type=Path), help="An .svg file to write.")
def main(
    action: str,
    folder: Path,
    corpora: tuple[str, ...],
    count: int | None,
    recordings: Path,
    weights: Path,
    svg: Path | None,
) -> None:
    """`fit` reads only the tuning splits, and its table is cross-validated. `report` reads the others."""
    split = "tuning" if action == "fit" else "reported"
    names = corpora or (tuple(CORPORA) if action == "fit" else ("receipts", "invoices"))
    models = sorted(path.stem for path in recordings.glob("*.jsonl"))
    samples = [Sample(folder, name, split, count) for name in names]
    documents = [each for sample in samples for each in judged(sample, models, recordings)]
    if not documents:
        raise click.ClickException(f"{recordings} has no reply on the {split} split")
    if action == "fit":
        opening = weights.read_text(encoding="utf-8").partition(" = ")[0]
        lines = "".join(f"    {json.dumps(name)}: {each},\n" for name, each in sorted(fit(documents).items()))
        weights.write_text(f"{opening} = {{\n{lines}}}\n", encoding="utf-8")
        by_setting = _grouped(cross_validated(documents))
    else:
        by_setting = _grouped((each.setting, each.ranked(DEFAULT_WEIGHTS)) for each in documents)
    click.echo(markdown(table(by_setting)))
    if svg:
        svg.write_text(chart(by_setting), encoding="utf-8")


if __name__ == "__main__":
    main()
