"""A frozen sentence encoder as a scikit-learn transformer."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from jaxintent.encoders.base import Coverage, Encoder, encode, fingerprint, warn_of_truncation
from jaxintent.encoders.bilstm_words import BiLSTMWords
from jaxintent.encoders.word_table import WordTable
from jaxintent.io.archives import enclosing_zip
from jaxintent.io.digests import file_sha256
from jaxintent.io.exports import Export
from jaxintent.io.vectors import is_vector_path
from jaxintent.recipes.encoders import EncoderSettings, EncoderSource
from jaxintent.text.examples import Texts, checked_texts
from jaxintent.word_vectors.sources import VectorSource


@dataclass(eq=False, repr=False)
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

    encoder: EncoderSource | None = None
    _: KW_ONLY
    vectors: VectorSource | None = None
    vocabulary_size: int | None = None
    hidden_size: int | None = None
    seed: int = 0
    precision: str = "float32"
    progress: bool = False

    def fit(self, X: Any = None, y: Any = None) -> Self:
        return self

    def transform(self, X: Texts) -> np.ndarray:
        """[texts, width], in float32. A text's vector does not depend on the others."""
        texts = checked_texts(X)
        return self._encode(self._opened(), texts)

    def coverage(self, X: Texts) -> Coverage:
        """How many of the texts' words have a vector, and how many words there are."""
        return self._opened().coverage(checked_texts(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"sentenceencoder{n}" for n in range(self._opened().width)], object)

    def open(self, texts: Sequence[str] | None = None) -> Encoder:
        """Loads the encoder. Given `texts`, a BiLSTM reads only the word vectors that they need."""
        settings = {name: value for name, value in self.get_params().items() if name != "progress"}
        return EncoderSettings(**settings).open(texts)

    def fingerprint(self) -> str:
        """A hash of all that the vectors depend on."""
        return self._fingerprint(self._opened())

    def export(self, texts: Sequence[str], intents: Sequence[str]) -> tuple[Export, Coverage]:
        """Reads only the word vectors that these texts need, and keeps none."""
        with ThreadPoolExecutor(1) as thread:
            digest = thread.submit(self._fingerprint, encoder := self.open(texts))
            embeddings = self._encode(encoder, texts)
        export = Export(embeddings, texts, intents, digest.result())
        return export, encoder.coverage(texts)

    def _encode(self, encoder: Encoder, texts: Sequence[str]) -> np.ndarray:
        warn_of_truncation(encoder, texts)
        return encode(encoder, texts, progress=self.progress)

    def _fingerprint(self, encoder: Any) -> str:
        """A dynamic vocabulary may hold only a part of its file, so the file's hash stands in."""
        named = fspath(self.vectors) if isinstance(self.vectors, str | PathLike) else ""
        if self.vocabulary_size or not is_vector_path(named):
            return fingerprint(encoder)
        path = enclosing_zip(Path(named)) or Path(named)
        no_words = BiLSTMWords(WordTable.empty(encoder.words.table.width))
        net = fingerprint(replace(encoder, words=no_words))
        file = f"{file_sha256(path)}/{Path(named).relative_to(path).as_posix()}"
        return hashlib.sha256(f"{net} {file}".encode()).hexdigest()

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
