"""A least-recently-used cache of sentence vectors, so that no text is encoded twice."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress

import diskcache
import numpy as np

from jaxintent.io.cache import private_folder

MAX_BYTES = 512 << 20
_CHECKSUM_BYTES = 8
_UNAVAILABLE = OSError, diskcache.Timeout, sqlite3.OperationalError


class EmbeddingCache:
    """Keeps vectors in memory and, if asked, on disk, under a hash of their text.

    A disk cache that is damaged, locked or read-only is skipped.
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
            _on_disk(self._read, unknown)
        if new := {k: text for k, text in zip(keys, texts, strict=True) if k not in self._known}:
            self._known.update(zip(new, encode(list(new.values())), strict=True))
            if self.on_disk:
                _on_disk(self._write, list(new))
        return np.stack([self._known[key] for key in keys])

    def _read(self, store: diskcache.Cache, key: bytes) -> None:
        if (data := store.get(key)) and data == _with_checksum(key, data[_CHECKSUM_BYTES:]):
            self._known[key] = np.frombuffer(data, np.float32, offset=_CHECKSUM_BYTES)

    def _write(self, store: diskcache.Cache, key: bytes) -> None:
        store[key] = _with_checksum(key, self._known[key].tobytes())


def _with_checksum(key: bytes, data: bytes) -> bytes:
    return hashlib.sha256(key + data).digest()[:_CHECKSUM_BYTES] + data


def _on_disk(action: Callable[[diskcache.Cache, bytes], None], keys: list[bytes]) -> None:
    """Does `action` for each key in one transaction. A damaged database is deleted."""
    settings = {"size_limit": MAX_BYTES, "eviction_policy": "least-recently-used"}
    with suppress(*_UNAVAILABLE):
        path = private_folder("embeddings") / diskcache.core.DBNAME
        path.touch(0o600)
        try:
            with diskcache.Cache(path.parent, timeout=5, **settings) as store, store.transact():
                for key in keys:
                    action(store, key)
        except _UNAVAILABLE:
            raise
        except Exception:  # Damaged tables fail in many ways inside the library.
            path.unlink()
