"""Opens a plain file, a gzipped file or a member of a zip, without unpacking it to disk."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from jaxintent.errors import InputError

BUFFER_BYTES = 1 << 20


class Opened(NamedTuple):
    """A stream of unpacked bytes, with the unpacked file's suffix and its size if that is known."""

    stream: BufferedReader
    suffix: str
    size: int | None


@contextmanager
def open_unpacked(path: Path) -> Iterator[Opened]:
    """Opens `a.txt`, `a.txt.gz`, `a.zip` or `a.zip/b.txt`. A failed read is an InputError."""
    with reading_errors(path), ExitStack() as stack:
        raw, name, size = _open(path, stack)
        buffered = BufferedReader(stack.enter_context(raw), BUFFER_BYTES)
        yield Opened(buffered, Path(name).suffix.lower(), size)


@contextmanager
def reading_errors(path: object) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the archive is damaged or cut short ({error})", path) from None
    except NotImplementedError as error:
        raise InputError(f"unpack this archive first ({error})", path) from None
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", path) from None


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIOWrapper]:
    """Opens the same paths as `open_unpacked`, as text. The default encoding is UTF-8."""
    with (
        open_unpacked(path) as opened,
        TextIOWrapper(opened.stream, encoding or "utf-8-sig") as text,
    ):
        try:
            yield text
        except UnicodeError:
            cause = f"this is not {encoding or 'UTF-8'} text; save it as UTF-8"
            raise InputError(cause, path) from None


def numbered_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Streams each line that is not blank, stripped, with its number counted from 1."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if stripped := line.strip():
                yield number, stripped


def enclosing_zip(path: Path) -> Path | None:
    """Returns the zip file that `path` names or lies inside, if there is one."""
    zips = (each for each in (path, *path.parents) if each.suffix.lower() == ".zip")
    return next((each for each in zips if each.is_file()), None)


def _open(path: Path, stack: ExitStack) -> tuple[Any, str, int | None]:
    if archive_path := enclosing_zip(path):
        archive = stack.enter_context(ZipFile(archive_path))
        member = _member(archive, archive_path, path)
        return archive.open(member), member.filename, member.file_size
    if path.suffix.lower() == ".gz":
        return gzip.open(path), path.stem, None
    size = path.stat().st_size
    return path.open("rb", buffering=0), path.name, size or None


def _member(archive: ZipFile, archive_path: Path, path: Path) -> ZipInfo:
    members = (info for info in archive.infolist() if not info.filename.startswith("__MACOSX/"))
    files = {info.filename: info for info in members if not info.is_dir()}
    name = path.relative_to(archive_path).as_posix()
    if name in files:
        return files[name]
    if not files:
        raise InputError("the archive is empty", archive_path)
    if path == archive_path and len(files) == 1:
        return next(iter(files.values()))
    example = archive_path / next(iter(files))
    raise InputError(f"the archive holds {', '.join(files)}; name one, as in {example}", path)
