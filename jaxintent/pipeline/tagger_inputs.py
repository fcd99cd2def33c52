"""What the tagger reads: numbered words, with their vectors and features."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxintent.encoders.word_table import BEGIN, END, UNKNOWN
from jaxintent.pipeline.stages import Messages
from jaxintent.text.corpus import number_words, numbered, starts_of
from jaxintent.text.tokens import fold


class Sentences(NamedTuple):
    """`numbers` runs through all the sentences, and points into `vectors` and `features`."""

    vectors: np.ndarray
    features: np.ndarray
    numbers: np.ndarray
    lengths: np.ndarray


def number_sentences(
    sentences: Sequence[list[str]], markers: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct folded words, `UNKNOWN` first; each word's number; the sentences' lengths."""
    if markers:
        sentences = [[BEGIN, *words, END] for words in sentences]
    typed, numbers, lengths = number_words(sentences)
    words, folded = numbered([UNKNOWN, *map(fold, typed)])
    return words, folded[1:][numbers], lengths


def with_gazetteer_features(sentences: Sentences, messages: Messages, width: int) -> Sentences:
    """Appends three columns for each of `messages.features`: a word begins, is in, or ends one.

    A word with such features becomes a distinct word of its own. Rows are padded to `width`.
    """
    if (width := width - sentences.vectors.shape[1]) <= 0:
        return sentences
    vectors, features, numbers, lengths = sentences
    columns: dict[int, tuple[int, ...]] = defaultdict(tuple)
    for start, found in zip(starts_of(lengths).tolist(), messages.features, strict=True):
        for rule, first, stop in found:
            for place in range(start + first, start + stop):
                columns[place] += (3 * rule + 1,)
            columns[start + first] += (3 * rule,)
            columns[start + stop - 1] += (3 * rule + 2,)
    places = list(columns)
    added, which = numbered(list(zip(numbers[places].tolist(), columns.values(), strict=True)))
    rows, numbers = [*range(len(vectors)), *(word for word, _ in added)], numbers.copy()
    numbers[places] = len(vectors) + which
    wide = np.zeros((len(rows), vectors.shape[1] + width), np.float32)
    wide[:, : vectors.shape[1]] = vectors[rows]
    ones = [(row, column) for row, (_, own) in enumerate(added, len(vectors)) for column in own]
    ones_rows, ones_columns = np.array(ones, np.int64).reshape(-1, 2).T
    wide[ones_rows, vectors.shape[1] + ones_columns] = 1
    return Sentences(wide, features[rows], numbers, lengths)
