"""Confidence and the out-of-scope threshold, fitted on held-out predictions."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

REFUSAL_RATE = 0.03
# Few held-out rows say little about the least familiar 3%. These show how low a score can go.
STRANGERS = (
    "the glacier was older than the village",
    "why do owls turn their heads",
    "who wrote the third sonnet",
    "how tall is a giraffe",
    "what is the square root of a prime",
    "can you explain the rules of curling",
    "I think my cactus is sulking",
    "tell me about medieval pottery",
    "is it true that bees can count",
    "where did the vikings keep their goats",
    "when was the accordion invented",
    "please knit me a purple volcano",
    "copper melts at a lower heat than iron",
    "do penguins have knees",
    "trombone",
    "xkcq vbnm",
    "jjj hgfd ploo",
    "zrk",
)
_KEPT_LEVELS, _FEW_ROWS = 400, 200


class HeldOut(NamedTuple):
    """Answers for rows that were not learned from, under `TrainingData`'s numbers."""

    rows: np.ndarray
    intents: np.ndarray
    probabilities: np.ndarray
    familiarity: np.ndarray

    def __add__(self, other: HeldOut) -> HeldOut:  # type: ignore[override]
        return HeldOut(*map(np.concatenate, zip(self, other, strict=True)))

    def take(self, places: np.ndarray) -> HeldOut:
        return HeldOut(*(array[places] for array in self))

    def without(self, rows: np.ndarray) -> HeldOut:
        return self.take(~np.isin(self.rows, rows))

    @property
    def right(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1) == self.intents


@dataclass(frozen=True)
class Calibration:
    """`shares[i]` of in-scope text is less familiar than `familiarities[i]`."""

    sharpness: float = 1.0
    shares: Sequence[float] = ()
    familiarities: Sequence[float] = ()

    @classmethod
    def fit(cls, held: HeldOut, strangers: np.ndarray | None) -> Calibration:
        """`strangers` is the familiarity of `STRANGERS`. Without it there is no threshold."""
        sharpness, count = best_sharpness(held), len(held.rows)
        if strangers is None:
            return cls(sharpness)
        scores = np.sort(held.familiarity)
        floor = np.quantile(strangers, 0.95)
        # A new text falls under the k-th lowest of n with a chance of k / (n + 1).
        ranks = np.unique(np.round(count * np.linspace(0, 1, _KEPT_LEVELS) ** 2)).astype(int)
        levels = np.append(min([floor, *scores[:1]]), scores)[ranks]
        if 0 < count < _FEW_ROWS:  # Within its sampling error, each level rises to the strangers'.
            highest = np.minimum(ranks + 2 * np.sqrt(ranks), count - 1).astype(int)
            levels = np.maximum(levels, np.minimum(floor, scores[highest]))
        return cls(sharpness, (ranks / (count + 1)).tolist(), levels.tolist())

    def confidences(self, probabilities: np.ndarray) -> np.ndarray:
        if self.sharpness == 1:
            return probabilities
        return softmax(self.sharpness * logarithm(probabilities))

    def threshold(self, refusal_rate: float) -> float:
        """With no held-out rows it is 0, which refuses where the out-of-scope class wins."""
        if not refusal_rate:
            return -math.inf
        at = bisect_left(self.shares, refusal_rate)
        near = slice(max(at - 1, 0), at + 1)
        return (
            float(np.interp(refusal_rate, self.shares[near], self.familiarities[near])) if at else 0
        )


def in_scope(scores: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The real intents' scores, and how far the best is ahead of the out-of-scope column's."""
    real = scores[:, :classes]
    return real, real.max(axis=1) - scores[:, classes:].max(axis=1, initial=0)


def softmax(logits: np.ndarray) -> np.ndarray:
    """SciPy's takes longer to call than one sentence takes to score."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def logarithm(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, 1e-35), dtype=np.float64)


def best_sharpness(held: HeldOut) -> float:
    """The power under which the best intent's confidence best predicts that it is right."""
    from scipy.optimize import minimize_scalar

    if not len(held.rows):
        return 1.0
    logits, right = logarithm(held.probabilities), held.right

    def cost(log_power: float) -> float:
        best = softmax(math.exp(log_power) * logits).max(axis=1)
        # The floor limits what one mislabelled row can do, and the square what few rows can.
        return 2 * log_power**2 - np.log(np.where(right, best, 1 - best) + 1e-3).sum()

    return math.exp(minimize_scalar(cost, bounds=(-3, 3)).x)
