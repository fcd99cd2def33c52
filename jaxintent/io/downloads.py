"""Fetches public data from its publishers into the cache."""

import tarfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import requests

from jaxintent.errors import InputError
from jaxintent.io.atomic import replacing
from jaxintent.io.cache import cache_folder
from jaxintent.io.catalogue import Source, catalogue
from jaxintent.io.digests import fresh_sha256
from jaxintent.progress import progress_bar

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 16
_ARCHIVES: dict[str, Callable] = {".zip": zipfile.is_zipfile, ".tar.gz": tarfile.is_tarfile}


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
        for file in source.files:
            archive = _fetch(source, file, target, progress)
            # A killed run may have left members cut short in the staging folder.
            if wanted := [m for m in source.unpack if staged or not (target / m).exists()]:
                _unpack(archive, wanted)
        if staged:
            target.rename(folder)
    except OSError as error:
        raise InputError(error.strerror or "cannot be written", folder) from None
    return source.path


def _fetch(source: Source, file: str, folder: Path, progress: bool) -> Path:
    url, sha256 = source.url + file, source.files[file]
    if (path := folder / file).exists() and (not sha256 or fresh_sha256(path) == sha256):
        return path
    try:
        with replacing(path) as new:
            _save(url, new, file, progress)
            # Archives have no pinned hash, so this is what catches a proxy's login page.
            for suffix, is_archive in _ARCHIVES.items():
                if url.endswith(suffix) and not is_archive(new):
                    raise InputError(f"the download is not a {suffix} archive", url)
            if sha256 and fresh_sha256(new) != sha256:
                raise InputError("the download does not match its pinned SHA-256", url)
        return path
    except requests.HTTPError as error:
        raise InputError(f"the download failed ({error})") from None
    except requests.RequestException as error:
        cause = f"the connection failed ({type(error).__name__}); check the network and try again"
        raise InputError(cause, url) from None


def _save(url: str, path: Path, title: str, progress: bool) -> None:
    with (
        progress_bar(title, None, progress) as update,
        requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response,
        path.open("wb") as file,
    ):
        response.raise_for_status()
        update(total=int(response.headers.get("Content-Length", 0)) or None)
        for chunk in response.iter_content(CHUNK_BYTES):
            update(advance=file.write(chunk))


def _unpack(path: Path, members: Sequence[str]) -> None:
    """Extracts those of `members` that the archive has, beside it."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            zipped.extractall(path.parent, set(members).intersection(zipped.namelist()))
    else:
        with tarfile.open(path) as tarred:
            tarred.extractall(path.parent, (m for m in tarred if m.name in members), filter="data")
