"""What the joint model reads: numbered words and their tags."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from jaxintent.embeddings.table import (
    BEGIN,
    END,
    UNKNOWN,
)
from jaxintent.text.corpus import Corpus, number_words, numbered
from jaxintent.text.examples import Example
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
