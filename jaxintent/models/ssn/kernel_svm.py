"""A least-squares SVM over sentence vectors and words (Suykens and Vandewalle 1999).

The kernel is exp(-GAMMA * distance) + WORD_WEIGHT * (the cosine of two texts' hashed words). It is
solved exactly, and what it would say of a row that was left out follows with no second fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from jaxintent.text.features import WORD_BUCKETS
from jaxintent.text.vectors import unit_rows

# Chosen on validation data: see docs/ssn-model.md. Saved models depend on GAMMA.
GAMMA, WORD_WEIGHT, COMPONENTS = 1.5, 0.1, 256
# The Gram matrix of this many rows takes 1 GB. Past it, LANDMARKS rows stand for the rest.
MAX_EXACT_ROWS, LANDMARKS = 15_500, 4096
_BLOCK = 512


class Rows(NamedTuple):
    """Texts as the kernel reads them. `points` holds the leading components of a vector."""

    points: np.ndarray
    squares: np.ndarray  # the whole vector's squared length
    words: sparse.csr_array

    def take(self, rows: np.ndarray | slice) -> Rows:
        return Rows(*(part[rows] for part in self))

    def blocks(self, first: int = 0) -> Iterator[tuple[slice, Rows]]:
        for start in range(first, len(self.points), _BLOCK):
            yield (part := slice(start, start + _BLOCK)), self.take(part)


class Answers(NamedTuple):
    scores: np.ndarray  # about 1 for a text's intent, and 0 for the others
    distances: np.ndarray  # to the nearest example in scope; 1 is that of a random pair


@dataclass(frozen=True, eq=False)
class KernelSVM:
    """The words' half of the kernel is linear, so it is kept as a weight for each hashed word."""

    mean: np.ndarray
    scale: np.ndarray
    components: np.ndarray
    support: np.ndarray
    squares: np.ndarray
    in_scope: np.ndarray
    coefficients: np.ndarray
    buckets: np.ndarray
    word_weights: np.ndarray

    @classmethod
    def fit(
        cls,
        vectors: np.ndarray,
        words: sparse.csr_array,
        labels: np.ndarray,
        classes: int,
        C: float,
        left_out: int,
    ) -> tuple[KernelSVM, Answers]:
        """Also answers each of the last `left_out` rows as a fit without that row would.

        The label `classes` marks rows that are out of scope.
        """
        mean, scale, components = _principal(vectors)
        points, squares = _projected(vectors, mean, scale, components)
        rows = Rows(points.astype(np.float16).astype(np.float32), squares, words)
        targets = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        first = len(labels) - left_out
        if len(labels) <= MAX_EXACT_ROWS:
            kept = np.arange(len(labels))
            coefficients, scores = _solve_exactly(rows, targets, 1 / C, first)
        else:
            kept = _landmarks(rows.points, labels)
            coefficients, scores = _solve_on_landmarks(rows, kept, targets, 1 / C, first)

        support, distances = rows.take(kept), [np.zeros(0, np.float32)]
        for part, block in rows.blocks(first):
            apart = _distances(block.points, block.squares, support.points, support.squares)
            own = np.arange(part.start, part.start + len(apart))[:, None] == kept
            distances.append(apart.min(axis=1, where=~own & (labels[kept] < classes), initial=9))
        buckets = np.unique(support.words.indices)
        word_weights = WORD_WEIGHT * (support.words[:, buckets].T @ coefficients)
        arrays = support.points, support.squares, labels[kept] < classes, coefficients
        machine = cls(mean, scale, components, *arrays, buckets, word_weights)
        return machine, Answers(scores, np.concatenate(distances))

    def answer(self, vectors: np.ndarray, words: sparse.csr_array) -> Answers:
        points, squares = _projected(vectors, self.mean, self.scale, self.components)
        scores, distances = words @ self._all_word_weights, np.empty(len(points), np.float32)
        for start in range(0, len(points), _BLOCK):
            part = slice(start, start + _BLOCK)
            apart = _distances(points[part], squares[part], self.support, self.squares)
            distances[part] = (apart + self._far if self._far.any() else apart).min(axis=1)
            scores[part] += _bell(apart) @ self.coefficients
        return Answers(scores, distances)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return arrays | {"support": self.support.astype(np.float16)}

    @classmethod
    def from_arrays(cls, **arrays: np.ndarray) -> KernelSVM:
        return replace(cls(**arrays), support=arrays["support"].astype(np.float32))

    @cached_property
    def _far(self) -> np.ndarray:
        return np.where(self.in_scope, np.float32(0), np.float32(np.inf))

    @cached_property
    def _all_word_weights(self) -> np.ndarray:
        weights = np.zeros((WORD_BUCKETS, self.word_weights.shape[1]), np.float32)
        weights[self.buckets] = self.word_weights
        return weights


