"""What escaping costs in tokens, and how restoring and summing scale.

python -m benchmarks.fences [FILE ...]

With no file it counts the HTML manual of IDLE, which comes with Python. Tokens are tiktoken's o200k_base.
"""

import sys
import sysconfig
from functools import partial
from pathlib import Path

import tiktoken

from benchmarks.timing import Call, best_times, print_header, print_row
from promptoon import Prompt, Untrusted, prompt
from promptoon.prompts import Fences, write_messages


def compare_escapes(files: list[Path]) -> None:
    """The text between a fence's tags, against the text as given."""
    encode = tiktoken.get_encoding("o200k_base").encode_ordinary
    print_header("file", "tokens", "full", "minimal")
    for file in files:
        text = file.read_text(encoding="utf-8")
        given = len(encode(text))
        fences = [Fences().wrap(text, "full"), Fences().wrap(text, "minimal")]
        counts = [len(encode(fence.partition("\n")[2].rpartition("\n")[0])) for fence in fences]
        print_row(file.name, f"{given:,}", *(f"{count / given - 1:+.1%}" for count in counts))


def restoring(size: int) -> Call:
    """Every row is copied, and every copy is in doubt: half of the rows hold `&amp;` themselves."""
    rows = [f"Unit {n} of R&{'amp;' * (n % 2)}D is open" for n in range(size)]
    request = prompt("{text}", text=Untrusted("\n".join(rows)))
    copies = [row.replace("&", "&amp;") for row in rows]

    def run() -> None:
        fences = Fences()
        write_messages(request, fences)
        assert list(map(fences.restore, copies)) == rows

    return run


def summing(size: int) -> Call:
    return partial(lambda parts: sum(parts, Prompt.empty).text, [prompt("{n}", n=n) for n in range(size)])


def compare_sizes() -> None:
    print_header("work", "2,000, ms", "20,000, ms", "ratio")
    for name, make in ("restore as many values", restoring), ("sum and write as many prompts", summing):
        small, large = best_times({"small": make(2000), "large": make(20_000)}, rounds=3).values()
        print_row(name, f"{small * 1e3:.1f}", f"{large * 1e3:.1f}", f"{large / small:.1f}")


if __name__ == "__main__":
    compare_escapes(
        [*map(Path, sys.argv[1:])] or [Path(sysconfig.get_path("stdlib"), "idlelib", "help.html")]
    )
    compare_sizes()
