"""Replay a weaker model that escalates to a stronger one, beside escalating as many documents at random."""

from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

import click

from benchmarks.evaluation.documents.corpora import CORPORA, Sample
from benchmarks.evaluation.documents.replay import RECORDINGS, replay, replaying
from benchmarks.evaluation.documents.variants import model_at, ours
from benchmarks.evaluation.report import markdown
from promptoon import score
from promptoon.scoring import Scores


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("corpus", type=click.Choice(list(CORPORA)))
@click.argument("split", type=click.Choice(["tuning", "reported"]))
@click.argument("count", type=click.IntRange(1), required=False)
@click.option("--weaker", default="smollm3-3b")
@click.option("--stronger", default="granite-3.3-2b")
@click.option("--recordings", type=click.Path(path_type=Path), default=RECORDINGS, show_default=False)
def main(
    folder: Path, corpus: str, split: str, count: int | None, weaker: str, stronger: str, recordings: Path
) -> None:
    sample = Sample(folder, corpus, split, count)
    weak, strong = (replay(model, "default", sample, recordings) for model in (weaker, stronger))
    with replaying(weaker, recordings) as (first, _), replaying(stronger, recordings) as (second, _):
        both = list(ours(sample, first, escalate_to=model_at(second, sample)))
    sent = sum(each.usage != alone.usage for each, alone in zip(both, weak.results, strict=True))

    def scored(results: list[Any]) -> Scores:
        return score(results, weak.expected, type_=sample.corpus.type)

    low, high = scored(weak.results), scored(strong.results)
    draws = (set(Random(seed).sample(range(len(both)), sent)) for seed in range(1000))
    at_random = mean(
        Scores([(high if at in drawn else low).documents[at] for at in range(len(both))]).f1.value
        for drawn in draws
    )
    rows = [
        ["variant", f"documents that {stronger} reads", "F1"],
        [f"{weaker} alone", "0", f"{low.f1.value:.3f}"],
        ["escalating at random", str(sent), f"{at_random:.3f}"],
        ["escalating the doubtful", str(sent), f"{scored(both).f1.value:.3f}"],
        [f"{stronger} alone", str(len(both)), f"{high.f1.value:.3f}"],
    ]
    click.echo(markdown(iter(rows)))


if __name__ == "__main__":
    main()
