"""The words that a BiLSTM-max reads: those that have a vector, between two markers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import fspath
from typing import NamedTuple

import numpy as np

from jaxintent.embeddings.words.table import VectorSource, WordTable, open_table
from jaxintent.errors import InputError
from jaxintent.io.vectors import is_vector_path, read_vectors
from jaxintent.text.corpus import number_words
from jaxintent.text.tokens import fold, treebank_words
from jaxintent.text.vectors import WordVectors

# InferSent's: the first pair with GloVe, the second with fastText, which has no <s>.
_MARKER_PAIRS = ("<s>", "</s>"), ("<p>", "</p>")
_MARKERS = {marker for pair in _MARKER_PAIRS for marker in pair}


class Coverage(NamedTuple):
    """Running words, markers aside."""

    known: int
    words: int

    def __str__(self) -> str:
        share = self.known / max(self.words, 1)
        return f"{self.known:,} of {self.words:,} words have a vector ({share:.1%})"


class Numbered(NamedTuple):
    """`numbers` runs through all the sentences, and points into `vectors`."""

    vectors: np.ndarray
    numbers: np.ndarray
    lengths: np.ndarray
    coverage: Coverage


@dataclass(frozen=True, eq=False)
class EncoderWords:
    table: WordTable

    @classmethod
    def open(
        cls, source: VectorSource, size: int | None = None, texts: Iterable[str] | None = None
    ) -> EncoderWords:
        """The first `size` words, or else all. Given `texts`, a file is read for those alone."""
        if isinstance(source, WordVectors):
            rows = [r for r, w in enumerate(source.words) if not size or r < size or w in _MARKERS]
            vectors = np.asarray(source.vectors[rows], np.float32)
            return cls(WordTable(WordVectors([source.words[row] for row in rows], vectors)))
        if not is_vector_path(fspath(source)):
            table = open_table(source, (), spare=0)
            if size:
                raise InputError("--vocabulary-size needs a file of word vectors", source)
            return cls(table)
        wanted = _MARKERS if size else None
        if texts is not None and not size:
            typed = {word for text in texts for word in treebank_words(text)}
            wanted = {*typed, *map(fold, typed), *_MARKERS}
        return cls(WordTable(read_vectors(fspath(source), wanted, first=size or 0)))

    def number(self, texts: Sequence[str]) -> Numbered:
        """A word is looked up as typed, then in lower case, and else dropped."""
        whole = self.table.whole
        pair = next((p for p in _MARKER_PAIRS if all(m in whole for m in p)), _MARKER_PAIRS[0])
        begin, end = ([marker] if marker in whole else [] for marker in pair)
        typed, numbers, lengths = number_words([begin + treebank_words(t) + end for t in texts])
        vectors = self.table.lookup([word if word in whole else fold(word) for word in typed])
        kept = np.asarray(vectors.any(axis=1))[numbers]
        owners = np.repeat(np.arange(len(texts)), lengths)[kept]
        markers = len(texts) * len(begin + end)
        coverage = Coverage(len(owners) - markers, len(numbers) - markers)
        return Numbered(vectors, numbers[kept], np.bincount(owners, minlength=len(texts)), coverage)
