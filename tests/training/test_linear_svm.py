import numpy as np
import pytest
from sklearn.svm import SVC

from jaxintent.training import linear_svm
from jaxintent.training.linear_svm import fit_linear_head


def clusters(classes, each, spread, width=5):
    rng = np.random.default_rng(classes)
    labels = rng.permutation(np.arange(classes * each) % classes)
    points = rng.normal(size=(classes, width))[labels] + spread * rng.normal(
        size=(len(labels), width)
    )
    return points.astype(np.float32), labels


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(("classes", "each"), [(2, 10), (3, 30), (12, 8), (500, 1)])
def test_predicts_as_svc_does(classes, each):
    points, labels = clusters(classes, each, spread=2)
    asked = np.random.default_rng(0).normal(0, 2, (40 if each == 1 else 2000, 5)).astype(np.float32)
    backend = fit_linear_head(points, labels, 1.0, False)
    probabilities = backend.probabilities(asked)
    expected = SVC(kernel="linear").fit(points, labels).predict(asked)
    assert np.array_equal(probabilities.argmax(axis=1), expected)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_a_tie_of_votes_goes_to_the_first_class():
    points, labels = clusters(12, 8, spread=2)
    asked = np.random.default_rng(0).normal(0, 2, (2000, 5)).astype(np.float32)
    votes = SVC(kernel="linear").fit(points, labels).decision_function(asked).round()
    tied = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1
    found = fit_linear_head(points, labels, 1.0, False).probabilities(asked[tied]).argmax(axis=1)
    assert tied.sum() > 20 and np.array_equal(found, votes[tied].argmax(axis=1))


def test_a_point_on_the_plane_goes_where_svc_puts_it():
    points, labels, asked = np.float32([[-1], [1]]), np.array([0, 1]), np.float32([[0]])
    found = fit_linear_head(points, labels, 1.0, False).probabilities(asked).argmax(axis=1)
    assert found == SVC(kernel="linear").fit(points, labels).predict(asked)


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("standardise", [False, True])
def test_a_linear_solver_takes_over_past_the_gram_limit(monkeypatch, classes, standardise):
    monkeypatch.setattr(linear_svm, "MAX_GRAM_ROWS", 50)
    points, labels = clusters(classes, 100, spread=0.5, width=30)
    first, second = (fit_linear_head(points + 3, labels, 1.0, standardise) for _ in "ab")
    assert np.array_equal(first.machine.weights, second.machine.weights)
    found = first.probabilities(points + 3).argmax(axis=1)
    assert np.mean(found == labels) > 0.98
