"""Replaces a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole, and otherwise leaves nothing."""
    # Click's own atomic mode moves the new file into place even after a failed write.
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".promptoon-{secrets.token_hex(8)}")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
