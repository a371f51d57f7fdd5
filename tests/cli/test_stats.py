import json
import sys
from collections.abc import Callable
from typing import Any

import pytest
import tiktoken
from click.testing import Result

Run = Callable[..., Result]


def test_a_table_is_counted_and_toon_advised(run: Run, vocabulary: Any) -> None:
    rows = [{"id": n, "name": f"Zoë {n}", "note": "<|endoftext|>"} for n in range(20)]
    _, *table, _, advice = run("stats", json.dumps(rows)).stdout.splitlines()
    counts = {row[:14].strip(): int(row[14:].split()[0].replace(",", "")) for row in table}
    assert list(counts) == ["JSON, indented", "JSON, compact", "TOON, comma", "TOON, tab", "TOON, pipe"]
    assert counts["JSON, indented"] == len(
        vocabulary.encode_ordinary(json.dumps(rows, indent=2, ensure_ascii=False))
    )
    assert table[0].count("█") == 30 > table[2].count("█") > 0
    best = min(counts, key=counts.__getitem__)
    assert advice.startswith(f"Use TOON with --delimiter {best.removeprefix('TOON, ')}: ")


def test_json_is_advised_when_it_is_smaller(run: Run, vocabulary: Any) -> None:
    assert "Use compact JSON" in run("stats", "[[1, [2]], [[3], 4]]").stdout


def test_a_missing_extra_gives_the_install_command(run: Run, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "tiktoken", None)
    assert 'pip install ".[tokens]"' in run("stats", "1").stderr


@pytest.mark.parametrize("error", [ConnectionError("no route"), ValueError("wrong hash")])
def test_a_failed_download_is_explained(run: Run, monkeypatch: pytest.MonkeyPatch, error: Exception) -> None:
    def fail(name: str) -> None:
        raise error

    monkeypatch.setattr(tiktoken, "get_encoding", fail)
    assert run("stats", "1").stderr == f"Error: can't download the o200k_base vocabulary: {error}\n"
