"""The joint model's word vectors, from any source, enriched if asked."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jaxintent.encoders.word_table import MARKERS, WordTable
from jaxintent.errors import DataWarning, InputError
from jaxintent.text.lexicon import Lexicon
from jaxintent.text.tokens import Splitter, fold
from jaxintent.text.vectors import WordVectors
from jaxintent.word_vectors.enrichment import Report, enrich_with_report
from jaxintent.word_vectors.sources import TableSource, open_table

LEARNED, ONE_HOT = "learned", "one-hot"
LEARNED_SIZE = 128
MAX_ONE_HOT_WORDS = 10_000
# From a vector file, this many of the most frequent words are kept beside the training words.
_FREQUENT_WORDS = 50_000


class Vocabulary(NamedTuple):
    table: WordTable
    vectors: np.ndarray  # of the training words
    enrichment: Report | None = None


def open_vocabulary(
    source: TableSource, words: Sequence[str], lexicon: Lexicon | None
) -> Vocabulary:
    """The default model's table, which also serves words that training never met."""
    if source == ONE_HOT:
        raise InputError("`vectors=one-hot` needs `preset=paper`")
    if source == LEARNED:
        _refuse_lexicon(source, lexicon)
        return Vocabulary(WordTable.empty(0), np.zeros((len(words), 0), np.float32))
    wanted = [*words, *(_partners(words, lexicon) if lexicon else ())]
    table = open_table(source, set(wanted), _FREQUENT_WORDS)
    table, report = _enriched(table, wanted, lexicon)
    return Vocabulary(table, _pretrained(table, words), report)


def closed_vocabulary(
    source: TableSource | None,
    words: Sequence[str],
    lexicon: Lexicon | None,
    rng: np.random.Generator,
) -> Vocabulary:
    """The paper's table: a row for each of `words`, random where the source has none."""
    if source is None:
        raise InputError(
            "`preset=paper` needs `vectors`: a GloVe file (the paper's is glove.6B.200d.txt; "
            "see `jaxintent download glove-6b`), one-hot or learned"
        )
    report = None
    if source == ONE_HOT and len(words) > MAX_ONE_HOT_WORDS:
        raise InputError(f"one-hot takes {MAX_ONE_HOT_WORDS:,} words at most, not {len(words):,}")
    if source in (ONE_HOT, LEARNED):
        _refuse_lexicon(source, lexicon)
        vectors = np.eye(len(words)) if source == ONE_HOT else np.zeros((len(words), LEARNED_SIZE))
    else:
        table, report = _enriched(open_table(source, set(words), 0), words, lexicon)
        vectors = _pretrained(table, words)
    missing = ~vectors.any(axis=1)
    deviation = vectors.shape[1] ** -0.5 if missing.all() else vectors[~missing].std()
    vectors[missing] = rng.normal(0, deviation, vectors[missing].shape)
    vectors = vectors.astype(np.float32)
    return Vocabulary(WordTable(WordVectors(words, vectors)), vectors, report)


def _refuse_lexicon(source: TableSource, lexicon: Lexicon | None) -> None:
    if lexicon:
        raise InputError(f"a lexicon enriches pretrained vectors, not `vectors={source}`")


def _partners(words: Sequence[str], lexicon: Lexicon) -> list[str]:
    """The other single words that share a pair or a class with a training word."""
    known = set(words)
    found: set[str] = set()
    for source in lexicon.sources:
        for group in (*source.synonyms, *source.antonyms, *source.related):
            forms = group if source.exact_case else list(map(fold, group))
            if not known.isdisjoint(forms):
                found.update(forms)
    split = Splitter().split
    return sorted(word for word in found - known if split(fold(word)) == [word])


def _enriched(
    table: WordTable, words: Sequence[str], lexicon: Lexicon | None
) -> tuple[WordTable, Report | None]:
    """The words get rows of their own, so that no subword that other words share is moved."""
    if lexicon is None:
        return table, None
    moved, report = enrich_with_report(table.known(words), lexicon)
    others = np.flatnonzero(moved.rows(table.whole.words) < 0).tolist()
    all_words = [*moved.words, *(table.whole.words[row] for row in others)]
    whole = WordVectors(all_words, np.concatenate([moved.vectors, table.whole.vectors[others]]))
    return replace(table, whole=whole), report


def _pretrained(table: WordTable, words: Sequence[str]) -> np.ndarray:
    """The table's vectors, with zeros for markers. Warns if a file fits the data badly."""
    vectors = table.lookup(words)
    real = np.array([word not in MARKERS for word in words])
    vectors[~real] = 0
    found = int(vectors.any(axis=1).sum())
    if not table.subwords and 2 * found < real.sum():
        message = f"the vectors cover only {found:,} of the {real.sum():,} training words"
        warnings.warn(message, DataWarning, stacklevel=2)
    return vectors
