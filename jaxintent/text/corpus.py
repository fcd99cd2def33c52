"""Sentences as flat arrays of word numbers."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np


class Corpus(NamedTuple):
    """`words` and `tags` run through all the sentences; `lengths` and `intents` have one each."""

    words: np.ndarray
    tags: np.ndarray
    lengths: np.ndarray
    intents: np.ndarray


def numbered[Item](items: Sequence[Item]) -> tuple[list[Item], np.ndarray]:
    """The distinct items in order of appearance, and the number of each item among them."""
    distinct = list(dict.fromkeys(items))
    numbers = dict(zip(distinct, range(len(distinct)), strict=True))
    return distinct, np.fromiter(map(numbers.__getitem__, items), np.int32, len(items))


def number_words(sentences: Sequence[Sequence[str]]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct words, every word's number among them, and the sentences' lengths."""
    lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
    return *numbered(list(chain.from_iterable(sentences))), lengths


def starts_of(lengths: np.ndarray) -> np.ndarray:
    return lengths.cumsum() - lengths


def padded(array: np.ndarray, size: int) -> np.ndarray:
    """The array with rows of zeros appended, up to `size` rows."""
    longer = np.zeros((size, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each pair, end to end."""
    shifts = (starts - starts_of(lengths)).repeat(lengths)
    return shifts + np.arange(len(shifts))


def stratified_order(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random order in which every prefix has about the same label proportions as the whole."""
    counts = np.bincount(labels)
    order = np.lexsort([rng.random(len(labels)), labels])
    ranks = np.arange(len(labels)) - starts_of(counts)[labels[order]]
    places = (ranks + rng.random(len(counts))[labels[order]]) / counts[labels[order]]
    return order[np.argsort(places, kind="stable")]


def select(corpus: Corpus, sentences: np.ndarray) -> Corpus:
    places = ranges(starts_of(corpus.lengths)[sentences], corpus.lengths[sentences])
    words, tags, lengths, intents = corpus
    return Corpus(words[places], tags[places], lengths[sentences], intents[sentences])
