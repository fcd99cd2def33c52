"""Exported embeddings: an `.npz` file that NumPy loads without pickle."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from jaxintent.errors import InputError
from jaxintent.io.atomic import replacing


class Export(NamedTuple):
    embeddings: np.ndarray
    texts: Sequence[str]
    intents: Sequence[str]
    fingerprint: str


def write_export(export: Export, path: Path) -> None:
    with replacing(path) as temporary, ZipFile(temporary, "w") as archive:
        for name, value in export._asdict().items():
            # NumPy's padded strings compress well, but embeddings do not.
            if name != "embeddings":
                archive.compression, archive.compresslevel = ZIP_DEFLATED, 1
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, np.asarray(value), allow_pickle=False)


def read_export(path: Path) -> Export:
    try:
        with path.open("rb") as file:
            arrays = np.load(file)
            embeddings, texts, intents, fingerprint = (arrays[name] for name in Export._fields)
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", path) from None
    except ValueError, LookupError, EOFError, BadZipFile:
        raise InputError("not a whole export of `jaxintent embed`", path) from None
    if embeddings.ndim != 2 or not (texts.shape == intents.shape == embeddings.shape[:1]):
        raise InputError("its embeddings, texts and intents differ in number", path)
    if not np.isfinite(embeddings).all():
        raise InputError("the embeddings hold NaN or infinity", path)
    return Export(embeddings, texts.tolist(), intents.tolist(), str(fingerprint))
