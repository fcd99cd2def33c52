"""A linear SVM that scikit-learn fits, kept as plain arrays."""

import warnings
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy import sparse, special

# The Gram matrix of this many rows takes 2 GB.
MAX_GRAM_ROWS = 16_000
# The log-odds of a decision value of 1, which is the margin.
_SLOPE = 4.0
_VALUES_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class OneAgainstOne:
    """libsvm's model. Each pair of classes has a sparse row of coefficients over `support`."""

    support: np.ndarray
    coefficients: np.ndarray
    columns: np.ndarray
    row_starts: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, labels: np.ndarray, C: float) -> OneAgainstOne:
        """`SVC(kernel="linear")`, with its dot products taken all at once."""
        from sklearn.svm import SVC

        rows = features.astype(np.float64)
        svc = SVC(kernel="precomputed", C=C).fit(rows @ rows.T, labels)
        count = len(svc.classes_)
        sign = -1 if count == 2 else 1  # scikit-learn negates a two-class model.
        rivals, columns = svc.dual_coef_.nonzero()
        values, owners = sign * svc.dual_coef_[rivals, columns], labels[svc.support_][columns]
        pairs = np.zeros((count, count), np.int64)
        pairs[np.triu_indices(count, 1)] = np.arange(len(svc.intercept_))
        places = (pairs + pairs.T)[owners, rivals + (rivals >= owners)], columns
        matrix = sparse.csr_array((values, places), (len(svc.intercept_), len(svc.support_)))
        support = features[svc.support_]
        return cls(support, matrix.data, matrix.indices, matrix.indptr, sign * svc.intercept_)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """[rows, classes]. The highest is the class with the most votes, the first in a tie."""
        blocks = 1 + len(features) * (len(self.intercepts) + len(self.support)) // _VALUES_AT_ONCE
        return np.concatenate([self._coupled(part) for part in np.array_split(features, blocks)])

    def _coupled(self, features: np.ndarray) -> np.ndarray:
        support, coefficients, firsts, seconds = self._matrices
        duels = coefficients @ (support @ features.T.astype(np.float64)) + self.intercepts[:, None]
        winners = (firsts @ (duels > 0) + seconds @ (duels <= 0)).argmax(axis=0)
        # Price et al. (1995): a class's odds against are the sum of those in its duels.
        odds = np.exp(np.clip(_SLOPE * duels, -50, 50))
        shares = 1 / (1 + firsts @ (1 / odds) + seconds @ odds).T
        rows, leaders = np.arange(len(shares)), shares.argmax(axis=1)
        highest = shares[rows, leaders]
        shares[rows, leaders] = shares[rows, winners]
        shares[rows, winners] = highest * (1 + 1e-9)
        return shares / shares.sum(axis=1, keepdims=True)

    @cached_property
    def _matrices(self) -> tuple:
        pairs = len(self.intercepts)
        count = int((2 * pairs) ** 0.5) + 1
        parts = self.coefficients, self.columns, self.row_starts
        sides = (
            sparse.csr_array((np.ones(pairs), (side, np.arange(pairs))), (count, pairs))
            for side in np.triu_indices(count, 1)
        )
        coefficients = sparse.csr_array(parts, (pairs, len(self.support)))
        return self.support.astype(np.float64), coefficients, *sides


@dataclass(frozen=True, eq=False)
class OneAgainstRest:
    """A plane for each class."""

    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, labels: np.ndarray, C: float) -> OneAgainstRest:
        """Averaged SGD on the hinge loss. Unlike liblinear, it makes no copy of the rows."""
        from sklearn.linear_model import SGDClassifier

        rows = len(features)
        svc = SGDClassifier(
            alpha=1 / (C * rows),
            average=rows,  # from the second epoch on
            max_iter=max(5, min(30, 1_000_000 // rows)),
            tol=None,
            random_state=0,
            n_jobs=-1,
        ).fit(features, labels)
        if len(svc.classes_) > 2:
            return cls(svc.coef_, svc.intercept_)
        return cls(svc.coef_ * [[-1], [1]], svc.intercept_ * [-1, 1])

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        scores = features.astype(np.float64) @ self.weights.T + self.intercepts
        return special.softmax(_SLOPE * scores, axis=1)


@dataclass(frozen=True, eq=False)
class Backend:
    """An SVM on `(features - shift) * scale`."""

    shift: np.ndarray
    scale: np.ndarray
    machine: OneAgainstOne | OneAgainstRest

    @classmethod
    def fit(cls, features: np.ndarray, labels: np.ndarray, C: float, standardise: bool) -> Backend:
        """`labels` holds every number from 0 up."""
        shift, scale = np.zeros(1, np.float32), np.ones(1, np.float32)
        if standardise:
            shift, scale = standardising(features)
            features = (features - shift) * scale
        kind = OneAgainstOne if len(features) <= MAX_GRAM_ROWS else OneAgainstRest
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            return cls(shift, scale, kind.fit(features, labels, C))

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return self.machine.probabilities((features - self.shift) * self.scale)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {field.name: getattr(self.machine, field.name) for field in fields(self.machine)}
        return arrays | {"shift": self.shift, "scale": self.scale}

    @classmethod
    def from_arrays(cls, shift: np.ndarray, scale: np.ndarray, **arrays: np.ndarray) -> Backend:
        kind = OneAgainstOne if "support" in arrays else OneAgainstRest
        return cls(shift, scale, kind(**arrays))


def standardising(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shift and scale that give features equal spread, and rows a length of about 1."""
    shift, variances = features.mean(axis=0), features.var(axis=0)
    # The floor keeps a feature that hardly varies in a small set from being blown up.
    return shift, (len(shift) * (variances + 0.1 * variances.mean() + 1e-12)) ** -0.5
