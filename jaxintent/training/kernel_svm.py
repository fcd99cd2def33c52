"""Fits the kernel head in closed form, with leave-one-out predictions at no extra fit."""

from collections.abc import Callable, Iterator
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
_SCORE_PER_LOG_SIZE = 0.21
_NEIGHBOUR_SHARE, _MAX_NEIGHBOURS = 0.035, 4
# The Gram matrix of this many rows takes 1 GB. Past it, LANDMARKS rows stand for the rest.
MAX_EXACT_ROWS, LANDMARKS = 15_500, 4096


# Given rows, counted from `first`: the first one's error under a fit without all of them.
type Residual = Callable[[np.ndarray], np.ndarray]


class Rows(NamedTuple):
    """Texts as the kernel reads them. `points` holds the leading components of a vector."""

    points: np.ndarray
    squares: np.ndarray  # the whole vector's squared length
    words: sparse.csr_array

    def take(self, rows: np.ndarray | slice) -> Rows:
        return Rows(*(part[rows] for part in self))

    def blocks(self) -> Iterator[tuple[slice, Rows]]:
        for start in range(0, len(self.points), BLOCK):
            yield (part := slice(start, start + BLOCK)), self.take(part)


def fit_kernel_head(
    vectors: np.ndarray,
    words: sparse.csr_array,
    labels: np.ndarray,
    classes: int,
    C: float,
    left_out: np.ndarray,
    standardise: bool = False,
) -> tuple[KernelHead, np.ndarray, np.ndarray]:
    """The head, with held-out probabilities and in-scope scores for the rows `left_out`.

    The probabilities are leave-one-out. For its in-scope score a row's nearest paraphrases are left
    out too, since training rows resemble each other more than new messages resemble them.
    The label `classes` marks rows that are out of scope.
    """
    scale = standardising(vectors)[1] if standardise else np.ones(1, np.float32)
    projection = _principal_components(vectors := vectors * scale if standardise else vectors)
    points, squares = projection(vectors)
    rows = Rows(points.astype(np.float16).astype(np.float32), squares, words)
    groups = _with_neighbours(rows, labels, left_out)
    # Those rows go last, where their part of the inverse is cheap.
    involved = np.isin(np.arange(len(labels)), np.concatenate([left_out, *groups]))
    order, first = np.argsort(involved, kind="stable"), int((~involved).sum())
    rows, labels, places = rows.take(order), labels[order], np.argsort(order)
    groups, left_out = [places[group] for group in groups], places[left_out]
    targets = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    if len(labels) <= MAX_EXACT_ROWS:
        kept = np.arange(len(labels))
        coefficients, residual = _solve_exactly(rows, targets, 1 / C, first)
    else:
        kept = _landmarks(rows.points, labels)
        coefficients, residual = _solve_on_landmarks(rows, kept, targets, 1 / C, first)

    support, in_scope, nearest = rows.take(kept), labels[kept] < classes, []
    for part, block in rows.take(left_out).blocks():
        apart = squared_distances(block.points, block.squares, support.points, support.squares)
        for distances, group in zip(apart, groups[part], strict=True):
            nearest.append(
                distances.min(where=in_scope & (kept != group[:, None]).all(0), initial=9)
            )
    buckets, sizes = np.unique(support.words.indices), np.bincount(labels)[:classes]
    word_weights = WORD_WEIGHT * (support.words[:, buckets].T @ coefficients)
    # An intent with more examples has nearer ones, and so higher in-scope scores.
    offsets = -_SCORE_PER_LOG_SIZE * np.log((sizes + 10) / (sizes.min() + 10))
    arrays = support.points.astype(np.float16), support.squares, in_scope, coefficients
    biases = -_LOGIT_ADJUSTMENT * np.log(sizes)
    head = KernelHead(scale, projection, *arrays, buckets, word_weights, biases, offsets)

    def held_out(size: int | None) -> tuple[np.ndarray, np.ndarray]:
        errors = np.reshape([residual(g[:size] - first) for g in groups], (-1, targets.shape[1]))
        return head.probabilities(targets[left_out] - errors, np.array(nearest))

    return head, held_out(1)[0], held_out(None)[1]


def _with_neighbours(rows: Rows, labels: np.ndarray, chosen: np.ndarray) -> list[np.ndarray]:
    """Each chosen row, followed by the nearest few percent of its intent's rows."""
    groups = {}
    for label in np.unique(labels[chosen]):
        members, own = np.flatnonzero(labels == label), chosen[labels[chosen] == label]
        count = min(int(_NEIGHBOUR_SHARE * len(members)), _MAX_NEIGHBOURS)
        apart = squared_distances(*rows.take(own)[:2], *rows.take(members)[:2])
        apart[own[:, None] == members] = np.inf
        for row, near in zip(own, np.argpartition(apart, count)[:, :count], strict=True):
            groups[row] = np.append(row, members[near])
    return [groups[row] for row in chosen]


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
) -> tuple[np.ndarray, Residual]:
    """a = (K + ridge)^-1 y. Left out, the rows G have the errors ((K + ridge)^-1_GG)^-1 a_G."""
    count = len(targets)
    gram = np.zeros((count, count), np.float32)  # Only its lower half is ever touched.
    for part, block in rows.blocks():
        gram[part.start :, part] = _kernel(rows.take(slice(part.start, None)), block)
    gram[np.diag_indices(count)] += max(ridge, 2e-7 * count + 1e-4)  # what float32 can factor
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    coefficients = np.ascontiguousarray(linalg.cho_solve(factor, targets, check_finite=False))
    # The last rows' part of the inverse depends only on their part of the factor.
    root = np.triu(linalg.lapack.strtri(factor[0][first:, first:])[0]) if first < count else gram
    last = coefficients[first:]
    return coefficients, lambda group: np.linalg.solve(root[group] @ root[group].T, last[group])[0]


def _solve_on_landmarks(
    rows: Rows, kept: np.ndarray, targets: np.ndarray, ridge: float, first: int
) -> tuple[np.ndarray, Residual]:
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
    weights, last = linalg.cho_solve(factor, sums), features(rows.take(slice(first, None)))
    errors = targets[first:] - last.T @ weights
    root_of_hat = linalg.solve_triangular(factor[0], last, lower=True).T

    def residual(group: np.ndarray) -> np.ndarray:
        leverage = root_of_hat[group] @ root_of_hat[group].T
        return np.linalg.solve(1.001 * np.eye(len(group)) - leverage, errors[group])[0]

    return np.ascontiguousarray(linalg.solve_triangular(root.T, weights)), residual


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
