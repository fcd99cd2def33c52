"""Sentence encoders of every kind, opened by name."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from jaxintent.embeddings.sentences.bilstm_max import BiLSTMMax
from jaxintent.embeddings.sentences.bilstm_weights import PAPER_UNITS, random_weights
from jaxintent.embeddings.sentences.encoder_words import Coverage, EncoderWords
from jaxintent.embeddings.sentences.transformer import Transformer
from jaxintent.embeddings.words.table import VectorSource, WordTable, no_words
from jaxintent.errors import InputError, check_whole
from jaxintent.io.archives import enclosing_zip
from jaxintent.io.checkpoints.hub import DEFAULT_CHECKPOINT, checkpoint_file
from jaxintent.io.checkpoints.infersent import read_infersent
from jaxintent.io.checkpoints.transformers import read_transformer
from jaxintent.io.digests import file_sha256
from jaxintent.io.exports import Export
from jaxintent.io.model_folder import MANIFEST, SavedModel
from jaxintent.io.vectors import is_vector_path
from jaxintent.progress import progress_bar
from jaxintent.text.corpus import numbered
from jaxintent.text.examples import Texts, checked_texts

UNTRAINED = "untrained-bilstm"
Encoder = BiLSTMMax | Transformer
EncoderSource = str | PathLike[str]
_FINGERPRINTS: WeakKeyDictionary[Encoder, str] = WeakKeyDictionary()


class SentenceEncoder(TransformerMixin, BaseEstimator):
    """Texts to vectors, as a scikit-learn transformer. It is frozen, and needs no `fit`.

    Args:
        encoder: a sentence-transformers checkpoint, by name or as a folder; a folder that
            `jaxintent nli` wrote; an InferSent checkpoint; or "untrained-bilstm".
        vectors: for the last three, which are BiLSTMs, the word vectors.
        vocabulary_size: keep only this many leading words of `vectors`.
        hidden_size, seed: the units in each direction of "untrained-bilstm", and its weights' seed.
        precision: "bfloat16" for matrix products is faster on an accelerator, and less exact.
        progress: show a progress bar on a terminal.
    """

    def __init__(
        self,
        encoder: EncoderSource | None = None,
        *,
        vectors: VectorSource | None = None,
        vocabulary_size: int | None = None,
        hidden_size: int | None = None,
        seed: int = 0,
        precision: str = "float32",
        progress: bool = False,
    ) -> None:
        self.encoder = encoder
        self.vectors = vectors
        self.vocabulary_size = vocabulary_size
        self.hidden_size = hidden_size
        self.seed = seed
        self.precision = precision
        self.progress = progress

    def fit(self, X: Any = None, y: Any = None) -> Self:
        return self

    def transform(self, X: Texts) -> np.ndarray:
        """[texts, width], in float32. A text's vector does not depend on the others."""
        texts = checked_texts(X)
        return encode(self._opened(), texts, self.progress)

    def coverage(self, X: Texts) -> Coverage:
        """How many of the texts' words have a vector, and how many words there are."""
        return self._opened().coverage(checked_texts(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"sentenceencoder{n}" for n in range(self._opened().width)], object)

    def open(self, texts: Sequence[str] | None = None) -> Encoder:
        """Loads the encoder. Given `texts`, it is quicker to load and good for those alone."""
        check_whole(1, vocabulary_size=self.vocabulary_size, hidden_size=self.hidden_size)
        check_whole(0, seed=self.seed)
        source = DEFAULT_CHECKPOINT if self.encoder is None else fspath(self.encoder)
        if self.hidden_size and source != UNTRAINED:
            raise InputError(f"--hidden-size is for --encoder {UNTRAINED}; {source} has its own")
        if not is_bilstm(source):
            if self.vectors is not None or self.vocabulary_size:
                if self.encoder is not None:
                    checkpoint_file(source, "config.json")  # A mistyped path is named as such.
                cause = "this encoder takes no --vectors or --vocabulary-size"
                raise InputError(f"{cause}; they are for a BiLSTM, such as {UNTRAINED}", source)
            return Transformer(*read_transformer(source), self.precision)
        if self.vectors is None:
            raise InputError("a BiLSTM encoder needs --vectors, such as a GloVe file", source)
        trained = None if source == UNTRAINED else _trained_weights(Path(source))
        words = EncoderWords.open(self.vectors, self.vocabulary_size, texts)
        units = self.hidden_size or PAPER_UNITS
        weights = trained or random_weights(words.table.width, units, self.seed)
        return BiLSTMMax(weights, words, self.precision)

    def fingerprint(self) -> str:
        """A hash of all that the vectors depend on."""
        return fingerprint(self._opened(), self._file_digest())

    def export(self, texts: Sequence[str], intents: Sequence[str]) -> tuple[Export, Coverage]:
        """Reads only the word vectors that these texts need, and keeps none."""
        with ThreadPoolExecutor(1) as thread:
            file_digest, encoder = thread.submit(self._file_digest), self.open(texts)
            digest = thread.submit(fingerprint, encoder, file_digest.result())
            embeddings = encode(encoder, texts, self.progress)
        export = Export(embeddings, texts, intents, digest.result())
        return export, encoder.coverage(texts)

    def _file_digest(self) -> str:
        """A dynamic vocabulary may hold only a part of its file, so the file stands for it."""
        named = fspath(self.vectors) if isinstance(self.vectors, str | PathLike) else ""
        if self.vocabulary_size or not is_vector_path(named):
            return ""
        path = enclosing_zip(Path(named)) or Path(named)
        return f"{file_sha256(path)}/{Path(named).relative_to(path).as_posix()}"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = False
        return tags

    def _opened(self) -> Encoder:
        settings = self.get_params()
        if getattr(self, "_settings", None) != settings:
            self._encoder, self._settings = self.open(), settings
        return self._encoder


