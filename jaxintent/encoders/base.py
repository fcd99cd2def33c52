"""What every sentence encoder offers."""

import hashlib
import json
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from jaxintent.encoders.word_table import WordTable
from jaxintent.errors import DataWarning
from jaxintent.io.serialisation import serialise
from jaxintent.progress import progress_bar
from jaxintent.text.corpus import numbered

if TYPE_CHECKING:
    from jaxintent.encoders.cache import EmbeddingCache

_FINGERPRINTS: WeakKeyDictionary[Encoder, str] = WeakKeyDictionary()


class Coverage(NamedTuple):
    """How many running words the encoder reads and has a vector for, and how many there are."""

    known: int
    words: int

    def __str__(self) -> str:
        share = self.known / max(self.words, 1)
        return f"{self.known:,} of {self.words:,} words have a vector ({share:.1%})"


class Encoder(Protocol):
    @property
    def width(self) -> int: ...

    @property
    def word_table(self) -> WordTable:
        """The input embeddings, which the tagger and the spelling correction share."""

    @property
    def layers(self) -> int:
        """How many layers have token states. With 0, `encode_words` is never called."""

    def encode_words(
        self, texts: Sequence[str], words: Sequence[list[str]], layers: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """In one pass, `encode`'s vectors and each running word's states from `layers`."""

    def encode(self, texts: Sequence[str], on_progress: Callable[[int], None]) -> np.ndarray:
        """[texts, width]. `on_progress` is told how many more texts are done."""

    def coverage(self, texts: Sequence[str]) -> Coverage: ...

    def truncated(self, texts: Sequence[str]) -> int:
        """How many of the texts are too long to be read to their end."""

    def warm_up(self) -> None:
        """Compiles the shapes that short and long inputs need."""


def encode(
    encoder: Encoder,
    texts: Sequence[str],
    cache: EmbeddingCache | None = None,
    progress: bool = False,
) -> np.ndarray:
    """[texts, width]. Each distinct text that `cache` lacks is encoded once."""
    if cache and texts:
        return cache.vectors(
            fingerprint(encoder), texts, lambda new: encode(encoder, new, None, progress)
        )
    distinct, rows = numbered(texts)
    with progress_bar("Encoding", len(distinct), progress) as update:
        encoded = encoder.encode(distinct, lambda count: update(advance=count))
    return encoded if len(distinct) == len(texts) else encoded[rows]


def warn_of_truncation(encoder: Encoder, texts: Sequence[str]) -> None:
    if count := encoder.truncated(texts):
        message = f"{count:,} of {len(texts):,} texts are longer than the encoder's limit"
        warnings.warn(f"{message}, and their ends are cut off", DataWarning, stacklevel=3)


def fingerprint(encoder: Encoder) -> str:
    """A hash of all that the encoder's vectors depend on."""
    if encoder not in _FINGERPRINTS:
        tree, arrays, files = serialise(encoder)
        digest = hashlib.sha256(json.dumps(tree, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(np.ascontiguousarray(arrays[name]).ravel().data)
        digest.update(b"".join(files.values()))
        _FINGERPRINTS[encoder] = digest.hexdigest()
    return _FINGERPRINTS[encoder]
