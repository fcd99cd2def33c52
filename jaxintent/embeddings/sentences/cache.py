"""Sentence vectors that are kept, so that no text is encoded twice."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from jaxintent.io.cache import private_folder

MAX_BYTES = 512 << 20
_CHECK_BYTES = 8


class EmbeddingCache:
    """In memory and, if asked, on disk. There a text is known by a hash, and never written.

    The disk is only ever a help: a store that is damaged, locked or read-only is done without.
    """

    def __init__(self, on_disk: bool, reads_disk: bool = False) -> None:
        self.on_disk, self.reads_disk = on_disk, on_disk or reads_disk
        self._known: dict[bytes, np.ndarray] = {}

    def __deepcopy__(self, memo: object) -> EmbeddingCache:
        return self  # Clones of an estimator share it.

    def vectors(
        self, encoder: str, texts: Sequence[str], encode: Callable[[list[str]], np.ndarray]
    ) -> np.ndarray:
        """`encoder` is a fingerprint. `encode` is given the texts that are new."""
        keys = [hashlib.sha256(f"{encoder}\n{text}".encode()).digest()[:16] for text in texts]
        if self.reads_disk and (unknown := [key for key in keys if key not in self._known]):
            self._read(unknown)
        if new := {k: text for k, text in zip(keys, texts, strict=True) if k not in self._known}:
            self._known.update(zip(new, encode(list(new.values())), strict=True))
            if self.on_disk:
                self._write(list(new))
        return np.stack([self._known[key] for key in keys])

    def _read(self, keys: list[bytes]) -> None:
        with _store() as store:
            for key in keys:
                for (data,) in store.execute("SELECT data FROM vectors WHERE key = ?", (key,)):
                    if data == _sealed(key, data[_CHECK_BYTES:]):
                        self._known[key] = np.frombuffer(data, np.float32, offset=_CHECK_BYTES)
            used = ((time.time(), key) for key in keys if key in self._known)
            store.executemany("UPDATE uses SET time = ? WHERE key = ?", used)

    def _write(self, keys: list[bytes]) -> None:
        size = self._known[keys[0]].nbytes + 1024  # with its share of the pages and indexes
        keys = keys[: MAX_BYTES // size]
        with _store() as store:
            # The rows that were used longest ago make room.
            newest = "SELECT key, sum(size) OVER (ORDER BY time DESC, key) AS total FROM uses"
            room = MAX_BYTES - size * len(keys)
            old = store.execute(f"SELECT key FROM ({newest}) WHERE total > ?", (room,)).fetchall()
            for table in ("vectors", "uses"):
                store.executemany(f"DELETE FROM {table} WHERE key = ?", old)
            rows = ((key, _sealed(key, self._known[key].tobytes())) for key in keys)
            store.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
            uses = ((key, time.time(), size) for key in keys)
            store.executemany("REPLACE INTO uses VALUES (?, ?, ?)", uses)


def _sealed(key: bytes, data: bytes) -> bytes:
    return hashlib.sha256(key + data).digest()[:_CHECK_BYTES] + data


@contextmanager
def _store() -> Iterator[sqlite3.Connection]:
    """One transaction. If the store cannot be opened, an empty one stands in."""
    path = None
    try:
        path = private_folder("embeddings") / "vectors.sqlite"
        path.touch(0o600)
        store = _opened(str(path))
    except (OSError, sqlite3.Error) as error:
        _drop_if_damaged(error, path)
        store = _opened(":memory:")
    try:
        with closing(store), store:
            yield store
    except sqlite3.Error as error:
        _drop_if_damaged(error, path)


def _opened(path: str) -> sqlite3.Connection:
    store = sqlite3.connect(path, timeout=5)
    store.executescript(
        "PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, data BLOB);"
        "CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, time REAL, size INTEGER);"
    )
    return store


def _drop_if_damaged(error: Exception, path: Path | None) -> None:
    if path and type(error) is sqlite3.DatabaseError:
        with suppress(OSError):
            path.unlink()
