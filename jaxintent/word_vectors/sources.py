"""Opens word vectors from a file, a checkpoint or an object."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from os import PathLike, fspath

import numpy as np

from jaxintent.encoders.bilstm_words import MARKERS, BiLSTMWords
from jaxintent.encoders.word_table import SubwordTable, WordTable
from jaxintent.errors import InputError
from jaxintent.io.checkpoints.hub import read_subword_table, remedy_offline
from jaxintent.io.vectors import is_vector_path, read_vectors
from jaxintent.text.tokens import fold, treebank_words
from jaxintent.text.vectors import WordVectors

type VectorSource = str | PathLike[str] | WordVectors
type TableSource = VectorSource | WordTable


def open_table(source: TableSource, wanted: Collection[str], first: int) -> WordTable:
    """The table of a checkpoint, or of a file's `wanted` words and its `first` ones."""
    if isinstance(source, WordVectors):
        return WordTable(_folded(source))
    if isinstance(source, WordTable):
        return source
    if is_vector_path(fspath(source)):
        return WordTable(_folded(read_vectors(fspath(source), wanted, first=first)))
    with remedy_offline():
        tokenizer, vectors = read_subword_table(fspath(source))
    # In float16, which halves a saved model.
    return WordTable.empty(vectors.shape[1], SubwordTable(tokenizer, vectors.astype(np.float16)))


def whole_words(source: str, wanted: Sequence[str] | None) -> WordVectors:
    """A file's vectors, or those of a checkpoint's whole words; or only the `wanted` ones."""
    if is_vector_path(source):
        forms = None if wanted is None else {*wanted, *map(str.lower, wanted)}
        return read_vectors(source, forms, progress=True)
    subwords = SubwordTable(*read_subword_table(source))
    words = subwords.tokenizer.whole_words() if wanted is None else wanted
    return WordTable.empty(subwords.vectors.shape[1], subwords).known(words)


def open_bilstm_words(
    source: VectorSource, size: int | None = None, texts: Iterable[str] | None = None
) -> BiLSTMWords:
    """The first `size` words, or else all. Given `texts`, a file is read for those alone."""
    if isinstance(source, WordVectors):
        rows = [r for r, w in enumerate(source.words) if not size or r < size or w in MARKERS]
        vectors = np.asarray(source.vectors[rows], np.float32)
        return BiLSTMWords(WordTable(WordVectors([source.words[row] for row in rows], vectors)))
    if not is_vector_path(fspath(source)):
        table = open_table(source, (), 0)
        if size:
            raise InputError("`vocabulary_size` needs a file of word vectors", source)
        return BiLSTMWords(table)
    wanted = MARKERS if size else None
    if texts is not None and not size:
        typed = {word for text in texts for word in treebank_words(text)}
        wanted = {*typed, *map(fold, typed), *MARKERS}
    return BiLSTMWords(WordTable(read_vectors(fspath(source), wanted, first=size or 0)))


def _folded(vectors: WordVectors) -> WordVectors:
    """One row for each case-folded word: that of the word itself, or else of its first variant."""
    forms = list(enumerate(map(fold, vectors.words)))
    exact = ((row, word) for row, word in forms if word == vectors.words[row])
    rows: dict[str, int] = {}
    for row, word in chain(exact, forms):
        rows.setdefault(word, row)
    return WordVectors(list(rows), np.asarray(vectors.vectors[list(rows.values())], np.float32))
