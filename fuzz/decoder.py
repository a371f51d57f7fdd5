"""Fuzz the decoder: any input must give a value or a ToonDecodeError.

    python fuzz/decoder.py -max_total_time=600 -max_len=1024

An input's first byte picks the options. The flags are libFuzzer's.
"""

import sys
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["promptoon"]):
    from promptoon import toon
    from promptoon.toon import _columns

CORPUS = Path(__file__).with_name("corpus")
SEEDS = [
    {"id": -7, "name": 'a "b"\n\x01é', "rate": 1.5e-9, "ok": True, "tags": ["x", None], "more": {"a b": []}},
    {"rows": [{"n": n, "at": {"x": n / 2, "y": f"a,{n}"}} for n in range(3)]},
    {f"key {n}": {"a": n, "b": "text"} for n in range(3)},
    [1, [], {}, [[2, 3], {"a": 1}], {"rows": [{"a": 1}, {"a": 2}], "b": {"c": "-"}}],
]


def choose_reader(flags: int) -> Callable[[bytes], object]:
    strict = not flags & 1
    indent_size = 3 if flags & 2 else 2
    max_depth = 3 if flags & 4 else 200
    if flags & 8:
        options = {"strict": strict, "indentSize": indent_size, "maxDepth": max_depth}
        return partial(toon.decode, options=options)
    parse_float = Decimal if flags & 16 else None
    return partial(
        toon.loads, strict=strict, indent_size=indent_size, max_depth=max_depth, parse_float=parse_float
    )


def outcome(read: Callable[[bytes], object], document: bytes, fast_path_from: int) -> str | None:
    _columns.MIN_LENGTH, _columns.BLOCK = fast_path_from, 4
    try:
        return repr(read(document))
    except toon.ToonDecodeError as error:
        assert 1 <= error.line_number <= document.count(b"\n") + 1
        assert error.expected in str(error)
        return None


def check(data: bytes) -> None:
    if data:
        read, document = choose_reader(data[0]), data[1:]
        assert outcome(read, document, 1) == outcome(read, document, sys.maxsize), "the fast path differs"


def main() -> None:
    CORPUS.mkdir(exist_ok=True)
    documents = [toon.dumps(seed, delimiter=delimiter) for seed in SEEDS for delimiter in ",|\t"]
    for number, document in enumerate(documents):
        for flags in (0, 1, 9):
            (CORPUS / f"seed-{number}-{flags}").write_bytes(bytes([flags]) + document.encode())
    atheris.Setup([*sys.argv, str(CORPUS)], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
