"""Checkpoints of the Hugging Face kind, by name or in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import regex
from safetensors import SafetensorError, safe_open

from jaxintent.errors import InputError

DEFAULT_CHECKPOINT = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_CHECKPOINT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_NAME = regex.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+")
_FILE_SUFFIXES = {".txt", ".vec", ".bin", ".gz", ".zip", ".safetensors"}


class UnavailableError(InputError):
    """The hub did not give a file."""


@contextmanager
def remedy_offline() -> Iterator[None]:
    """Tells someone who is training how to do without the hub."""
    try:
        yield
    except UnavailableError as error:
        remedy = "to train with no download, use --model joint --vectors learned"
        raise InputError(f"{error}; {remedy}") from error


def checkpoint_file(source: str, name: str) -> Path:
    """A checkpoint's file. The hub is asked only for what its cache lacks."""
    path = Path(source)
    if path.is_dir():
        if not (path / name).is_file():
            raise InputError(f"this folder has no {name}", source)
        return path / name
    # A mistyped path must not turn into a download.
    if not _NAME.fullmatch(source) or path.parent.exists() or path.suffix in _FILE_SUFFIXES:
        raise InputError("no such file or folder, and not a name like owner/model", source)

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(source, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(source, name))
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        cause = f"could not fetch {name} from the Hugging Face hub ({type(error).__name__})"
        raise UnavailableError(cause, source) from error


def read_piece_table(source: str) -> tuple[str, np.ndarray]:
    """A checkpoint's tokenizer, as JSON, and its table of word-piece vectors."""
    tokenizer = checkpoint_file(source, "tokenizer.json").read_text(encoding="utf-8")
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
