import numpy as np
import pytest

from jaxintent.pipeline.kernel_head import GAMMA, WORD_WEIGHT
from jaxintent.text.features import hashed_ngrams
from jaxintent.training import kernel_svm

RNG = np.random.default_rng(0)
LABELS = RNG.integers(4, size=90)
VECTORS = (2 * RNG.normal(size=(4, 9))[LABELS] + RNG.normal(size=(90, 9))).astype(np.float32)
WORDS = hashed_ngrams([" ".join(RNG.choice(list("abcdefgh"), 3)) for _ in LABELS])


def slow_scores(machine, trained, asked):
    points = (VECTORS - machine.projection.mean) * machine.projection.scale
    distances = np.square(points[:, None] - points).sum(axis=2)
    kernel = np.exp(-GAMMA * distances) + WORD_WEIGHT * WORDS.toarray() @ WORDS.toarray().T
    gram = kernel[np.ix_(trained, trained)] + np.eye(len(trained)) / 10
    scores = kernel[asked, trained] @ np.linalg.solve(gram, np.eye(4)[LABELS[trained]])
    return scores, distances[asked, trained][LABELS[trained] < 3].min()


@pytest.mark.parametrize(("exact_rows", "tolerance"), [(100, 3e-3), (50, 0.05)])
def test_answers_and_left_out_answers_follow_the_equations(monkeypatch, exact_rows, tolerance):
    monkeypatch.setattr(kernel_svm, "BLOCK", 32)
    monkeypatch.setattr(kernel_svm, "MAX_EXACT_ROWS", exact_rows)
    machine, *left_out = kernel_svm.fit_kernel_head(
        VECTORS[:80], WORDS[:80], LABELS[:80], 3, 10, left_out=40
    )
    new = machine.scores(VECTORS[80:], WORDS[80:])
    for row, scores, distance in zip(
        range(40, 90), *map(np.concatenate, zip(left_out, new, strict=True)), strict=True
    ):
        expected = slow_scores(machine, np.setdiff1d(range(80), row), row)
        np.testing.assert_allclose(scores, expected[0], atol=tolerance)
        assert distance == pytest.approx(expected[1], abs=3e-3)


def test_landmarks_keep_a_rare_intent(monkeypatch):
    monkeypatch.setattr(kernel_svm, "MAX_EXACT_ROWS", 50)
    monkeypatch.setattr(kernel_svm, "LANDMARKS", 45)
    vectors, labels = VECTORS.copy(), np.append(LABELS[:-1], 4)
    vectors[-1] += 5
    machine, *_ = kernel_svm.fit_kernel_head(vectors, WORDS, labels, 5, 50, left_out=0)
    guesses = machine.scores(vectors, WORDS)[0].argmax(axis=1)
    assert len(machine.support) == 45 and guesses[-1] == 4 and np.mean(guesses == labels) > 0.95
