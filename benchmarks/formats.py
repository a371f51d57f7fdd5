"""Count the tokens of data in each format, to see how near `:auto` comes to the cheapest that loses nothing.

    python -m benchmarks.formats

Counts are in tiktoken's o200k_base. No model is called.
"""

import json
from collections.abc import Callable
from random import Random
from typing import Any

from benchmarks.datasets import flat_table, keyed_table, logs, orders, quoted_table
from benchmarks.timing import print_header, print_row
from promptoon import Untrusted, prompt
from promptoon.prompts import is_faithful, load_counter

_TOWNS = ["東京", "大阪", "Москва", "Αθήνα", "القاهرة", "서울", "दिल्ली"]
_REMARK = "the parcel came late and was left outside in heavy rain so please send another one soon"
_WORDS = _REMARK.split()


def _each(make: Callable[[Random, int], Any]) -> Callable[[int], Any]:
    def build(size: int) -> Any:
        random = Random(size)
        return [make(random, number) for number in range(size)]

    return build


def _sentence(random: Random) -> str:
    return " ".join(random.choices(_WORDS, k=random.randint(4, 20))).capitalize() + "."


SHAPES: dict[str, Callable[[int], Any]] = {
    "flat rows": lambda size: flat_table(size)["employees"],
    "flat rows under a key": flat_table,
    "keyed table": keyed_table,
    "rows with groups": lambda size: quoted_table(size)["tickets"],
    "orders": orders,
    "logs": logs,
    "readings": _each(lambda r, n: {"t": n * 60, "x": round(r.gauss(0, 9), 2), "y": r.choice([None, n])}),
    "prose": _each(lambda r, n: {"id": n, "body": f'{_sentence(r)} "{_sentence(r)}"\n{_sentence(r)}'}),
    "other scripts": _each(lambda r, n: {"from": r.choice(_TOWNS), "to": r.choice(_TOWNS), "km": n * 37}),
    "codes as text": _each(lambda r, n: {"zip": f"{r.randrange(10**5):05}", "note": r.choice(["", None])}),
    "links": _each(lambda r, n: {"url": f"https://example.com/{r.getrandbits(64):x}", "ok": n % 3 > 0}),
    "matrix": _each(lambda r, n: [round(r.random(), 3) for _ in range(6)]),
    "words": _each(lambda r, n: r.choice(_WORDS)),
    "sentences": _each(lambda r, n: _sentence(r)),
    "tagged": _each(lambda r, n: {"title": _sentence(r), "tags": r.sample(_WORDS, 3)}),
    "settings": lambda size: {f"{_WORDS[n % len(_WORDS)]}_{n}": [n, "on", True][n % 3] for n in range(size)},
}
SIZES = (3, 30, 500)


def counts(data: Any, count: Callable[[str], int]) -> list[int]:
    """As TOON, JSON, CSV and auto. CSV counts as 0 where it would lose something."""
    as_csv = prompt("{x:csv}", x=data).tokens(count=count) if is_faithful(data) else 0
    toon, as_json, auto = (
        prompt(each, x=data).tokens(count=count) for each in ("{x:toon}", "{x:json}", "{x:auto}")
    )
    return [toon, as_json, as_csv, auto]


def random_data(random: Random) -> Any:
    """Records of a random shape, some of them with gaps."""
    leaves: list[Callable[[], Any]] = [
        lambda: random.randrange(10 ** random.randint(1, 7)),
        lambda: round(random.uniform(-99, 999), 2),
        lambda: random.random() < 0.5,
        lambda: random.choice([None, *_WORDS]),
        lambda: random.choice(_WORDS).title(),
        lambda: random.choice(_TOWNS),
        lambda: _sentence(random),
        lambda: f"2025-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
    ]

    def shape(depth: int) -> Callable[[], Any]:
        roll = random.random() if depth else 0
        if depth > 2 or roll > 0.2:
            return random.choice(leaves)
        if roll > 0.1:
            item = shape(depth + 1)
            return lambda: [item() for _ in range(random.randint(0, 4))]
        fields = {name: shape(depth + 1) for name in random.sample(_WORDS, random.randint(2, 7))}
        present = random.choice([1, 1, 0.8])
        return lambda: {name: make() for name, make in fields.items() if random.random() < present}

    record = shape(0)
    return [record() for _ in range(random.choice([5, 20, 50]))]


def compare_formats(count: Callable[[str], int]) -> None:
    print_header(
        f"{SIZES[-1]} of", "TOON", "JSON", "CSV", "auto", f"auto over the cheapest, worst of {SIZES}"
    )
    for name, build in SHAPES.items():
        rows = [counts(build(size), count) for size in SIZES]
        worst = max(auto / min(filter(None, forms)) for *forms, auto in rows)
        print_row(name, *(f"{each:,}" if each else "loses" for each in rows[-1]), f"{worst:.3f}")
    rows = [counts(random_data(Random(seed)), count) for seed in range(300)]
    ratios = [auto / min(filter(None, forms)) for *forms, auto in rows]
    within = sum(ratio <= 1.03 for ratio in ratios)
    print(f"\nRandom shapes: {within} of {len(ratios)} within 3%, the worst at {max(ratios):.3f}\n")


def compare_tool_results(count: Callable[[str], int]) -> None:
    rows = flat_table(500)["employees"]
    results = {
        "one JSON text": {"content": json.dumps(rows)},
        "indented JSON": {"content": json.dumps(rows, indent=2)},
        "a text for each row, and structured content": {
            "content": [{"type": "text", "text": json.dumps(row)} for row in rows],
            "structuredContent": {"result": rows},
        },
        "rows in an envelope": {"content": json.dumps({"total": 500, "items": rows})},
    }
    print_header("500 rows as", "text", "auto")
    for name, result in results.items():
        texts = (Untrusted.tool_result(result, format=each).value for each in ("text", "auto"))
        print_row(name, *(f"{count(text):,}" for text in texts))


if __name__ == "__main__":
    compare_formats(load_counter())
    compare_tool_results(load_counter())