def encode(
    encoder: Encoder, texts: Sequence[str], progress: bool = False, middle: bool = False
) -> np.ndarray:
    """Each distinct text is encoded once. With `middle`, see `Transformer.encode`."""
    distinct, rows = numbered(texts)
    layers = {"middle": middle} if isinstance(encoder, Transformer) else {}
    with progress_bar("Encoding", 1, progress) as update:
        encoded = encoder.encode(distinct, lambda share: update(advance=share), **layers)
    return encoded if len(distinct) == len(texts) else encoded[rows]


def fingerprint(encoder: Encoder, file_digest: str = "") -> str:
    """A hash of the encoder, in which `file_digest` stands for its word vectors."""
    if not file_digest and encoder in _FINGERPRINTS:
        return _FINGERPRINTS[encoder]
    digest = hashlib.sha256(file_digest.encode())
    if file_digest and isinstance(encoder, BiLSTMMax):
        empty = WordTable(no_words(encoder.words.table.width))
        encoder = replace(encoder, words=EncoderWords(empty))
    digest.update(encoder.precision.removeprefix("float32").encode())
    saved = encoder.to_saved()
    digest.update(json.dumps([saved.kind, saved.description], sort_keys=True).encode())
    for name in sorted(saved.arrays):
        digest.update(np.ascontiguousarray(saved.arrays[name]).ravel().data)
    for name in sorted(saved.files):
        digest.update(saved.files[name])
    return _FINGERPRINTS.setdefault(encoder, digest.hexdigest())


def is_bilstm(source: EncoderSource) -> bool:
    return source == UNTRAINED or Path(source).is_file() or Path(source, MANIFEST).is_file()


def saved_encoder(saved: SavedModel) -> Encoder:
    return (BiLSTMMax if saved.kind == BiLSTMMax.kind else Transformer).from_saved(saved)


def _trained_weights(path: Path) -> dict[str, np.ndarray]:
    if path.is_file():
        return read_infersent(path)
    # Flax and optax take long to import.
    from jaxintent.embeddings.sentences.nli import best_params

    return best_params(path)["encoder"]
