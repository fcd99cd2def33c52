"""Fits a linear SVM with scikit-learn."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.linear_model import SGDClassifier
from sklearn.svm import SVC

from jaxintent.pipeline.linear_head import LinearHead, OneAgainstOne, OneAgainstRest

MAX_GRAM_ROWS = 16_000  # Their Gram matrix takes 2 GB.


def fit_linear_head(
    features: np.ndarray, labels: np.ndarray, C: float, standardise: bool
) -> LinearHead:
    """`labels` holds every number from 0 up."""
    shift, scale = np.zeros(1, np.float32), np.ones(1, np.float32)
    if standardise:
        shift, scale = standardising(features)
        features = (features - shift) * scale
    fit = _one_against_one if len(features) <= MAX_GRAM_ROWS else _one_against_rest
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return LinearHead(shift, scale, fit(features, labels, C))


def standardising(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shift and scale that give features equal variance, and rows a length of about 1."""
    shift, variances = features.mean(axis=0), features.var(axis=0)
    # The floor keeps a feature that hardly varies in a small set from being blown up.
    return shift, (len(shift) * (variances + 0.1 * variances.mean() + 1e-12)) ** -0.5


def _one_against_one(features: np.ndarray, labels: np.ndarray, C: float) -> OneAgainstOne:
    """`SVC(kernel="linear")`, with its dot products taken all at once."""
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
    return OneAgainstOne(support, matrix.data, matrix.indices, matrix.indptr, sign * svc.intercept_)


def _one_against_rest(features: np.ndarray, labels: np.ndarray, C: float) -> OneAgainstRest:
    """Averaged SGD on the hinge loss. Unlike liblinear, it makes no copy of the rows."""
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
        return OneAgainstRest(svc.coef_, svc.intercept_)
    return OneAgainstRest(svc.coef_ * [[-1], [1]], svc.intercept_ * [-1, 1])
