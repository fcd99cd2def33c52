import random

import numpy as np
import pytest
from seqeval import metrics as seqeval
from sklearn.metrics import f1_score

from jaxintent import Example, Prediction
from jaxintent.evaluation.metrics import calibration_error, score_predictions
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.tags import entities_of

TEXT, PLACES = "a b c d", [(0, 1), (2, 3), (4, 5), (6, 7)]


def prediction(intent, tags):
    found = [FoundEntity(e.entity, e.start, e.end, "", 1) for e in entities_of(tags, PLACES)]
    return Prediction(TEXT, (intent,), (1.0,), found)


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_seqeval_and_scikit_learn(seed):
    rng = random.Random(seed)
    tags = ["O", "O", "B-x", "I-x", "B-y", "I-y"]
    gold = [rng.choices([*tags, "B-unseen"], k=4) for _ in range(200)]
    found = [[rng.choice(tags) if rng.random() < 0.2 or "u" in t else t for t in s] for s in gold]
    intents, guesses = rng.choices(["p", "q", "unseen"], k=200), rng.choices("pqr", k=200)
    examples = [
        Example(TEXT, i, entities_of(t, PLACES)) for i, t in zip(intents, gold, strict=True)
    ]
    result = score_predictions(examples, list(map(prediction, guesses, found, strict=True)))

    assert result.slot_f1 == pytest.approx(seqeval.f1_score(gold, found))
    report = seqeval.classification_report(gold, found, output_dict=True, zero_division=0)
    for name, score in result.to_dict()["per_slot"].items():
        assert list(score.values()) == pytest.approx(list(report[name].values()))
    assert result.intent_accuracy == np.mean(np.array(intents) == guesses)
    assert result.intent_macro_f1 == pytest.approx(f1_score(intents, guesses, average="macro"))


def test_a_frame_needs_the_intent_and_every_slot():
    tags = ["O", "B-song", "I-song", "O"]
    predictions = [
        prediction("play", ["O", "I-song", "I-song", "O"]).abstaining(),
        prediction("stop", tags),
        prediction("play", ["B-x", *tags[1:]]),
        prediction("play", ["O"] * 4),
    ]
    result = score_predictions([Example(TEXT, "play", entities_of(tags, PLACES))] * 4, predictions)
    assert (result.intent_accuracy, result.frame_accuracy) == (0.75, 0.25)


def test_auroc_counts_a_tie_as_half():
    rows = [("play", 0.9), ("play", 0.5), ("nlu_fallback", 0.5), ("nlu_fallback", 0.1)]
    predictions = [Prediction(TEXT, ("play",), (1.0,), [], score) for _, score in rows]
    result = score_predictions([Example(TEXT, intent) for intent, _ in rows], predictions)
    assert result.out_of_scope.auroc == 3.5 / 4


def test_calibration_error():
    confidences, right = np.array([1.0, 1.0, 0.5, 0.5]), np.array([True, False, True, False])
    assert calibration_error(confidences, right) == 0.25
