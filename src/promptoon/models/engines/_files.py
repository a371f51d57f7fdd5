"""From a model's name to its files, and to the folder that keeps what an engine makes of them."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Final

from tqdm import tqdm

# Repositories often hold the same weights again as ONNX, GGUF or pickles.
_NEEDED_FILE: Final = re.compile(r"[^/]*\.(?:json|jinja|safetensors)")
# Which of several GGUF files to take, when none is named.
_PREFERRED: Final = ("Q4_0", "Q4_K_M", "Q4_K_S", "Q8_0")
_HUB_NAME: Final = re.compile(r"(?P<repository>[^/:]+(/[^/:]+)?)([/:](?P<choice>.+))?")
_LATER_PART: Final = re.compile(r"-(?!00001)\d{5}-of-\d{5}\.gguf$", re.IGNORECASE)
_FIRST_PART: Final = re.compile(r"-00001(-of-(\d{5})\.gguf)$", re.IGNORECASE)


def fetch(model: str) -> Path:
    """A folder of safetensors, or a GGUF file. `model` is an absolute path, or a name on the hub."""
    path = Path(model) if os.path.isabs(model) else _download(model)
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ValueError(f"{path} isn't a GGUF file. For safetensors, name their folder")
        return path
    if not path.exists():
        raise FileNotFoundError(f"there is no file or folder {path}")
    if (path / "config.json").is_file() and any(path.glob("*.safetensors")):
        return path
    if name := _choose_gguf([each.name for each in path.iterdir()], ""):
        return fetch(str(path / name))
    raise FileNotFoundError(f"expected config.json and .safetensors weights, or a GGUF file, in {path}")


def _parts(name: str) -> list[str]:
    """The files of a GGUF model, which may be split, from the name of the first."""
    if not (split := _FIRST_PART.search(name)):
        return [name]
    return [f"{name[: split.start()]}-{number:05}{split[1]}" for number in range(1, int(split[2]) + 1)]


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download

    if not (name := _HUB_NAME.fullmatch(model)):
        raise ValueError("expected owner/name, owner/name:Q4_0, owner/name/file.gguf or a path")
    repository, choice = name["repository"], name["choice"] or ""
    files, is_offline = _list_files(repository)
    download = partial(hf_hub_download, repository, local_files_only=is_offline)
    has_safetensors = any(re.fullmatch(r"[^/]*\.safetensors", each) for each in files)
    if (choice or not has_safetensors) and (first := _choose_gguf(files, choice)):
        paths = list(map(download, _parts(first)))
        return Path(paths[0])
    if choice:
        raise FileNotFoundError(f"{repository} has no GGUF files, so {choice!r} names nothing")
    if not has_safetensors:
        raise FileNotFoundError(f"expected .safetensors weights or a GGUF file in {repository}")
    paths = list(map(download, filter(_NEEDED_FILE.fullmatch, files)))
    return Path(paths[-1]).parent


def _list_files(repository: str) -> tuple[list[str], bool]:
    """On the hub or else as far as they were downloaded, and whether the hub was out of reach."""
    from huggingface_hub import constants, list_repo_files

    try:
        return list_repo_files(repository), False
    except Exception:
        cached = Path(constants.HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))
        if not (reference := cached / "refs" / "main").is_file():
            raise
        snapshot = cached / "snapshots" / reference.read_text().strip()
        return [each.relative_to(snapshot).as_posix() for each in snapshot.rglob("*")], True


def _choose_gguf(files: Iterable[str], choice: str) -> str | None:
    """`choice` is a file's name, a quantization such as Q4_0, or empty. None if there are no GGUF models."""
    names = sorted(
        each
        for each in files
        if each.lower().endswith(".gguf")
        and not _LATER_PART.search(each)
        and not re.search("mmproj|imatrix\\.gguf$", each, re.IGNORECASE)
    )
    if not names or choice in names:
        return choice if names else None
    if len(names) == 1 and not choice:
        return names[0]
    for tag in [choice] if choice else _PREFERRED:
        pattern = re.compile(rf"(?<![a-z0-9]){re.escape(tag)}[-.]", re.IGNORECASE)
        if len(found := list(filter(pattern.search, names))) == 1:
            return found[0]
    raise ValueError(f"name one of its GGUF files: {', '.join(names)}")


def converted(source: Path, recipe: tuple[object, ...], name: str, write: Callable[[Path], None]) -> Path:
    """The folder in which `write` has made the file `name` of a model, now or in an earlier run."""
    files = sorted(path for path in source.glob("*") if _NEEDED_FILE.fullmatch(path.name))
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    # Named after all that decides its content, so that stale weights are never loaded.
    digest = hashlib.sha256(repr((*recipe, stamps)).encode()).hexdigest()
    # The same rule as the Hugging Face cache follows, on every system.
    target = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "promptoon", digest[:16])
    if target.exists():
        return target
    tqdm.write(f"Quantizing the model into {target}, on this first start only", sys.stderr)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="partial-", dir=target.parent) as scratch:
        partial = Path(scratch, "model")
        partial.mkdir()
        write(partial / name)
        try:
            partial.rename(target)
        except OSError:
            if not target.exists():  # If it does, another process finished the same work first.
                raise
    return target
