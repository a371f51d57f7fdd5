"""Keeps what chunks told until the run is finished, so that one that stops doesn't pay for them again."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class ChunkStore:
    def __init__(self, journal: Path, run: object) -> None:
        self._path, self._run = journal.with_name(f".{journal.name}.chunks"), run
        self._database: sqlite3.Connection | None = None

    def get(self, text: str) -> str | None:
        if not self._path.exists():
            return None
        with self._opened() as database:
            found = database.execute("select told from chunks where key = ?", [self._key(text)]).fetchone()
        return str(found[0]) if found else None

    def __setitem__(self, text: str, told: str) -> None:
        with self._opened() as database:
            database.execute("replace into chunks values (?, ?)", [self._key(text), told])

    def close(self, *, is_needed: bool) -> None:
        if self._database:
            self._database.close()
        if not is_needed:
            self._path.unlink(missing_ok=True)

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(repr((self._run, text)).encode(), digest_size=16).digest()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._database is None:
                self._database = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
                self._database.execute("pragma synchronous = off")
                self._database.execute("create table if not exists chunks (key blob primary key, told text)")
            yield self._database
        except sqlite3.Error as error:
            raise OSError(f"{self._path}: {error}") from error
