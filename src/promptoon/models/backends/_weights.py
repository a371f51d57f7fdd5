"""Fetch a Hugging Face model, quantize it once, and load it once a process."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import tempfile
import threading
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

from tqdm import tqdm

if TYPE_CHECKING:
    from mistralrs import Runner

# Of the engine's formats, this one reads prompts fastest on a CPU.
_QUANTIZATION: Final = "Q4K"
# Repositories often hold the same weights again as ONNX, GGUF or pickles.
_NEEDED_FILES: Final = ["*.json", "*.jinja", "*.safetensors"]

# Without `dtype`, a CPU build widens the weights to 32 bits first: the same result in more memory.
_QUANTIZE: Final = """
import sys
from mistralrs import ModelDType, Runner, Which

_, source, target, quantization = sys.argv
try:
    which = Which.Plain(source, dtype=ModelDType.BF16, write_uqff=target)
    Runner(which, in_situ_quant=quantization, token_source="none")
except Exception as error:
    print(error)
    sys.exit(1)
"""

_runners: dict[str, Runner] = {}
_lock = threading.Lock()


def load_runner(model: str) -> Runner:
    """Return the engine for a hub id or a folder, loading it on first use."""
    with _lock:
        if model not in _runners:
            source = _fetch(model)
            quantized = _cache_folder(source)
            if not quantized.exists():
                tqdm.write(f"Quantizing {model} into {quantized}, on this first start only", sys.stderr)
                _quantize(source, quantized)
            tqdm.write(f"Loading {model}", sys.stderr)
            _runners[model] = _load(quantized)
        return _runners[model]


def _fetch(model: str) -> Path:
    from huggingface_hub import snapshot_download

    if os.path.isabs(model):
        folder = Path(model)
    else:
        folder = Path(snapshot_download(model, allow_patterns=_NEEDED_FILES, ignore_patterns="*/*"))
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise FileNotFoundError(f"expected config.json and .safetensors weights in {folder}")
    return folder


def _cache_folder(source: Path) -> Path:
    """Name a folder after all that decides its content, so that stale weights are never loaded."""
    files = sorted(path for pattern in _NEEDED_FILES for path in source.glob(pattern))
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    digest = hashlib.sha256(repr((version("mistralrs"), _QUANTIZATION, stamps)).encode()).hexdigest()
    # The same rule as the Hugging Face cache follows, on every system.
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "promptoon", digest[:16])


def _quantize(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="partial-", dir=target.parent) as scratch:
        partial = Path(scratch, "model")
        partial.mkdir()
        # The engine holds the GIL for minutes, which here would block Ctrl-C and every other thread.
        arguments = [str(source), str(partial / "weights.uqff"), _QUANTIZATION]
        child = subprocess.run(
            [sys.executable, "-c", _QUANTIZE, *arguments], stdout=subprocess.PIPE, text=True
        )
        if child.returncode:
            cause = child.stdout.strip() or f"exit status {child.returncode}, perhaps for lack of memory"
            raise RuntimeError(f"quantizing failed: {cause}")
        try:
            partial.rename(target)
        except OSError:
            if not target.exists():  # If it does, another process finished the same work first.
                raise


def _load(folder: Path) -> Runner:
    from mistralrs import Runner, Which

    shards = sorted(path.name for path in folder.glob("*.uqff"))
    which: Any = Which.Plain(model_id=str(folder), from_uqff=shards)  # The stubs don't make it a Which.
    # On a CPU the engine never evicts from its prefix cache, so memory would grow with every call.
    return Runner(which, token_source="none", prefix_cache_n=0)
