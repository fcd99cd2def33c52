"""Fits the kernel head in closed form, with leave-one-out predictions at no extra fit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import randomized_svd

from jaxintent.pipeline.kernel_head import (
    BLOCK,
    WORD_WEIGHT,
    KernelHead,
    Projection,
    rbf_kernel,
    squared_distances,
)
from jaxintent.text.vectors import unit_rows
from jaxintent.training.linear_svm import standardising

_COMPONENTS, _LOGIT_ADJUSTMENT = 256, 0.5
# The Gram matrix of this many rows takes 1 GB. Past it, LANDMARKS rows stand for the rest.
MAX_EXACT_ROWS, LANDMARKS = 15_500, 4096


class Rows(NamedTuple):
    """Texts as the kernel reads them. `points` holds the leading components of a vector."""

    points: np.ndarray
    squares: np.ndarray  # the whole vector's squared length
    words: sparse.csr_array

    def take(self, rows: np.ndarray | slice) -> Rows:
        return Rows(*(part[rows] for part in self))

    def blocks(self, first: int = 0) -> Iterator[tuple[slice, Rows]]:
        for start in range(first, len(self.points), BLOCK):
            yield (part := slice(start, start + BLOCK)), self.take(part)


def fit_kernel_head(
    vectors: np.ndarray,
    words: sparse.csr_array,
    labels: np.ndarray,
    classes: int,
    C: float,
    left_out: int,
    standardise: bool = False,
) -> tuple[KernelHead, np.ndarray, np.ndarray]:
    """The head, and the leave-one-out `KernelHead.scores` of the last `left_out` rows.

    The label `classes` marks rows that are out of scope.
    """
    scale = standardising(vectors)[1] if standardise else np.ones(1, np.float32)
    projection = _principal_components(vectors := vectors * scale if standardise else vectors)
    points, squares = projection(vectors)
    rows = Rows(points.astype(np.float16).astype(np.float32), squares, words)
    targets, first = np.eye(labels.max() + 1, dtype=np.float32)[labels], len(labels) - left_out
    if len(labels) <= MAX_EXACT_ROWS:
        kept = np.arange(len(labels))
        coefficients, scores = _solve_exactly(rows, targets, 1 / C, first)
    else:
        kept = _landmarks(rows.points, labels)
        coefficients, scores = _solve_on_landmarks(rows, kept, targets, 1 / C, first)

    support, in_scope, nearest = rows.take(kept), labels[kept] < classes, [np.zeros(0, np.float32)]
    for part, block in rows.blocks(first):
        apart = squared_distances(block.points, block.squares, support.points, support.squares)
        own = np.arange(part.start, part.start + len(apart))[:, None] == kept
        nearest.append(apart.min(axis=1, where=~own & in_scope, initial=9))
    buckets = np.unique(support.words.indices)
    word_weights = WORD_WEIGHT * (support.words[:, buckets].T @ coefficients)
    biases = -_LOGIT_ADJUSTMENT * np.log(np.bincount(labels)[:classes])
    arrays = support.points.astype(np.float16), support.squares, in_scope, coefficients
    head = KernelHead(scale, projection, *arrays, buckets, word_weights, biases)
    return head, scores, np.concatenate(nearest)


def _principal_components(vectors: np.ndarray) -> Projection:
    sample = vectors[:: 1 + len(vectors) // 6000]
    mean = sample.mean(axis=0)
    centred = sample - mean
    scale = (2 * np.square(centred).sum(axis=1).mean(keepdims=True) + 1e-4) ** -0.5
    axes = randomized_svd(centred, min(_COMPONENTS, *centred.shape), n_iter=2, random_state=0)[2]
    return Projection(mean, scale, np.ascontiguousarray(axes.T))


def _kernel(many: Rows, few: Rows) -> np.ndarray:
    values = rbf_kernel(squared_distances(many.points, many.squares, few.points, few.squares))
    used = np.unique(few.words.indices)
    values += many.words[:, used] @ (WORD_WEIGHT * few.words[:, used]).T.toarray(order="C")
    return values


def _solve_exactly(
    rows: Rows, targets: np.ndarray, ridge: float, first: int
) -> tuple[np.ndarray, np.ndarray]:
    """a = (K + ridge)^-1 y. The leave-one-out score is y_i - a_i / (K + ridge)^-1_ii."""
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
    """Ridge regression on Nyström features, in blocks."""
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
