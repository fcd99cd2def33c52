"""Hugging Face checkpoints, by name or in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import regex
from safetensors import SafetensorError, safe_open

from jaxintent.errors import InputError
from jaxintent.text.subwords import SubwordTokenizer

_OWNER = "sentence-transformers"
DEFAULT_CHECKPOINT = f"{_OWNER}/all-MiniLM-L6-v2"
MULTILINGUAL_CHECKPOINT = f"{_OWNER}/paraphrase-multilingual-MiniLM-L12-v2"
PINNED_REVISIONS = {
    DEFAULT_CHECKPOINT: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL_CHECKPOINT: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_NAME = regex.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+")
_FILE_SUFFIXES = {".txt", ".vec", ".bin", ".gz", ".zip", ".safetensors"}


class MissingFileError(InputError):
    """A checkpoint's file could not be had."""


class UnavailableError(MissingFileError):
    """The hub did not give a file."""


@contextmanager
def remedy_offline() -> Iterator[None]:
    """Tells someone who is training how to do without the hub."""
    try:
        yield
    except UnavailableError as error:
        remedy = "to train with no download, use --model joint --vectors learned"
        raise InputError(f"{error}; {remedy}") from error


def revisions_of(*sources: object) -> dict[str, str]:
    """For each source that is a hub checkpoint, the commit that all its files come from."""
    names = (source for source in sources if isinstance(source, str) and _is_hub_name(source))
    return {n: PINNED_REVISIONS.get(n) or _fetch(n, "config.json", None).parent.name for n in names}


def checkpoint_file(source: str, name: str) -> Path:
    """A checkpoint's file. The hub is asked only for what its cache lacks."""
    if revision := revisions_of(source).get(source):
        return _fetch(source, name, revision)
    if not Path(source).is_dir():
        raise InputError("no such file or folder, and not a name like owner/model", source)
    if not Path(source, name).is_file():
        raise MissingFileError(f"this folder has no {name}", source)
    return Path(source, name)


def read_tokenizer(source: str) -> SubwordTokenizer:
    return SubwordTokenizer(checkpoint_file(source, "tokenizer.json").read_bytes())


def read_subword_table(source: str) -> tuple[SubwordTokenizer, np.ndarray]:
    """A checkpoint's tokenizer, set up for single words, and its subword embeddings."""
    tokenizer = read_tokenizer(source).for_single_words()
    path = checkpoint_file(source, "model.safetensors")
    try:
        with safe_open(path, framework="numpy") as weights:
            names = weights.keys()
            for name in names:
                if name.endswith("word_embeddings.weight"):
                    return tokenizer, weights.get_tensor(name)
    except SafetensorError as error:
        raise InputError(f"damaged ({error})", path) from None
    raise InputError("this checkpoint has no table of word embeddings as BERT's has", source)


def _is_hub_name(source: str) -> bool:
    """A mistyped path must not turn into a download, so `owner` may not be a local folder."""
    path = Path(source)
    local = path.exists() or (path.parent.exists() and path.parent.name != _OWNER)
    return bool(_NAME.fullmatch(source)) and not local and path.suffix not in _FILE_SUFFIXES


def _fetch(source: str, name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(source, name, revision=revision), str):
        return Path(cached)
    if cached is not None:  # The cache remembers files that the hub does not have.
        raise UnavailableError(f"this checkpoint has no {name}", source)
    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        cause = f"could not fetch {name} from the Hugging Face hub ({type(error).__name__})"
        raise UnavailableError(cause, source) from error
