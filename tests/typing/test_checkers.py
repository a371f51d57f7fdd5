"""Runs mypy, mypy with the plugin, and pyright over code that must pass and code that must fail."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from promptoon.mypy import _registered_classes

# The cases end in .txt because they hold t-strings, which tools set to an older Python can't parse.
CASES = Path(__file__).parent / "cases"
SOURCE = Path(__file__).parents[2] / "src"
CHECKERS = ("mypy", "plugin", "pyright")

MYPY_CONFIG = """
[tool.mypy]
strict = true
python_version = "3.14"
mypy_path = {source}
plugins = {plugins}
follow_imports = "silent"

[[tool.mypy.overrides]]
module = ["promptoon.integrations.dspy.*", "promptoon.replies.*", "numpy.*", "rich.*"]
follow_imports = "skip"
follow_imports_for_stubs = true

[tool.promptoon]
renderers = ["fractions.Fraction"]
"""

Errors = dict[tuple[str, int], list[str]]


def run(folder: Path, *command: str) -> str:
    done = subprocess.run([sys.executable, "-m", *command], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout


def run_mypy(folder: Path, name: str) -> Errors:
    plugins = ["promptoon.mypy"] if name == "plugin" else []
    config = MYPY_CONFIG.format(source=json.dumps(str(SOURCE)), plugins=json.dumps(plugins))
    (folder / f"{name}.toml").write_text(config, encoding="utf-8")
    output = run(folder, "mypy", f"--config-file={name}.toml", f"--cache-dir=.{name}", "--output=json", ".")
    errors: Errors = defaultdict(list)
    for found in map(json.loads, output.splitlines()):
        if found["severity"] == "error":
            errors[found["file"], found["line"]].append(found["message"])
    return errors


def run_pyright(folder: Path) -> Errors:
    config = {"pythonVersion": "3.14", "extraPaths": [str(SOURCE)]}
    (folder / "pyrightconfig.json").write_text(json.dumps(config), encoding="utf-8")
    output = run(folder, "pyright", "--outputjson", "--pythonpath", sys.executable)
    errors: Errors = defaultdict(list)
    for found in json.loads(output)["generalDiagnostics"]:
        errors[Path(found["file"]).name, found["range"]["start"]["line"] + 1].append(found["message"])
    return errors


def expected_errors(checker: str) -> dict[tuple[str, int], str]:
    expected = {}
    for number, line in enumerate((CASES / "rejected.py.txt").read_text(encoding="utf-8").splitlines(), 1):
        for names, word in re.findall(r"(?:  #|;) ([a-z, ]+): ([^;]+)", line):
            if names == "all" or checker in names.split(", "):
                expected["rejected.py", number] = word
    return expected


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("typing")
    for case in CASES.iterdir():
        (folder / case.stem).write_bytes(case.read_bytes())
    return folder


@pytest.fixture(scope="module")
def errors(folder: Path) -> dict[str, Errors]:
    with ThreadPoolExecutor() as pool:
        runs = pool.map(
            lambda name: run_pyright(folder) if name == "pyright" else run_mypy(folder, name), CHECKERS
        )
        return dict(zip(CHECKERS, runs, strict=True))


@pytest.mark.parametrize("checker", CHECKERS)
def test_right_code_is_accepted(errors: dict[str, Errors], checker: str) -> None:
    expected = expected_errors(checker)
    assert {line: messages for line, messages in errors[checker].items() if line not in expected} == {}


@pytest.mark.parametrize("checker", CHECKERS)
def test_wrong_code_is_rejected_naming_the_culprit(errors: dict[str, Errors], checker: str) -> None:
    expected = expected_errors(checker)
    assert len(expected) > 15
    found = {line: " ".join(errors[checker].get(line, [])) for line in expected}
    assert {line: (word, found[line]) for line, word in expected.items() if word not in found[line]} == {}


def test_plugin_says_the_same_of_records_loaded_from_the_cache(
    errors: dict[str, Errors], folder: Path
) -> None:
    for name in ("accepted.py", "rejected.py"):
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write("edited = True\n")
    assert run_mypy(folder, "plugin") == errors["plugin"]


def test_registered_classes_can_be_listed_in_an_ini_file(tmp_path: Path) -> None:
    config = tmp_path / "mypy.ini"
    config.write_text("[mypy]\n[promptoon]\nrenderers = a.B,\n  c.D\n", encoding="utf-8")
    assert _registered_classes(str(config)) == ("a.B", "c.D")
    assert _registered_classes(None) == ()
