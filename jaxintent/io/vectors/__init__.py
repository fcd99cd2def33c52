"""Reads and writes word vectors, choosing the format by the file's name."""

import gzip
import re
import warnings
from collections.abc import Collection
from pathlib import Path

import numpy as np

from jaxintent.errors import DataWarning, InputError
from jaxintent.io.archives import enclosing_zip, open_unpacked
from jaxintent.io.atomic import replacing
from jaxintent.io.vectors import binary, text
from jaxintent.io.vectors.rows import Selection, require_finite, sample, without_unusable_rows
from jaxintent.progress import progress_bar
from jaxintent.text.vectors import WordVectors

MAPPED, WORD2VEC = ".safetensors", ".bin"
SPACE = re.compile(r"\s", re.ASCII)


def is_vector_path(source: str) -> bool:
    """Whether `source` is a file or a path inside a zip. The zip's member is not checked."""
    return Path(source).is_file() or enclosing_zip(Path(source)) is not None


def read_vectors(
    path: str | Path,
    wanted: Collection[str] | None = None,
    *,
    first: int = 0,
    progress: bool = False,
) -> WordVectors:
    """Streams a vector file into float32 rows, in the file's order.

    Keeps the `first` rows and those whose word, as written or lower-cased, is in `wanted`. Given
    neither, it keeps every row. Zero vectors and duplicate words are dropped with a warning.
    """
    path, selection = Path(path), Selection(wanted, first)
    with (
        open_unpacked(path) as (stream, suffix, size),
        progress_bar(f"Reading {path.name}", size, progress) as update,
    ):

        def tick() -> None:
            update(completed=stream.tell() if size else None)

        if suffix == MAPPED:
            if path.suffix.lower() != MAPPED or enclosing_zip(path):
                raise InputError("unpack this file first: it is mapped into memory", path)
            vectors = binary.read_mapped(path, selection)
        elif suffix == WORD2VEC and not binary.is_text(stream):
            vectors = binary.read_word2vec(stream, path, selection, tick)
        else:
            vectors = text.read_text(stream, path, selection, tick)
    return without_unusable_rows(vectors, path)


def write_vectors(vectors: WordVectors, path: str | Path) -> None:
    """Writes `.safetensors`, word2vec's `.bin`, or else text; the last two also as `.gz`."""
    path = Path(path)
    gzipped = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if gzipped else path).suffix.lower()
    if suffix == ".zip" or (gzipped and suffix == MAPPED):
        raise InputError("write .txt, .txt.gz, .bin, .bin.gz or .safetensors", path)
    table = np.ascontiguousarray(vectors.vectors, binary.FLOAT)
    require_finite(vectors.words, table, lambda _: path)
    vectors = WordVectors(vectors.words, table)
    try:
        with replacing(path) as temporary:
            if suffix == MAPPED:
                binary.write_mapped(vectors, temporary)
            else:
                _write_rows(_without_spaces(vectors, path), temporary, suffix, gzipped)
    except OSError as error:
        raise InputError(error.strerror or "cannot be written", path) from None


def _write_rows(vectors: WordVectors, path: Path, suffix: str, gzipped: bool) -> None:
    write = binary.write_word2vec if suffix == WORD2VEC else text.write_text
    # Higher compression levels are slower and gain little on numbers.
    with gzip.open(path, "wb", compresslevel=1) if gzipped else path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.vectors.shape)
        write(vectors, file)


def _without_spaces(vectors: WordVectors, path: Path) -> WordVectors:
    """gensim ends a word at its first space, so `new york` is written as `new_york`."""
    spaced = [word for word in vectors.words if not word or SPACE.search(word)]
    if not spaced:
        return vectors
    taken, names = set(vectors.words), {}
    for word in spaced:
        name = SPACE.sub("_", word)
        while not name or name in taken:
            name += "_"
        taken.add(name)
        names[word] = name
    message = f"{path}: wrote _ for the spaces in {sample(spaced)}; {MAPPED} would keep them"
    warnings.warn(message, DataWarning, stacklevel=3)
    return WordVectors([names.get(word, word) for word in vectors.words], vectors.vectors)
