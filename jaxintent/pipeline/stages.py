"""What the stages of a pipeline are given, and the protocols that they follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from jaxintent.entities.rules import Match, Rules
from jaxintent.pipeline.normaliser import Normalised, Normaliser
from jaxintent.text.tokens import Splitter, fold


@dataclass(frozen=True, eq=False)
class Messages:
    """A batch of texts, with their words and gazetteer matches worked out on first use."""

    texts: Sequence[str]
    splitter: Splitter
    rules: Rules
    normaliser: Normaliser | None = None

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
    def blank(self) -> list[bool]:
        """Whether each text has no words."""
        return [not (text[:1].isalnum() or self.splitter.split(text)) for text in self.texts]


class IntentHead(Protocol):
    def classify(
        self, vectors: np.ndarray, texts: Sequence[str], classes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Uncalibrated probabilities, [texts, classes], and each text's in-scope score."""