def _principal(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the scale that puts two random rows at a distance of 1, and the leading axes."""
    from sklearn.utils.extmath import randomized_svd

    sample = vectors[:: 1 + len(vectors) // 6000]
    mean = sample.mean(axis=0)
    centred = sample - mean
    scale = (2 * np.square(centred).sum(axis=1).mean(keepdims=True) + 1e-4) ** -0.5
    axes = randomized_svd(centred, min(COMPONENTS, *centred.shape), n_iter=2, random_state=0)[2]
    return mean, scale, np.ascontiguousarray(axes.T)


def _projected(
    vectors: np.ndarray, mean: np.ndarray, scale: np.ndarray, components: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    centred = vectors - mean
    centred *= scale
    return centred @ components, np.einsum("ij,ij->i", centred, centred)


def _distances(
    points: np.ndarray, squares: np.ndarray, others: np.ndarray, other_squares: np.ndarray
) -> np.ndarray:
    """Squared, as if what the components leave out were at right angles."""
    distances = (-2 * points) @ others.T
    distances += squares[:, None]
    distances += other_squares
    return distances


def _bell(distances: np.ndarray) -> np.ndarray:
    """In place."""
    distances *= -GAMMA
    return np.exp(distances, out=distances)


def _kernel(many: Rows, few: Rows) -> np.ndarray:
    values = _bell(_distances(many.points, many.squares, few.points, few.squares))
    used = np.unique(few.words.indices)
    values += many.words[:, used] @ (WORD_WEIGHT * few.words[:, used]).T.toarray(order="C")
    return values


def _solve_exactly(
    rows: Rows, targets: np.ndarray, ridge: float, first: int
) -> tuple[np.ndarray, np.ndarray]:
    """a = (K + ridge)^-1 y. Without row i, its score is y_i - a_i / (K + ridge)^-1_ii."""
    count = len(targets)
    gram = np.zeros((count, count), np.float32)  # Only its lower half is ever touched.
    for part, block in rows.blocks():
        gram[part.start :, part] = _kernel(rows.take(slice(part.start, None)), block)
    gram[np.diag_indices(count)] += max(ridge, 2e-7 * count + 1e-4)  # what float32 can factor
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    coefficients = np.ascontiguousarray(linalg.cho_solve(factor, targets, check_finite=False))
    if first == count:
        return coefficients, targets[:0]
    # The last rows' part of the inverse depends only on their part of the factor.
    inverse = np.triu(linalg.lapack.strtri(factor[0][first:, first:])[0])
    diagonal = np.einsum("ij,ij->i", inverse, inverse)
    return coefficients, targets[first:] - coefficients[first:] / diagonal[:, None]


def _solve_on_landmarks(
    rows: Rows, kept: np.ndarray, targets: np.ndarray, ridge: float, first: int
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression on Nystroem's features, in blocks."""
    landmarks, identity = rows.take(kept), np.eye(len(kept), dtype=np.float32)
    root = linalg.cholesky(_kernel(landmarks, landmarks) + 1e-2 * identity, lower=True)

    def features(block: Rows) -> np.ndarray:
        values = _kernel(landmarks, block)
        return linalg.solve_triangular(root, values, lower=True, check_finite=False)

    squares = np.asfortranarray(max(ridge, 2e-7 * len(targets)) * identity)
    sums = np.zeros((len(kept), targets.shape[1]), np.float32)
    for part, block in rows.blocks():
        found = features(block)
        squares = linalg.blas.ssyrk(1, found, 1, squares, lower=True, overwrite_c=True)
        sums += linalg.blas.sgemm(1, found, targets[part])
    factor = linalg.cho_factor(squares, lower=True, overwrite_a=True)
    weights, scores = linalg.cho_solve(factor, sums), [targets[:0]]
    for part, block in rows.blocks(first):
        found = features(block)
        leverage = np.square(linalg.solve_triangular(factor[0], found, lower=True)).sum(axis=0)
        misses = targets[part] - found.T @ weights
        scores.append(targets[part] - misses / np.maximum(1 - leverage, 1e-3)[:, None])
    coefficients = linalg.solve_triangular(root.T, weights)
    return np.ascontiguousarray(coefficients), np.concatenate(scores)


def _landmarks(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A sample that favours rows near another intent, and has a few rows of every intent."""
    count = len(labels)
    members = sparse.csr_array((np.ones(count, np.float32), (labels, np.arange(count))))
    closeness = points @ unit_rows(members @ points).T
    own = closeness[np.arange(count), labels]
    closeness[np.arange(count), labels] = -np.inf
    ease = (own - closeness.max(axis=1)).argsort().argsort() / count
    chance = np.random.default_rng(0).random(count)
    keys = np.where(chance * np.bincount(labels)[labels] < 8, 0, ease * chance)
    return np.sort(keys.argsort(kind="stable")[:LANDMARKS])
