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


@pytest.mark.parametrize(("exact_rows", "tolerance"), [(100, 5e-3), (50, 0.15)])
def test_answers_and_left_out_answers_follow_the_equations(monkeypatch, exact_rows, tolerance):
    monkeypatch.setattr(kernel_svm, "BLOCK", 32)
    monkeypatch.setattr(kernel_svm, "MAX_EXACT_ROWS", exact_rows)
    monkeypatch.setattr(kernel_svm, "_NEIGHBOUR_SHARE", 0.5)
    trained, asked = np.arange(80), np.flatnonzero(LABELS[:80] < 3)[::2]
    machine, *held = kernel_svm.fit_kernel_head(VECTORS[:80], WORDS[:80], LABELS[:80], 3, 10, asked)

    def slow_answer(rows, row):
        scores, distance = slow_scores(machine, rows, row)
        return machine.probabilities(scores[None], np.array([distance]))

    for row, probabilities, familiarity in zip(asked, *held, strict=True):
        same = trained[LABELS[:80] == LABELS[row]]
        group = same[np.square(VECTORS[same] - VECTORS[row]).sum(axis=1).argsort()[:5]]
        alone, apart = (slow_answer(np.setdiff1d(trained, out), row) for out in (row, group))
        np.testing.assert_allclose(probabilities, alone[0][0], atol=tolerance)
        assert familiarity == pytest.approx(apart[1][0], abs=2 * tolerance)
    for row, *found in zip(range(80, 90), *machine.scores(VECTORS[80:], WORDS[80:]), strict=True):
        np.testing.assert_allclose(
            np.append(*found), np.append(*slow_scores(machine, trained, row)), atol=tolerance
        )


def test_landmarks_keep_a_rare_intent(monkeypatch):
    monkeypatch.setattr(kernel_svm, "MAX_EXACT_ROWS", 50)
    monkeypatch.setattr(kernel_svm, "LANDMARKS", 45)
    vectors, labels = VECTORS.copy(), np.append(LABELS[:-1], 4)
    vectors[-1] += 5
    machine, *_ = kernel_svm.fit_kernel_head(vectors, WORDS, labels, 5, 50, np.arange(0))
    guesses = machine.scores(vectors, WORDS)[0].argmax(axis=1)
    assert len(machine.support) == 45 and guesses[-1] == 4 and np.mean(guesses == labels) > 0.95
