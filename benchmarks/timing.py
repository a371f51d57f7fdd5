"""Time calls side by side, and print Markdown tables."""

import gc
import time
from collections.abc import Callable
from typing import TypeAlias

Call: TypeAlias = Callable[[], object]

SAMPLE_SECONDS = 0.02


def sample(call: Call, repeats: int) -> float:
    gc.collect()
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def best_times(calls: dict[str, Call], rounds: int) -> dict[str, float]:
    """Each call's least CPU time. The calls take turns, so that all meet the same noise."""
    repeats = {name: max(1, int(SAMPLE_SECONDS / max(sample(call, 1), 1e-6))) for name, call in calls.items()}
    samples = [{name: sample(call, repeats[name]) for name, call in calls.items()} for _ in range(rounds)]
    return {name: min(times[name] for times in samples) for name in calls}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
