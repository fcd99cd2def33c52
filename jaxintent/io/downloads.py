"""Fetches public data from its publishers into the cache."""

import logging
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from jaxintent.errors import InputError
from jaxintent.io.atomic import replacing
from jaxintent.io.cache import cache_folder
from jaxintent.io.catalogue import Source, catalogue
from jaxintent.io.digests import fresh_sha256
from jaxintent.progress import progress_bar

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 16


def download(name: str, progress: bool = False) -> Path:
    """Downloads the missing or altered files of source `name`, and returns their local path."""
    sources = catalogue()
    if (source := sources.get(name.lower())) is None:
        raise InputError(f"no download is named {name!r}; choose from {', '.join(sources)}")
    folder = cache_folder() / source.folder
    # A source of several files is staged in another folder and then renamed. Otherwise an
    # interrupted download could look like a complete data set that has no test split.
    staged = (len(source.files) > 1 or source.unpack) and not folder.exists()
    target = folder.with_name(f".{folder.name}.partial") if staged else folder
    try:
        with _quiet_pooch():
            for file in source.files:
                archive = _fetch(source, file, target, progress)
                if source.unpack:
                    _unpack(archive, list(source.unpack), overwrite=bool(staged))
        if staged:
            target.rename(folder)
    except OSError as error:
        raise InputError(error.strerror or "cannot be written", folder) from None
    return source.path


def _fetch(source: Source, file: str, folder: Path, progress: bool) -> str:
    url, sha256 = source.url + file, source.files[file] or None
    if (path := folder / file).exists() and (not sha256 or fresh_sha256(path) == sha256):
        return str(path)
    try:
        with replacing(path) as new:
            downloader = _Downloader(file, progress)
            pooch.retrieve(url, sha256, new.name, new.parent, downloader=downloader)
        return str(path)
    except requests.HTTPError as error:
        raise InputError(f"the download failed ({error})") from None
    except requests.RequestException as error:
        cause = f"the connection failed ({type(error).__name__}); check the network and try again"
        raise InputError(cause, url) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("the download does not match its pinned SHA-256", url) from None


def _unpack(archive: str, members: list[str], overwrite: bool) -> None:
    """Extracts `members`. `overwrite` replaces those that a killed run may have truncated."""
    unpacker = pooch.Unzip if archive.endswith(".zip") else pooch.Untar
    unpacker(members, extract_dir=".")(archive, "update" if overwrite else "fetch", None)


@dataclass
class _Downloader:
    """A downloader for pooch, with our progress bar."""

    title: str
    progress: bool

    def __call__(self, url: str, output: str, _store: object) -> None:
        with (
            progress_bar(self.title, None, self.progress) as update,
            requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response,
            Path(output).open("wb") as file,
        ):
            response.raise_for_status()
            update(total=int(response.headers.get("Content-Length", 0)) or None)
            for chunk in response.iter_content(CHUNK_BYTES):
                update(advance=file.write(chunk))
        _require_archive(url, output)


def _require_archive(url: str, file: str) -> None:
    """Rejects a non-archive, such as a proxy's login page, since archives have no pinned hash."""
    checks: dict[str, Callable[[str], bool]] = {
        ".zip": zipfile.is_zipfile,
        ".tar.gz": tarfile.is_tarfile,
    }
    for suffix, is_archive in checks.items():
        if url.endswith(suffix) and not is_archive(file):
            raise InputError(f"the download is not a {suffix} archive", url)


@contextmanager
def _quiet_pooch() -> Iterator[None]:
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)
