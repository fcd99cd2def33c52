"""What the joint model reads: numbered words and their tags."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from jaxintent.embeddings.words.table import (
    BEGIN,
    END,
    UNKNOWN,
)
from jaxintent.models.joint.inference import Sentences
from jaxintent.text.corpus import Corpus, number_words, numbered, starts_of
from jaxintent.text.examples import Example
from jaxintent.text.rules import Match, Rules
from jaxintent.text.tags import OUTSIDE, tags_of
from jaxintent.text.tokens import Splitter, fold, offsets


def number_sentences(
    sentences: Sequence[list[str]], markers: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct folded words, `UNKNOWN` first; each word's number; the sentences' lengths."""
    if markers:
        sentences = [[BEGIN, *words, END] for words in sentences]
    typed, numbers, lengths = number_words(sentences)
    words, folded = numbered([UNKNOWN, *map(fold, typed)])
    return words, folded[1:][numbers], lengths


def rule_matches(
    rules: Rules, texts: Sequence[str], sentences: Sequence[list[str]]
) -> list[list[Match]]:
    if not rules.names:
        return [[]] * len(texts)
    return [
        rules.matches(text, typed, list(map(str.lower if text.isascii() else fold, typed)))
        for text, typed in zip(texts, sentences, strict=True)
    ]


def marked(sentences: Sentences, matches: list[list[Match]], marks: int) -> Sentences:
    """Adds three columns for each rule: a word begins a match, is in one, or ends one.

    A word with marks becomes a distinct word of its own.
    """
    vectors, features, numbers, lengths = sentences
    columns: dict[int, tuple[int, ...]] = defaultdict(tuple)
    for start, found in zip(starts_of(lengths).tolist(), matches, strict=True):
        for rule, first, stop in found:
            for place in range(start + first, start + stop):
                columns[place] += (3 * rule + 1,)
            columns[start + first] += (3 * rule,)
            columns[start + stop - 1] += (3 * rule + 2,)
    places = list(columns)
    added, which = numbered(list(zip(numbers[places].tolist(), columns.values(), strict=True)))
    rows, numbers = [*range(len(vectors)), *(word for word, _ in added)], numbers.copy()
    numbers[places] = len(vectors) + which
    wide = np.zeros((len(rows), vectors.shape[1] + marks), np.float32)
    wide[:, : vectors.shape[1]] = vectors[rows]
    ones = [(row, column) for row, (_, own) in enumerate(added, len(vectors)) for column in own]
    ones_rows, ones_columns = np.array(ones, np.int64).reshape(-1, 2).T
    wide[ones_rows, vectors.shape[1] + ones_columns] = 1
    return Sentences(wide, features[rows], numbers, lengths)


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
    all_tags = np.fromiter(
        chain.from_iterable(map(tags, examples, sentences, strict=True)), np.int32
    )
    return words, Corpus(numbers, all_tags, lengths, intents)


def without_rare_words(words: list[str], corpus: Corpus) -> tuple[list[str], Corpus]:
    """Words that occur once become `UNKNOWN`."""
    kept = np.bincount(corpus.words, minlength=len(words)) > 1
    kept[0] = True
    numbers = np.where(kept, np.cumsum(kept) - 1, 0)
    return [words[row] for row in np.flatnonzero(kept)], corpus._replace(
        words=numbers[corpus.words]
    )
