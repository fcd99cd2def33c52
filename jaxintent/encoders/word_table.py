"""A frozen vector for any word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxintent.text.corpus import starts_of
from jaxintent.text.subwords import SubwordTokenizer
from jaxintent.text.vectors import WordVectors

# Markers begin with a space, which no word of a text can.
MARKERS = UNKNOWN, BEGIN, END = " unknown", " begin", " end"
_COMMON_WORDS, _ONE_LANGUAGE = 30_000, 100_000


@dataclass(frozen=True, eq=False)
class SubwordTable:
    """A checkpoint's subword embeddings. The unknown subword counts as zeros."""

    tokenizer: SubwordTokenizer
    vectors: np.ndarray

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        """The mean of each word's subword vectors."""
        # WordPiece takes the longest match, so a plain word that it lists is that one subword.
        listed = self.tokenizer.id_of if self.tokenizer.is_wordpiece else lambda word: None
        rows = [listed(word) if word.isascii() and word.isalnum() else None for word in words]
        vectors = self.vectors[[row or 0 for row in rows]].astype(np.float32, copy=False)
        if others := [index for index, row in enumerate(rows) if row is None]:
            vectors[others] = self._means([words[index] for index in others])
        return vectors

    def _means(self, words: list[str]) -> np.ndarray:
        ids, counts = self.tokenizer.encode(words)
        sums, starts = np.zeros((len(words), self.vectors.shape[1]), np.float32), starts_of(counts)
        for position in range(counts.max()):
            (longer,) = (counts > position).nonzero()
            rows = ids[starts[longer] + position]
            sums[longer] += self.vectors[rows] * (rows != self.tokenizer.unknown_id)[:, None]
        return sums / np.maximum(counts, 1, dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class WordTable:
    """A word's own row if it has one; else its subwords' mean, the `UNKNOWN` row, or zeros."""

    whole: WordVectors
    subwords: SubwordTable | None = None

    @classmethod
    def empty(cls, width: int, subwords: SubwordTable | None = None) -> WordTable:
        """A table in which no word has a row of its own."""
        return cls(WordVectors([], np.zeros((0, width), np.float32)), subwords)

    @property
    def width(self) -> int:
        return self.whole.vectors.shape[1]

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        if self.subwords:
            vectors = self.subwords.lookup(words)
        else:
            vectors = np.zeros((len(words), self.width), np.float32)
            if UNKNOWN in self.whole:
                vectors[:] = self.whole[UNKNOWN]
        if len(self.whole):
            rows = self.whole.rows(words)
            vectors[rows >= 0] = self.whole.vectors[rows[rows >= 0]]
        return vectors

    def rank(self, word: str) -> int | None:
        """The word's place by frequency, or None if it is not listed whole."""
        return self.subwords.tokenizer.rank(word) if self.subwords else self.whole.index.get(word)

    def common_words(self) -> list[str]:
        """The words that a typo may be corrected to. A table for many languages offers none."""
        if self.subwords and len(self.subwords.vectors) > _ONE_LANGUAGE:
            return []
        words = self.subwords.tokenizer.whole_words() if self.subwords else self.whole.words
        return [word for word in words[:_COMMON_WORDS] if word.isalpha() and word.islower()]

    def known(self, words: Sequence[str]) -> WordVectors:
        """Those of the words that have a vector."""
        words = [word for word in dict.fromkeys(words) if word not in MARKERS]
        vectors = self.lookup(words)
        rows = np.flatnonzero(vectors.any(axis=1))
        return WordVectors([words[row] for row in rows], vectors[rows])
