from collections.abc import Callable
from pathlib import Path

import pytest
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
