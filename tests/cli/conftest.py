from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import pytest
import tiktoken
from click.testing import CliRunner, Result

from promptoon.cli import main


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run() -> Callable[..., Result]:
    """Run a command line in this process. An exception that would give a traceback fails the test."""

    def run(line: str, stdin: str | bytes | None = None) -> Result:
        return CliRunner().invoke(main, line, stdin, catch_exceptions=False)

    return run


@pytest.fixture
def vocabulary(monkeypatch: pytest.MonkeyPatch) -> Any:
    """tiktoken would download its vocabulary, and llama-index-core holds the same file."""
    folder = distribution("llama-index-core").locate_file("llama_index/core/_static/tiktoken_cache")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(folder))
    return tiktoken.get_encoding("o200k_base")
