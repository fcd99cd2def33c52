"""Atomic writes, and the removal of temporary files that a killed writer left behind."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

# A scratch folder or its lock file. Earlier releases also left `.saving-*` folders, with no lock.
TEMPORARY_NAME = re.compile(r"\.partial-[0-9a-f]{12}(\.[^.]+)?|\.saving-\w{8}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a new path with the same suffix, which replaces `path` if the block succeeds."""
    try:
        with scratch_folder(path.parent) as scratch:
            yield (temporary := scratch / f"{scratch.name}{path.suffix}")
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # The error for a full disk has no file name.
            error.filename = str(path)
        raise


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yields a temporary folder in `parent`, after removing the stale ones there."""
    parent.mkdir(parents=True, exist_ok=True)
    remove_stale(parent)
    with _owning(scratch := parent / f".partial-{token_hex(6)}", wait=True):
        scratch.mkdir()
        yield scratch


def remove_stale(folder: Path) -> None:
    """Removes the temporary files in `folder`, except those whose writer is still running."""
    for path in folder.glob(".*"):
        if TEMPORARY_NAME.fullmatch(path.name):
            # The lock of a live writer raises Timeout, which is an OSError.
            with suppress(OSError), _owning(path.with_name(path.stem), wait=False):
                if path.suffix != ".lock" and path.is_file():
                    path.unlink()


@contextmanager
def _owning(scratch: Path, wait: bool) -> Iterator[None]:
    """Locks a scratch folder, and removes it afterwards. A process's locks end when it dies."""
    from filelock import FileLock  # It is slow to import, and readers do not need it.

    with FileLock(lock := scratch.with_suffix(".lock"), blocking=wait):
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            with suppress(OSError):  # Windows cannot delete an open file; the next write does.
                lock.unlink()
