"""SHA-256 checksums of files."""

import hashlib
from functools import cache
from pathlib import Path


def file_sha256(path: Path) -> str:
    """Returns the file's checksum, cached until its size or modification time changes."""
    status = path.stat()
    return _sha256(path.absolute(), status.st_mtime_ns, status.st_size)


def fresh_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _sha256(path: Path, *version: int) -> str:
    return fresh_sha256(path)
