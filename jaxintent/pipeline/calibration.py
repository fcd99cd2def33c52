"""Temperature scaling, the out-of-scope threshold, and the fusion of two classifiers."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

REFUSAL_RATE = 0.03


@dataclass(frozen=True)
class Calibration:
    """A share `shares[i]` of in-scope text has an in-scope score under `quantiles[i]`."""

    temperature: float = 1.0
    shares: Sequence[float] = ()
    quantiles: Sequence[float] = ()
    lone_word_penalty: float = 0.0  # off the score of a text that is one unfamiliar word

    def confidences(self, probabilities: np.ndarray) -> np.ndarray:
        """Temperature scaling (Guo et al. 2017): softmax(log p / T)."""
        if self.temperature == 1:
            return probabilities
        return softmax(logarithm(probabilities) / self.temperature)

    def threshold(self, refusal_rate: float) -> float:
        """With no quantiles it is 0, which refuses only where the out-of-scope class wins."""
        if not refusal_rate:
            return -math.inf
        at = bisect_left(self.shares, refusal_rate)
        near = slice(max(at - 1, 0), at + 1)
        return float(np.interp(refusal_rate, self.shares[near], self.quantiles[near])) if at else 0


@dataclass(frozen=True)
class Fusion:
    """The weighted geometric mean of the head's and the tagger's calibrated probabilities."""

    tagger_weight: float
    head: Calibration
    tagger: Calibration

    def fuse(self, head: np.ndarray, tagger: np.ndarray | None) -> np.ndarray:
        logits = (1 - self.tagger_weight) / self.head.temperature * logarithm(head)
        if tagger is not None:
            logits += self.tagger_weight / self.tagger.temperature * logarithm(tagger)
        return softmax(logits)


def in_scope(scores: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The real intents' scores, and the best one's margin over the out-of-scope column."""
    real = scores[:, :classes]
    return real, real.max(axis=1) - scores[:, classes:].max(axis=1, initial=0)


def softmax(logits: np.ndarray) -> np.ndarray:
    """SciPy's takes longer to call than one sentence takes to score."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def logarithm(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, 1e-35), dtype=np.float64)
