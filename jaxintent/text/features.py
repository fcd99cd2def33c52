"""Hashed features, which tell apart words that have no pretrained vector."""

from collections.abc import Sequence
from itertools import chain, pairwise
from zlib import crc32

import numpy as np
import regex
from scipy import sparse

from jaxintent.text.tokens import Splitter, fold

_AFFIXES = (slice(1), slice(3), slice(5), slice(-2, None), slice(-3, None), slice(-4, None))
FEATURE_COUNT = len(_AFFIXES) + 2
# Each feature has its own multiplier, so that words that collide in one do not in the others.
_MULTIPLIERS = np.arange(1, 2 * FEATURE_COUNT, 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
WORD_BUCKETS = 1 << 14
_DIGIT, _LETTERS = regex.compile(r"\d"), regex.compile(r"[\p{L}\p{M}]+")


def hashed_features(words: Sequence[str], buckets: int) -> np.ndarray:
    """[words, FEATURE_COUNT]: buckets of each word, its shape, its prefixes and its suffixes.

    Saved models depend on these numbers.
    """
    columns = [words, map(_shape, words), *([word[part] for word in words] for part in _AFFIXES)]
    sums = np.array([list(map(crc32, map(str.encode, column))) for column in columns], np.uint64)
    mixed = (sums.T + 1) * _MULTIPLIERS
    return ((mixed >> 32) % buckets).astype(np.int32)


def hashed_ngrams(texts: Sequence[str]) -> sparse.csr_array:
    """[texts, WORD_BUCKETS]: signed hashes of each text's words and bigrams, at unit length.

    Saved models depend on these numbers.
    """
    sentences = map(Splitter().split, map(fold, texts))
    bags = [dict.fromkeys([*words, *map(" ".join, pairwise(words))]) for words in sentences]
    sizes = np.fromiter(map(len, bags), np.int32, len(bags))
    sums = np.fromiter(map(crc32, map(str.encode, chain.from_iterable(bags))), np.uint64)
    mixed = ((sums + 1) * _MULTIPLIERS[0] >> 33).astype(np.int32)
    values = (1 - 2 * (mixed & 1)) / np.sqrt(sizes.repeat(sizes))
    parts = values.astype(np.float32), (mixed >> 1) % WORD_BUCKETS, np.append(0, sizes.cumsum())
    return sparse.csr_array(parts, (len(texts), WORD_BUCKETS))


def _shape(word: str) -> str:
    return "a" if word.isalpha() else _DIGIT.sub("0", _LETTERS.sub("a", word))
