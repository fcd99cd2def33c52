"""The default intent head: a least-squares SVM (Suykens and Vandewalle 1999), or kernel ridge.

Its kernel is an RBF kernel on sentence vectors plus WORD_WEIGHT times a linear kernel on hashed
words and bigrams. The linear part is kept as one weight for each hash bucket.
"""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from jaxintent.pipeline.calibration import in_scope, softmax
from jaxintent.text.features import WORD_BUCKETS, hashed_ngrams

# Chosen on validation data: see docs/ssn-model.md. Saved models depend on GAMMA.
GAMMA, WORD_WEIGHT = 1.5, 0.1
BLOCK = 512
_blas_lock, _blas = threading.Lock(), cache(ThreadpoolController)


@dataclass(frozen=True, eq=False)
class Projection:
    """Principal components, scaled so that two random rows are at a distance of 1."""

    mean: np.ndarray
    scale: np.ndarray
    components: np.ndarray

    def __call__(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each vector's leading components, and its whole squared length."""
        centred = vectors - self.mean
        centred *= self.scale
        return centred @ self.components, np.einsum("ij,ij->i", centred, centred)


@dataclass(frozen=True, eq=False)
class KernelHead:
    """An `IntentHead`. `support` holds the projected training rows, in float16."""

    feature_scale: np.ndarray
    projection: Projection
    support: np.ndarray
    squares: np.ndarray
    in_scope: np.ndarray
    coefficients: np.ndarray
    buckets: np.ndarray
    word_weights: np.ndarray
    biases: np.ndarray  # logit adjustment, since least squares alone slights rare intents
    score_offsets: np.ndarray | None = None  # make the in-scope score comparable between intents

    def classify(
        self, vectors: np.ndarray, texts: Sequence[str], classes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        # BLAS's threads spin long after a product, and would take a core from the encoder.
        with _blas_lock, _blas().limit(limits=1, user_api="blas"):
            return self.probabilities(*self.scores(vectors, hashed_ngrams(texts)))

    def scores(self, vectors: np.ndarray, words: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """About 1 for a text's intent and 0 for others; and its nearest in-scope row's distance."""
        points, squares = self.projection(vectors * self.feature_scale)
        scores, nearest = words @ self._all_word_weights, np.empty(len(points), np.float32)
        for start in range(0, len(points), BLOCK):
            part = slice(start, start + BLOCK)
            apart = squared_distances(points[part], squares[part], self._support, self.squares)
            nearest[part] = (apart + self._far if self._far.any() else apart).min(axis=1)
            scores[part] += rbf_kernel(apart) @ self.coefficients
        return scores, nearest

    def probabilities(
        self, scores: np.ndarray, nearest: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        real, margin = in_scope(scores.astype(np.float64), len(self.biases))
        lengths = np.sqrt(np.square(real).sum(axis=1, keepdims=True) + 1e-3)
        # This scale is near what temperature scaling finds on public data.
        logits = (5 + math.log(len(self.biases))) * real / lengths + self.biases
        if self.score_offsets is not None:
            margin += self.score_offsets[logits.argmax(axis=1)]
        return softmax(logits), margin + 1 - nearest

    @cached_property
    def _support(self) -> np.ndarray:
        return self.support.astype(np.float32)

    @cached_property
    def _far(self) -> np.ndarray:
        return np.where(self.in_scope, np.float32(0), np.float32(np.inf))

    @cached_property
    def _all_word_weights(self) -> np.ndarray:
        weights = np.zeros((WORD_BUCKETS, self.word_weights.shape[1]), np.float32)
        weights[self.buckets] = self.word_weights
        return weights


def squared_distances(
    points: np.ndarray, squares: np.ndarray, others: np.ndarray, other_squares: np.ndarray
) -> np.ndarray:
    """Treats what the principal components leave out of two vectors as orthogonal."""
    distances = (-2 * points) @ others.T
    distances += squares[:, None]
    distances += other_squares
    return distances


def rbf_kernel(distances: np.ndarray) -> np.ndarray:
    """exp(-GAMMA * squared distance), computed in place."""
    distances *= -GAMMA
    return np.exp(distances, out=distances)
