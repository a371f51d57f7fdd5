"""Try asking again about a null that the model wasn't sure of, on the tuning tasks that have nulls."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, get_args

import click

from benchmarks.evaluation.documents.corpora import Sample
from benchmarks.evaluation.peers import OPTIONS, TIMEOUT
from benchmarks.evaluation.report import markdown
from benchmarks.evaluation.tasks import Group, bookings, record
from promptoon import Model, ReplyError
from promptoon.evidence import TextIndex, letters
from promptoon.extraction import request_for

_DOUBTFUL: Final = 0.8


def outcomes(model: Model, group: Group, text: str, expected: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A second answer is taken only if it is in the text, and no other field has it."""
    request = request_for(group.instructions, text)
    first = model.run(request, group.type)
    taken = {letters(each) for each in first.data.values() if isinstance(each, str)}
    for name in (name for name, value in first.data.items() if value is None):
        is_doubtful = first.probabilities.get(name, 1) < _DOUBTFUL
        yield (
            "doubtful nulls" if is_doubtful else "other nulls",
            "right" if expected[name] is None else "wrong",
        )
        declared = group.type.model_fields[name].annotation
        ways = {"asked alone": declared, "asked alone, with null ruled out": get_args(declared)[0]}
        for way, type_ in ways.items() if is_doubtful else ():
            said = None
            with suppress(ReplyError):
                said = model.run(request, record("Answer", **{name: type_}), retries=0).data[name]
            kept = said if said and TextIndex(text).holds(said) and letters(said) not in taken else None
            yield way, "right" if letters(kept) == letters(expected[name]) else "wrong"


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--recorder", default="http://127.0.0.1:8101")
def main(folder: Path, recorder: str) -> None:
    sample = Sample(folder, "invoices", "tuning")
    cases = [(str(each.source), each.expected) for each in sample.cases()]
    invoices = Group("invoices", sample.corpus.instructions, sample.corpus.type, cases)
    for group, limit in (bookings(folder, 20), 600), (invoices, sample.corpus.max_tokens):
        options = OPTIONS | {"max_tokens": limit, "logprobs": True}
        model = Model("model", api_base=f"{recorder}/nulls/v1", timeout=TIMEOUT, max_retries=0, **options)
        with ThreadPoolExecutor(len(group.cases)) as pool:
            found = pool.map(list, [outcomes(model, group, *case) for case in group.cases])
            counts = Counter(each for task in found for each in task)
        rows = [[way, str(counts[way, "right"]), str(counts[way, "wrong"])] for way in dict(sorted(counts))]
        click.echo(markdown(iter([[group.name, "right", "wrong"], *rows])))


if __name__ == "__main__":
    main()
