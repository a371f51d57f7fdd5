"""What users install: its names, its start-up cost, and the wheel."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import promptoon

ROOT = Path(__file__).parents[1]


def run(*command, cwd=ROOT):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", *arguments)


def test_all_lists_exactly_the_public_names():
    from promptoon import adapter, prompts, replies

    from_the_codec = {"ToonDecodeError", "decode", "encode", "toon"}
    calls = {
        "Answer",
        "Exchange",
        "Model",
        "ModelError",
        "Usage",
        "Extraction",
        "Quoted",
        "extract",
        "extract_async",
    }
    parts = [adapter.__all__, prompts.__all__, replies.__all__, from_the_codec, calls]
    assert set(promptoon.__all__) == {name for part in parts for name in part}
    assert all(getattr(promptoon, name) for name in promptoon.__all__)
    with pytest.raises(AttributeError, match="Promt"):
        _ = promptoon.Promt


@pytest.mark.parametrize(
    ("name", "loaded"),
    [
        ("toon", []),
        ("prompt", []),
        ("ReplyFormat", ["pydantic"]),
        ("ask", ["pydantic"]),
        ("ToonAdapter", ["dspy", "pydantic"]),
    ],
)
def test_a_name_loads_only_what_it_needs(name, loaded):
    code = f"import sys; from promptoon import {name}; print(*sys.modules)"
    watched = {"dspy", "pydantic"} if "dspy" in loaded else {"dspy", "openai", "pydantic"}
    assert sorted(watched & {*run(sys.executable, "-c", code).split()}) == loaded


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--wheel", "--out-dir", folder)
    (found,) = folder.glob("*.whl")
    return found


@pytest.mark.package
def test_the_wheel_holds_the_package_its_types_and_the_licence_only(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name.rpartition(".dist-info/")[2] for name in archive.namelist()}
    sources = {path.relative_to(ROOT / "src").as_posix() for path in (ROOT / "src").rglob("*.py")}
    metadata = {"METADATA", "RECORD", "WHEEL", "entry_points.txt"}
    others = {"promptoon/py.typed", "promptoon/extraction/files/review.css", "licenses/LICENSE"}
    assert names == sources | metadata | others


@pytest.mark.package
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_extracts(source, wheel, server, tmp_path):
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    requirement = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    uv("pip", "install", "--python", programs / "python", requirement)
    (tmp_path / "kinds.py").write_text("Cities = list[str]", encoding="utf-8")
    (tmp_path / "trip.txt").write_text("From Oslo to Cairo.", encoding="utf-8")
    server.reply("[N]: Oslo,Cairo")

    options = ["--type", "kinds.py:Cities", "--model", "openai/m", "--api-base", server.url]
    output = run(programs / "promptoon", "extract", "trip.txt", *options, cwd=tmp_path)

    assert json.loads(output) == {"file": "trip.txt", "value": ["Oslo", "Cairo"]}
