"""The paper's intent head: a linear SVM, kept as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from jaxintent.pipeline.calibration import in_scope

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

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """[rows, classes]. The highest is the class with the most votes, the first in a tie."""
        blocks = 1 + len(features) * (len(self.intercepts) + len(self.support)) // _VALUES_AT_ONCE
        return np.concatenate([self._coupled(part) for part in np.array_split(features, blocks)])

    def _coupled(self, features: np.ndarray) -> np.ndarray:
        support, coefficients, firsts, seconds = self._matrices
        kernel = support @ features.T.astype(np.float64)
        decisions = coefficients @ kernel + self.intercepts[:, None]
        winners = (firsts @ (decisions > 0) + seconds @ (decisions <= 0)).argmax(axis=0)
        # Pairwise coupling (Price et al. 1995): a class's odds against are summed over its pairs.
        odds = np.exp(np.clip(_SLOPE * decisions, -50, 50))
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
    """A linear one-vs-rest SVM: one hyperplane for each class."""

    weights: np.ndarray
    intercepts: np.ndarray

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        scores = features.astype(np.float64) @ self.weights.T + self.intercepts
        return special.softmax(_SLOPE * scores, axis=1)


@dataclass(frozen=True, eq=False)
class LinearHead:
    """An `IntentHead`: an SVM on `(features - shift) * scale`."""

    shift: np.ndarray
    scale: np.ndarray
    machine: OneAgainstOne | OneAgainstRest

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return self.machine.probabilities((features - self.shift) * self.scale)

    def classify(
        self, vectors: np.ndarray, texts: Sequence[str], classes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        real, margin = in_scope(self.probabilities(vectors), classes)
        return real / real.sum(axis=1, keepdims=True), margin
