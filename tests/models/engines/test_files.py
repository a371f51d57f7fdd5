"""From a name to a model's files, with the hub's two functions replaced."""

import sys
from types import SimpleNamespace

import pytest

from promptoon.models import LocalBackend
from promptoon.models.engines import fetch
from promptoon.models.engines._files import converted

SEVERAL = ["m-Q8_0.gguf", "m-Q4_K_M.gguf", "m-IQ4_K_M.gguf", "mmproj-Q8_0.gguf", "README.md"]
WEIGHTS = ["config.json", "model.safetensors"]
SPLIT = ["Q4_0/m-Q4_0-00001-of-00002.gguf", "Q4_0/m-Q4_0-00002-of-00002.gguf"]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    snapshot = tmp_path / "models--o--m/snapshots/abc"

    def download(repository, name, local_files_only=False):
        assert repository == "o/m"
        hub.downloaded.append(name)
        (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
        (snapshot / name).write_bytes(b"GGUF")
        return snapshot / name

    hub = SimpleNamespace(
        files=[],
        downloaded=[],
        list_repo_files=lambda repository: hub.files,
        hf_hub_download=download,
        constants=SimpleNamespace(HF_HUB_CACHE=tmp_path),
    )
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    return hub


@pytest.mark.parametrize(
    ("name", "files", "downloaded"),
    [
        ("o/m", SEVERAL, ["m-Q4_K_M.gguf"]),
        ("o/m:q8_0", SEVERAL, ["m-Q8_0.gguf"]),
        ("o/m/m-IQ4_K_M.gguf", SEVERAL, ["m-IQ4_K_M.gguf"]),
        ("o/m", ["m-Q4_0.gguf", *SEVERAL], ["m-Q4_0.gguf"]),
        ("o/m", ["only.gguf"], ["only.gguf"]),
        ("o/m", SPLIT, SPLIT),
        ("o/m", [*WEIGHTS, "onnx/config.json", "model.bin", *SEVERAL], WEIGHTS),
        ("o/m:Q8_0", ["model.safetensors", *SEVERAL], ["m-Q8_0.gguf"]),
    ],
)
def test_only_one_set_of_weights_is_downloaded(hub, name, files, downloaded):
    hub.files = files
    assert fetch(name).exists()
    assert hub.downloaded == downloaded


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("o/m:Q2_K", SEVERAL, "name one of its GGUF files: m-IQ4_K_M.gguf, m-Q4_K_M.gguf, m-Q8_0.gguf$"),
        ("o/m", ["a-Q4_0.gguf", "b-Q4_0.gguf"], "name one of its GGUF files"),
        ("o/m:Q4_0", ["model.safetensors"], "has no GGUF files"),
        ("o/m", ["config.json", "model.bin"], "expected .safetensors weights or a GGUF file"),
    ],
)
def test_an_unclear_choice_downloads_nothing(hub, name, files, message):
    hub.files = files
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        fetch(name)
    assert not hub.downloaded


def test_a_downloaded_file_is_found_with_the_hub_out_of_reach(hub, tmp_path):
    def unreachable(repository):
        raise ConnectionError("offline")

    hub.list_repo_files = unreachable
    with pytest.raises(ConnectionError):
        fetch("o/m")
    file = hub.hf_hub_download("o/m", "m-Q8_0.gguf")
    (tmp_path / "models--o--m/refs").mkdir()
    (tmp_path / "models--o--m/refs/main").write_text("abc")
    assert fetch("o/m") == file


def test_a_path_names_a_gguf_file_or_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path.resolve() / "m.gguf"
    assert LocalBackend("local:m.gguf").model == str(file)
    assert LocalBackend("local:o/m/m.gguf").model == "o/m/m.gguf"
    with pytest.raises(FileNotFoundError, match="there is no file or folder"):
        fetch(str(file))
    file.write_bytes(b"<html>")
    with pytest.raises(ValueError, match="isn't a GGUF file"):
        fetch(str(file))
    file.write_bytes(b"GGUF")
    assert fetch(str(file)) == fetch(str(file.parent)) == file


def test_weights_are_converted_once_and_again_when_they_change(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    weights = tmp_path / "model.safetensors"

    def convert(text, recipe=(1,)):
        return (converted(tmp_path, recipe, "out", lambda file: file.write_text(text)) / "out").read_text()

    weights.write_text("old")
    assert [convert("a"), convert("b"), convert("c", recipe=(2,))] == ["a", "a", "c"]
    weights.write_text("newer")
    assert convert("d") == "d"
