"""Words and their vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jaxintent.errors import InputError


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Row i of `vectors` belongs to `words[i]`. Letter case is kept."""

    words: Sequence[str]
    vectors: np.ndarray

    def __post_init__(self) -> None:
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.words):
            raise InputError(f"{len(self.words)} words do not fit the shape {self.vectors.shape}")

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def rows(self, words: Iterable[str], or_lower: bool = False) -> np.ndarray:
        """The row of each word, or -1. With `or_lower`, its lower-case form may stand in."""
        index = self.index
        if or_lower:
            words = (word if word in index else word.lower() for word in words)
        return np.array([index.get(word, -1) for word in words], np.int32)

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self.index

    def __getitem__(self, word: str) -> np.ndarray:
        return self.vectors[self.index[word]]


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row at length 1; a row of zeros stays so."""
    lengths = np.sqrt(np.einsum("nd,nd->n", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[:, None]
