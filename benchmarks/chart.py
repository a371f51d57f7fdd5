"""Draw the accuracy evaluation's results as an SVG chart: F1 beside tokens, a row for each arm."""

from html import escape
from pathlib import Path

import click

from benchmarks.scores import RESULTS, Summary, read_results, summarize

NAMES = {
    "promptoon-grammar": "promptoon, primer, grammar",
    "promptoon-primer": "promptoon, primer",
    "promptoon": "promptoon, layout only",
    "json": "DSPy JSONAdapter",
    "chat": "DSPy ChatAdapter",
    "dspy-toon": "dspy-toon",
}
OURS, OTHERS = ("#0b6bcb", "#9cc5f2"), ("#6e7781", "#c9cfd6")  # A strong and a pale shade of each.
INK, FAINT = "#1f2328", "#59636e"
WIDTH, TOP, ROW, BAR = 880, 76, 34, 18
F1_LEFT, TOKENS_LEFT, PANEL = 245, 570, 250


def draw(summaries: list[Summary], caption: str) -> str:
    height = TOP + ROW * len(summaries) + 34
    most = max(summary.tokens / summary.tasks for summary in summaries)
    shapes = [
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
        *_heading(F1_LEFT, "Accuracy", "F1 with a 95% interval; more is better"),
        *_heading(TOKENS_LEFT, "Tokens per task", "prompt (dark) and reply (pale); less is better"),
        *(shape for i, summary in enumerate(summaries) for shape in _row(summary, TOP + ROW * i, most)),
        _text(20, height - 16, caption, f'fill="{FAINT}" font-size="12"'),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" font-size="14" '
        f'fill="{INK}" role="img">\n<title>Accuracy and tokens of each adapter</title>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


def _heading(x: int, title: str, note: str) -> list[str]:
    return [_text(x, 34, title, 'font-weight="bold"'), _text(x, 53, note, f'fill="{FAINT}" font-size="12"')]


def _row(summary: Summary, y: int, most_tokens: float) -> list[str]:
    strong, pale = OURS if summary.arm.startswith("promptoon") else OTHERS
    low, high = (F1_LEFT + PANEL * bound for bound in summary.interval)
    scale = PANEL / most_tokens / summary.tasks
    baseline = y + BAR - 4
    return [
        _text(20, baseline, NAMES[summary.arm]),
        _bar(F1_LEFT, y, PANEL, "#f0f2f4"),
        _bar(F1_LEFT, y, PANEL * summary.f1, strong),
        f'<path d="M{low:.1f} {y + 5}v8m0 -4H{high:.1f}m0 -4v8" stroke="{INK}" fill="none"/>',
        _text(F1_LEFT + PANEL + 8, baseline, f"{summary.f1:.2f}"),
        _bar(TOKENS_LEFT, y, scale * summary.tokens, pale),
        _bar(TOKENS_LEFT, y, scale * summary.prompt_tokens, strong),
        _text(TOKENS_LEFT + scale * summary.tokens + 8, baseline, f"{summary.tokens / summary.tasks:,.0f}"),
    ]


def _bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR}" fill="{colour}"/>'


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(text)}</text>'


@click.command(help=__doc__)
@click.option("--results", type=click.Path(exists=True, dir_okay=False, path_type=Path), default=RESULTS)
@click.option("--model", help="The model to draw, if the results hold several.")
@click.option(
    "--output", type=click.Path(path_type=Path), default=Path(__file__).parents[1] / "docs/accuracy.svg"
)
def main(results: Path, model: str | None, output: Path) -> None:
    rows = [
        r
        for r in read_results(results)
        if r.split == "report" and r.arm in NAMES and model in (None, r.model)
    ]
    models = sorted({row.model for row in rows})
    if len(models) != 1:
        raise click.ClickException(f"expected results for one model, but found {models}; see --model")
    summaries = sorted(summarize(rows), key=lambda summary: list(NAMES).index(summary.arm))
    tasks = len({row.task for row in rows})
    if unfinished := [summary.arm for summary in summaries if summary.tasks != tasks]:
        raise click.ClickException(f"these arms haven't run all {tasks} tasks: {', '.join(unfinished)}")
    name = models[0].rpartition("/")[2]
    caption = f"{name}, {tasks} extraction tasks, greedy, no demos. Tokens of fallback calls are counted."
    output.write_text(draw(summaries, caption), encoding="utf-8")


if __name__ == "__main__":
    main()
