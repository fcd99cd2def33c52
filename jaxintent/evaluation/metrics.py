"""Every metric. Scores are fractions, not percent."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np

from jaxintent.errors import InputError
from jaxintent.text.examples import Example
from jaxintent.text.predictions import FALLBACK_INTENT, Prediction, RankedIntent

_CALIBRATION_BINS = 15


class Parser(Protocol):
    def parse(self, texts: list[str]) -> list[Prediction]: ...


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def of(cls, right: int, predicted: int, gold: int) -> "Score":
        f1 = 2 * right / max(predicted + gold, 1)
        return cls(right / max(predicted, 1), right / max(gold, 1), f1, gold)


@dataclass(frozen=True)
class Evaluation:
    examples: int
    intent_accuracy: float
    intent_macro_f1: float
    slot_f1: float | None  # None where there are no slots, labelled or found
    frame_accuracy: float
    calibration_error: float
    per_intent: dict[str, Score]
    per_slot: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(model: Parser, data: Iterable[Example]) -> Evaluation:
    """Scores a model. A label that it never learned counts as a wrong answer."""
    examples = list(data)
    if not examples:
        raise InputError("there are no examples to evaluate on")
    return score_predictions(examples, model.parse([example.text for example in examples]))


def score_predictions(examples: Sequence[Example], predictions: Sequence[Prediction]) -> Evaluation:
    answers = [_best_real_intent(prediction) for prediction in predictions]
    gold_intents = {(example.intent, row) for row, example in enumerate(examples)}
    found_intents = {(answer.name, row) for row, answer in enumerate(answers)}
    gold = {(name, row, s, e) for row, x in enumerate(examples) for s, e, name in x.spans()}
    found = {
        (e.entity, row, e.start, e.end) for row, p in enumerate(predictions) for e in p.entities
    }

    right = np.array([a.name == x.intent for a, x in zip(answers, examples, strict=True)])
    frames = right.copy()
    frames[[slot[1] for slot in gold ^ found]] = False
    per_intent = _per_label(gold_intents, found_intents)
    return Evaluation(
        examples=len(examples),
        intent_accuracy=float(right.mean()),
        intent_macro_f1=float(np.mean([score.f1 for score in per_intent.values()])),
        slot_f1=Score.of(len(gold & found), len(found), len(gold)).f1 if gold or found else None,
        frame_accuracy=float(frames.mean()),
        calibration_error=calibration_error(np.array([a.confidence for a in answers]), right),
        per_intent=per_intent,
        per_slot=_per_label(gold, found),
    )


def calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def _best_real_intent(prediction: Prediction) -> RankedIntent:
    return next(intent for intent in prediction.intent_ranking if intent.name != FALLBACK_INTENT)


def _per_label(gold: set[Any], found: set[Any]) -> dict[str, Score]:
    """Scores of items whose first field is their label."""
    counts: list[Counter[Hashable]] = [
        Counter(item[0] for item in items) for items in (gold & found, found, gold)
    ]
    labels = sorted({item[0] for item in gold | found})
    return {label: Score.of(*(count[label] for count in counts)) for label in labels}
