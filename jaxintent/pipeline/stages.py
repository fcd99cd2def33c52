"""What the stages of a pipeline are given, and the protocols that they follow."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from jaxintent.entities.builtins import ValueReader
from jaxintent.entities.forms import Forms
from jaxintent.entities.rules import Match, Rules
from jaxintent.pipeline.normaliser import Normalised, Normaliser
from jaxintent.text.tokens import Splitter, fold, offsets


@dataclass(frozen=True, eq=False)
class Messages:
    """A batch of texts, with their words and gazetteer matches worked out on first use."""

    texts: Sequence[str]
    splitter: Splitter
    rules: Rules
    normaliser: Normaliser | None
    values: ValueReader
    forms: Forms
    expect: Sequence[Sequence[str]]  # for each text, the slots that the bot had asked for

    @cached_property
    def words(self) -> list[list[str]]:
        return list(map(self.splitter.split, self.texts))

    @cached_property
    def readings(self) -> list[Normalised]:
        pairs = zip(self.texts, self.words, strict=True)
        if not self.normaliser:
            return [Normalised(text, words, words) for text, words in pairs]
        return [self.normaliser.normalise(text, words) for text, words in pairs]

    @property
    def normalised(self) -> Sequence[str]:
        """The texts as the encoder reads them."""
        return [reading.text for reading in self.readings] if self.normaliser else self.texts

    @property
    def normalised_words(self) -> list[list[str]]:
        return [reading.words for reading in self.readings]

    @cached_property
    def matches(self) -> list[list[Match]]:
        if not self.rules.names:
            return [[]] * len(self.texts)
        return [
            self.rules.matches(text, typed, list(map(str.lower if text.isascii() else fold, typed)))
            for text, typed in zip(self.texts, self.words, strict=True)
        ]

    @property
    def feature_count(self) -> int:
        return (
            len(self.rules.names)
            + len(self.values.builtins.feature_names)
            + len(self.forms.features)
        )

    @cached_property
    def features(self) -> list[list[Match]]:
        """The spans that the tagger is told of: `matches`, then Duckling's, then expected slots."""
        if self.feature_count == len(self.rules.names):
            return self.matches
        others = map(self._other_features, self.texts, self.words, self.expect, strict=True)
        return [[*matches, *more] for matches, more in zip(self.matches, others, strict=True)]

    def _other_features(
        self, text: str, words: list[str], expect: Sequence[str]
    ) -> Iterator[Match]:
        names, base = self.values.builtins.feature_names, len(self.rules.names)
        if values := self.values.features(text):
            spans = offsets(text, words)
            starts, ends = [start for start, _ in spans], [end for _, end in spans]
        for kind, start, end, info in values:
            if (first := bisect_right(ends, start)) < (stop := bisect_left(starts, end)):
                yield Match(base + names.index(self.values.sort_of(kind, info)), first, stop)
        for number, slot in enumerate(self.forms.features if words else (), base + len(names)):
            if slot in expect:
                yield Match(number, 0, len(words))

    @property
    def blank(self) -> list[bool]:
        """Whether each text has no words."""
        return [not (text[:1].isalnum() or self.splitter.split(text)) for text in self.texts]


class IntentHead(Protocol):
    def classify(
        self, vectors: np.ndarray, texts: Sequence[str], classes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Uncalibrated probabilities, [texts, classes], and each text's in-scope score."""
