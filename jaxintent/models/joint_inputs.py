"""What the joint model reads: words, their vectors and their tags."""

import warnings
from collections.abc import Sequence
from itertools import chain

import numpy as np

from jaxintent.embeddings.table import (
    BEGIN,
    END,
    SPARE_WORDS,
    UNKNOWN,
    VectorSource,
    WordTable,
    no_words,
    open_table,
)
from jaxintent.errors import DataWarning, InputError
from jaxintent.models.joint_settings import DEFAULT_VECTORS, LEARNED, LEARNED_SIZE, ONE_HOT
from jaxintent.text.corpus import Corpus, number_words, numbered
from jaxintent.text.examples import Example
from jaxintent.text.tags import OUTSIDE, tags_of
from jaxintent.text.tokens import Splitter, fold, offsets
from jaxintent.text.vectors import WordVectors

MAX_ONE_HOT_WORDS = 10_000


def number_sentences(
    sentences: Sequence[list[str]], markers: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct folded words, `UNKNOWN` first; each word's number; the sentences' lengths."""
    if markers:
        sentences = [[BEGIN, *words, END] for words in sentences]
    typed, numbers, lengths = number_words(sentences)
    words, folded = numbered([UNKNOWN, *map(fold, typed)])
    return words, folded[1:][numbers], lengths


def tagged_corpus(
    examples: Sequence[Example],
    intents: np.ndarray,
    splitter: Splitter,
    types: Sequence[str],
    markers: bool,
) -> tuple[list[str], Corpus]:
    sentences = [splitter.split(example.text) for example in examples]
    type_numbers = {name: number for number, name in enumerate(types)}
    edge = [OUTSIDE] * markers

    def tags(example: Example, words: list[str]) -> list[int]:
        if not example.entities:
            return [OUTSIDE] * (len(words) + 2 * markers)
        return edge + tags_of(example, offsets(example.text, words), type_numbers) + edge

    words, numbers, lengths = number_sentences(sentences, markers)
    all_tags = np.fromiter(chain.from_iterable(map(tags, examples, sentences)), np.int32)
    return words, Corpus(numbers, all_tags, lengths, intents)


def without_rare_words(words: list[str], corpus: Corpus) -> tuple[list[str], Corpus]:
    """Words that occur once become `UNKNOWN`."""
    kept = np.bincount(corpus.words, minlength=len(words)) > 1
    kept[0] = True
    numbers = np.where(kept, np.cumsum(kept) - 1, 0)
    return [words[row] for row in np.flatnonzero(kept)], corpus._replace(
        words=numbers[corpus.words]
    )


def open_vocabulary(source: VectorSource | None, words: Sequence[str]) -> WordTable:
    """The default model's table, which also serves words that training never met."""
    if source == LEARNED:
        return WordTable(no_words(0))
    if source == ONE_HOT:
        raise InputError("--vectors one-hot needs --preset paper")
    table = open_table(DEFAULT_VECTORS if source is None else source, set(words), SPARE_WORDS)
    return table


def closed_vocabulary(
    source: VectorSource | None, words: Sequence[str], rng: np.random.Generator
) -> WordTable:
    """The paper's table: a row for each of `words`, random where the source has none."""
    if source is None:
        raise InputError(
            "--preset paper needs --vectors: a GloVe file (the paper's is glove.6B.200d.txt), "
            "one-hot or learned"
        )
    if source == ONE_HOT:
        if len(words) > MAX_ONE_HOT_WORDS:
            cause = f"one-hot input takes {MAX_ONE_HOT_WORDS:,} words at most, not {len(words):,}"
            raise InputError(cause)
        return WordTable(WordVectors(words, np.eye(len(words), dtype=np.float32)))
    if source == LEARNED:
        vectors = np.zeros((len(words), LEARNED_SIZE), np.float32)
    else:
        vectors = pretrained(open_table(source, set(words), spare=0), words)
    missing = ~vectors.any(axis=1)
    spread = vectors.shape[1] ** -0.5 if missing.all() else vectors[~missing].std()
    vectors[missing] = rng.normal(0, spread, vectors[missing].shape)
    return WordTable(WordVectors(words, vectors))


def pretrained(table: WordTable, words: Sequence[str]) -> np.ndarray:
    """The table's vectors, with zeros for markers. Warns if it fits the data badly."""
    vectors = table.lookup(words)
    vectors[[word in (UNKNOWN, BEGIN, END) for word in words]] = 0
    found = int(vectors.any(axis=1).sum())
    if table.width and not table.pieces and 2 * found < len(words) - 3:
        message = f"the vectors cover only {found:,} of the {len(words):,} training words"
        warnings.warn(message, DataWarning, stacklevel=2)
    return vectors
