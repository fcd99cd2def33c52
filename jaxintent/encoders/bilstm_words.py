"""The words that a BiLSTM-max reads: those that have a vector, between two markers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxintent.encoders.base import Coverage
from jaxintent.encoders.word_table import WordTable
from jaxintent.text.corpus import number_words
from jaxintent.text.tokens import fold, treebank_words

# InferSent's: the first pair with GloVe, the second with fastText, which has no <s>.
_MARKER_PAIRS = ("<s>", "</s>"), ("<p>", "</p>")
MARKERS = {marker for pair in _MARKER_PAIRS for marker in pair}


class Numbered(NamedTuple):
    """`numbers` runs through all the sentences, and points into `vectors`."""

    vectors: np.ndarray
    numbers: np.ndarray
    lengths: np.ndarray
    coverage: Coverage


@dataclass(frozen=True, eq=False)
class BiLSTMWords:
    table: WordTable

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
