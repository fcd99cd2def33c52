"""Row selection and validation, shared by the word vector formats."""

import warnings
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np

from jaxintent.errors import DataWarning, InputError
from jaxintent.text.vectors import WordVectors

# Rows are converted in blocks of this size, which bounds the temporary memory.
BLOCK_ROWS = 256


class Selection:
    """Selects a file's `first` rows and the `wanted` words, or every row if given neither."""

    def __init__(self, wanted: Collection[str] | None, first: int) -> None:
        self.everything = wanted is None and first <= 0
        self.first = first
        self.wanted = set(() if wanted is None else wanted)
        self.prefixes = {word.partition(" ")[0] for word in self.wanted}

    def keeps(self, row: int, word: str) -> bool:
        return self._among(self.wanted, row, word)

    def may_keep(self, row: int, prefix: str) -> bool:
        """A cheap pre-filter for `keeps`, which needs only the word up to its first space."""
        return self._among(self.prefixes, row, prefix)

    def ends_before(self, row: int) -> bool:
        return not (self.everything or self.wanted) and row >= self.first

    def _among(self, words: set[str], row: int, word: str) -> bool:
        return self.everything or row < self.first or word in words or word.lower() in words


def require_finite(words: Sequence[str], table: np.ndarray, place: Callable[[int], object]) -> None:
    """Raises InputError for a NaN or an infinity. `place` maps a row to its source location."""
    with np.errstate(invalid="ignore"):
        finite = np.isfinite(table.sum(axis=1, dtype=np.float64))
    if not finite.all():
        row = int(finite.argmin())
        raise InputError(f"the vector of {words[row]!r} holds NaN or infinity", place(row))


def without_unusable_rows(vectors: WordVectors, path: Path) -> WordVectors:
    """Drops zero vectors, which have no direction, and every duplicate of an earlier word."""
    kept: dict[str, int] = {}
    zeros: list[str] = []
    repeats: list[str] = []
    nonzero = np.asarray(vectors.vectors.any(axis=1))
    for row, word in enumerate(vectors.words):
        if not nonzero[row]:
            zeros.append(word)
        elif kept.setdefault(word, row) != row:
            repeats.append(word)
    if len(kept) == len(vectors):
        return vectors
    kinds = {"rows of zeros": zeros, "repeated words": repeats}
    left_out = " and ".join(f"{kind} ({sample(words)})" for kind, words in kinds.items() if words)
    warnings.warn(f"{path}: left out {left_out}", DataWarning, stacklevel=3)
    return WordVectors(list(kept), vectors.vectors[list(kept.values())])


def sample(words: Sequence[str], shown: int = 3) -> str:
    """Formats the first few words and the number of the others, for a message."""
    rest = f" and {len(words) - shown:,} more" if len(words) > shown else ""
    return ", ".join(map(repr, words[:shown])) + rest
