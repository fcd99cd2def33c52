"""Spelling correction by a noisy channel model (Kernighan, Church and Gale 1990).

A typed word becomes the word w with the highest P(w) P(typed | w). P(w) mixes the square roots of
the bot's own word counts with Zipf's law over a dictionary that is ordered by frequency.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

MIN_LETTERS, MAX_LETTERS = 2, 30
# These were chosen with benchmarks/robustness.py, on validation data.
_BOT_SHARE = 0.8
_TYPO_RATE = 0.05  # the chance that a word has one typo
_UNLISTED = 3e-9  # the chance of one particular four-letter word that is in no list
_PER_LETTER = 0.4  # and its factor for each further letter
_SURE_RANK = 1000  # Dictionary words that are commoner than this are never corrected.
_TWO_TYPOS_FROM = 6  # letters


class Speller:
    """`counts` has the bot's words, and `rank` a word's place in the dictionary, or None.

    `targets` lists the dictionary words that a typo may become. All words are in lower case.
    """

    def __init__(
        self,
        counts: Mapping[str, int],
        rank: Callable[[str], int | None] | None,
        targets: Callable[[], Sequence[str]],
    ) -> None:
        self._counts, self._rank, self._targets = counts, rank, targets
        self._total, self._own = sum(n**0.5 for n in counts.values()) + 50, _by_length(counts)
        self.correct = lru_cache(1 << 16)(self._correct)

    def _correct(self, typed: str) -> str:
        """The likeliest word that was meant, which is often `typed` itself."""
        rank = self._rank(typed) if self._rank else None
        if typed in self._counts or (rank is not None and rank < _SURE_RANK):
            return typed
        edits = 1 + (rank is None and len(typed) >= _TWO_TYPOS_FROM)
        candidates = _near(typed, self._own, edits)
        if rank is None:
            candidates += _near(typed, self._dictionary, 1)
        # With no dictionary, any word may be a real one.
        best = (
            self._prior(typed)
            + _UNLISTED * (_PER_LETTER ** (len(typed) - 4) if self._rank else 200),
            typed,
        )
        candidates = [(w, n) for w, n in candidates if len(typed) > 2 or len(w) > 2]
        scored = ((self._prior(w) * _likelihood(typed, w, n), w) for w, n in candidates)
        return max([best, *scored])[1]

    def _prior(self, word: str) -> float:
        rank = self._rank(word) if self._rank else None
        zipf = 0 if rank is None else 0.1 / (rank + 1)
        return _BOT_SHARE * self._counts.get(word, 0) ** 0.5 / self._total + (1 - _BOT_SHARE) * zipf

    @cached_property
    def _dictionary(self) -> dict[int, list[str]]:
        return _by_length(self._targets())


def _likelihood(typed: str, word: str, edits: int) -> float:
    """P(typed | word). A typo is one of four kinds of edit, at any letter of the word."""
    one = _TYPO_RATE / (4 * len(word))
    # A dropped letter or a swap has one outcome. A wrong or extra letter has many.
    if sorted(typed) == sorted(word) or len(typed) == len(word) - edits:
        choices = 1
    else:
        choices = 3 if set(typed) == set(word) and len(typed) > len(word) else 15
    return (one / choices) ** edits * 10 ** (edits - 1)  # Typos cluster in hard words.


def _near(typed: str, words: Mapping[int, list[str]], edits: int) -> list[tuple[str, int]]:
    """The words within that Damerau-Levenshtein distance, with their distances."""
    return [
        (word, int(distance))
        for length in range(len(typed) - edits, len(typed) + edits + 1)
        for word, distance, _ in process.extract(
            typed, words.get(length, ()), scorer=OSA.distance, score_cutoff=edits, limit=None
        )
    ]


def _by_length(words: Iterable[str]) -> dict[int, list[str]]:
    groups = defaultdict(list)
    for word in words:
        groups[len(word)].append(word)
    return groups
