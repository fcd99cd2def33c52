"""A frozen vector for any word."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from os import PathLike, fspath
from typing import Any

import numpy as np

from jaxintent.io.checkpoints.hub import read_piece_table, remedy_offline
from jaxintent.io.vectors import is_vector_path, read_vectors
from jaxintent.text.corpus import starts_of
from jaxintent.text.subwords import SubwordTokenizer
from jaxintent.text.tokens import fold
from jaxintent.text.vectors import WordVectors

# Markers begin with a space, which no word of a text can.
MARKERS = UNKNOWN, BEGIN, END = " unknown", " begin", " end"
# From a vector file, this many leading (most frequent) words are kept beside the training words.
SPARE_WORDS = 50_000


@dataclass(frozen=True, eq=False)
class Pieces:
    """A checkpoint's word pieces. Its unknown piece counts as zeros."""

    tokenizer_json: str
    vectors: np.ndarray

    @cached_property
    def tokenizer(self) -> SubwordTokenizer:
        return SubwordTokenizer(self.tokenizer_json)

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        """The mean of each word's pieces."""
        # WordPiece takes the longest match, so a plain word that it lists is that one piece.
        listed = self.tokenizer.id_of if self.tokenizer.is_wordpiece else lambda word: None
        rows = [listed(word) if word.isascii() and word.isalnum() else None for word in words]
        vectors = self.vectors[[row or 0 for row in rows]]
        if others := [index for index, row in enumerate(rows) if row is None]:
            vectors[others] = self._means([words[index] for index in others])
        return vectors

    def _means(self, words: list[str]) -> np.ndarray:
        pieces, counts = self.tokenizer.encode(words)
        starts = starts_of(counts)
        sums = np.zeros((len(words), self.vectors.shape[1]), np.float32)
        for position in range(counts.max()):
            (longer,) = (counts > position).nonzero()
            rows = pieces[starts[longer] + position]
            sums[longer] += self.vectors[rows] * (rows != self.tokenizer.unknown_id)[:, None]
        return sums / np.maximum(counts, 1, dtype=np.float32)[:, None]


VectorSource = str | PathLike[str] | WordVectors
TableSource = VectorSource | Pieces


@dataclass(frozen=True, eq=False)
class WordTable:
    """A word's own row if it has one; else its pieces' mean, the `UNKNOWN` row, or zeros."""

    whole: WordVectors
    pieces: Pieces | None = None

    @property
    def width(self) -> int:
        return self.whole.vectors.shape[1]

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        if self.pieces:
            vectors = self.pieces.lookup(words)
        else:
            vectors = np.zeros((len(words), self.width), np.float32)
            if UNKNOWN in self.whole:
                vectors[:] = self.whole[UNKNOWN]
        if len(self.whole):
            rows = self.whole.rows(words)
            vectors[rows >= 0] = self.whole.vectors[rows[rows >= 0]]
        return vectors

    def known(self, words: Sequence[str]) -> WordVectors:
        """Those of the words that have a vector."""
        words = [word for word in dict.fromkeys(words) if word not in MARKERS]
        vectors = self.lookup(words)
        rows = np.flatnonzero(vectors.any(axis=1))
        return WordVectors([words[row] for row in rows], vectors[rows])

    def with_rows(self, vectors: np.ndarray) -> WordTable:
        return replace(self, whole=WordVectors(self.whole.words, vectors))

    def to_saved(self) -> tuple[dict[str, np.ndarray], dict[str, bytes]]:
        arrays = {"table/words": self.whole.vectors}
        files = {"words.json": json.dumps(list(self.whole.words)).encode()}
        if self.pieces:
            arrays["table/pieces"] = self.pieces.vectors.astype(np.float16)
            files["tokenizer.json"] = self.pieces.tokenizer_json.encode()
        return arrays, files

    @classmethod
    def from_saved(cls, arrays: dict[str, Any], files: dict[str, bytes]) -> WordTable:
        whole = WordVectors(json.loads(files["words.json"]), arrays["table/words"])
        if "table/pieces" not in arrays:
            return cls(whole)
        vectors = arrays["table/pieces"].astype(np.float32, copy=False)
        return cls(whole, Pieces(files["tokenizer.json"].decode(), vectors))


def no_words(width: int) -> WordVectors:
    return WordVectors([], np.zeros((0, width), np.float32))


def open_table(source: TableSource, wanted: Collection[str], spare: int) -> WordTable:
    """The table of a checkpoint, or of a file's `wanted` words and its `spare` first ones."""
    if isinstance(source, WordVectors):
        return WordTable(_folded(source))
    if not isinstance(source, Pieces) and is_vector_path(fspath(source)):
        return WordTable(_folded(read_vectors(fspath(source), wanted, first=spare)))
    with remedy_offline():
        pieces = source if isinstance(source, Pieces) else _pieces(fspath(source))
    return WordTable(no_words(pieces.vectors.shape[1]), pieces)


def whole_words(source: str, wanted: Sequence[str] | None) -> WordVectors:
    """A file's vectors, or those of a checkpoint's pieces that are words; or only the `wanted`."""
    if is_vector_path(source):
        forms = None if wanted is None else {*wanted, *map(str.lower, wanted)}
        return read_vectors(source, forms, progress=True)
    pieces = _pieces(source)
    if wanted is None:
        wanted = pieces.tokenizer.whole_words()
    return WordTable(no_words(pieces.vectors.shape[1]), pieces).known(wanted)


def _pieces(source: str) -> Pieces:
    tokenizer_json, vectors = read_piece_table(source)
    # Rounded as they are saved, so that a fitted model and its saved copy agree exactly.
    return Pieces(tokenizer_json, vectors.astype(np.float16).astype(np.float32))


def _folded(vectors: WordVectors) -> WordVectors:
    """One row for each folded word: that of the word itself, or else of its first other form."""
    forms = list(enumerate(map(fold, vectors.words)))
    exact = ((row, word) for row, word in forms if word == vectors.words[row])
    rows: dict[str, int] = {}
    for row, word in chain(exact, forms):
        rows.setdefault(word, row)
    return WordVectors(list(rows), np.asarray(vectors.vectors[list(rows.values())], np.float32))
