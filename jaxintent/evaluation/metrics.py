"""Intent, slot, calibration and out-of-scope metrics. Scores are fractions, not percentages."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from jaxintent.errors import InputError
from jaxintent.evaluation.refusal_curve import RefusalPoint, refusal_curve
from jaxintent.evaluation.values import value_checks
from jaxintent.text.definitions import definitions_of
from jaxintent.text.examples import Dataset, Example, label_of, label_parts
from jaxintent.text.predictions import FALLBACK_INTENT, FoundEntity, Prediction, outside_labels

_CALIBRATION_BINS = 15
_RESAMPLES = 400
_HEADLINE = {
    "intent_accuracy": "intent accuracy",
    "in_scope_accuracy": "in-scope accuracy (refusals wrong)",
    "intent_macro_f1": "intent macro F1",
    "slot_f1": "slot F1",
    "value_accuracy": "value accuracy",
    "frame_accuracy": "frame accuracy",
    "calibration_error": "calibration error",
    "refusal_rate": "in-scope refused",
    "recall": "out-of-scope recall",
    "auroc": "out-of-scope AUROC",
}

Interval = tuple[float, float]


class Parser(Protocol):
    def parse(self, texts: Any) -> list[Prediction]: ...


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def of(cls, right: int, predicted: int, gold: int) -> Score:
        f1 = 2 * right / max(predicted + gold, 1)
        return cls(right / max(predicted, 1), right / max(gold, 1), f1, gold)


@dataclass(frozen=True)
class OutOfScope:
    """Out-of-scope detection. `recall` and `in_scope_accuracy` are at the model's threshold."""

    examples: int
    auroc: float
    recall: float
    in_scope_accuracy: float


class Outcome(NamedTuple):
    """An example and its prediction. An out-of-scope row has the right intent if it is refused."""

    example: Example
    prediction: Prediction
    in_scope: bool
    intent_right: bool
    slots: tuple[int, int, int]  # the counts of correct, predicted and gold slots

    @property
    def refused(self) -> bool:
        return self.prediction.names[0] == FALLBACK_INTENT

    @property
    def answer_right(self) -> bool:
        """Whether the user gets the right intent. A refusal of in-scope text is wrong."""
        return self.intent_right and not (self.in_scope and self.refused)

    @property
    def grade(self) -> int:
        """0 if the user gets a wrong intent, 1 if only slots are wrong, and 2 if all is right."""
        return self.answer_right * (1 + self.frame_right)

    @property
    def frame_right(self) -> bool:
        return self.intent_right and (not self.in_scope or len(set(self.slots)) == 1)

    def to_dict(self) -> dict[str, Any]:
        answer = {"place": self.example.place, "predicted": self.prediction.label._asdict()}
        return self.example.to_dict() | answer


@dataclass(frozen=True)
class Evaluation:
    """A model's scores. Out-of-scope rows count only in `examples` and `out_of_scope`."""

    examples: int
    intent_accuracy: float  # of the best real intent, refused or not, as papers report it
    in_scope_accuracy: float  # of the answer that the user gets, so a refusal is wrong
    intent_macro_f1: float
    slot_f1: float | None  # None if no slot is labelled or predicted
    value_accuracy: float | None  # of the slots that are labelled with a value; None if none is
    frame_accuracy: float
    calibration_error: float
    refusal_rate: float
    per_intent: dict[str, Score]
    per_slot: dict[str, Score]
    intervals: dict[str, Interval]  # 95% confidence intervals
    out_of_scope: OutOfScope | None
    outcomes: Sequence[Outcome] = field(repr=False, compare=False)
    refusal_curve: Sequence[RefusalPoint] = field(repr=False, compare=False)

    def headline(self) -> list[tuple[str, float, Interval | None]]:
        """Returns the display name, value and confidence interval of each main metric."""
        figures = self.to_dict()
        figures |= figures.get("out_of_scope", {})
        shown = ((key, name) for key, name in _HEADLINE.items() if figures.get(key) is not None)
        return [(name, figures[key], self.intervals.get(key)) for key, name in shown]

    def to_dict(self) -> dict[str, Any]:
        figures = {f.name: getattr(self, f.name) for f in fields(self) if f.repr}
        for name in ("per_intent", "per_slot"):
            figures[name] = {label: asdict(score) for label, score in figures[name].items()}
        figures["intervals"] = {name: list(ends) for name, ends in self.intervals.items()}
        scope = figures.pop("out_of_scope")
        return figures | ({"out_of_scope": asdict(scope)} if scope else {})


def evaluate(
    model: Parser, data: Iterable[Example], out_of_scope: str | None = None, **options: Any
) -> Evaluation:
    """Scores a model. A label that it never learned counts as a wrong answer.

    It should refuse rows labelled `nlu_fallback` or `out_of_scope` (by default, its own label).
    Each row's `expect` is used. `options`, such as `now` and `timezone`, go to `parse`.
    """
    examples = Dataset(data)
    label = getattr(model, "out_of_scope", None) if out_of_scope is None else out_of_scope
    rows = examples if any(example.expect for example in examples) else examples.texts
    result = score_predictions(examples, model.parse(rows, **options), label)
    if (calibration := getattr(model, "calibration_", None)) is None:
        return result
    curve = refusal_curve(result.outcomes, [calibration], getattr(model, "refusal_rate", 0))
    return replace(result, refusal_curve=curve)


def score_predictions(
    examples: Sequence[Example], predictions: Sequence[Prediction], out_of_scope: str | None = None
) -> Evaluation:
    if not examples:
        raise InputError("there are no examples to evaluate on")
    outside = outside_labels(out_of_scope, definitions_of(examples).retrieval_intents)
    outcomes = []
    gold_slots, found_slots = set(), set()
    for row, (example, prediction) in enumerate(zip(examples, predictions, strict=True)):
        if example.intent in outside:
            refused = prediction.names[0] == FALLBACK_INTENT
            outcomes.append(Outcome(example, prediction, False, refused, (0, 0, 0)))
            continue
        # LUIS does not label list and pattern entities, so they never count as false positives.
        gold = set(example.slots())
        found = {slot for e in prediction.entities if (slot := _slot(e)) in gold or not e.direct}
        gold_slots |= {(label_parts(slot[2])[0], row, slot) for slot in gold}
        found_slots |= {(label_parts(slot[2])[0], row, slot) for slot in found}
        right = prediction.label.name == example.intent
        counts = len(gold & found), len(found), len(gold)
        outcomes.append(Outcome(example, prediction, True, right, counts))
    if not (inside := [outcome for outcome in outcomes if outcome.in_scope]):
        raise InputError("every example is out of scope; add some that are in scope")

    answers = [outcome.prediction.label for outcome in inside]
    per_intent = _per_label(
        {(outcome.example.intent, row) for row, outcome in enumerate(inside)},
        {(answer.name, row) for row, answer in enumerate(answers)},
    )
    columns = ((o.intent_right, o.answer_right, o.frame_right, o.refused) for o in inside)
    rights, answered_right, frames, refusals = np.array(list(columns)).T
    slots = np.array([outcome.slots for outcome in inside])
    shares = {
        "intent_accuracy": rights,
        "in_scope_accuracy": answered_right,
        "frame_accuracy": frames,
        "refusal_rate": refusals,
    }
    intervals = {name: wilson_interval(values) for name, values in shares.items()}
    if slots.any():
        intervals["slot_f1"] = _f1_interval(slots)
    values = np.array([right for o in inside for right in value_checks(o.example, o.prediction)])
    if len(values):
        intervals["value_accuracy"] = wilson_interval(values)
    return Evaluation(
        value_accuracy=float(values.mean()) if len(values) else None,
        examples=len(examples),
        intent_macro_f1=float(np.mean([score.f1 for score in per_intent.values()])),
        slot_f1=Score.of(*slots.sum(axis=0).tolist()).f1 if slots.any() else None,
        calibration_error=calibration_error(np.array([a.confidence for a in answers]), rights),
        per_intent=per_intent,
        per_slot=_per_label(gold_slots, found_slots),
        intervals=intervals,
        out_of_scope=_out_of_scope(outcomes, answered_right),
        outcomes=outcomes,
        refusal_curve=(),
        **{name: float(values.mean()) for name, values in shares.items()},
    )


def wilson_interval(successes: np.ndarray) -> Interval:
    """The 95% Wilson score interval of the share of true values."""
    low, high = binomtest(int(successes.sum()), len(successes)).proportion_ci(method="wilson")
    return float(low), float(high)


def calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """Expected calibration error (ECE): the mean gap between confidence and accuracy, by bin."""
    bins = reliability(confidences, right)
    return sum(count * abs(stated - found) for count, stated, found in bins) / len(right)


def reliability(confidences: np.ndarray, right: np.ndarray) -> list[tuple[int, float, float]]:
    """A reliability diagram: the size, mean confidence and accuracy of each non-empty bin."""
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [(int(m.sum()), float(confidences[m].mean()), float(right[m].mean())) for m in members]


def confusions(outcomes: Sequence[Outcome]) -> dict[tuple[str, str], list[Outcome]]:
    """Groups the in-scope rows by gold and predicted intent, with the largest group first."""
    groups = defaultdict(list)
    for outcome in outcomes:
        if outcome.in_scope:
            groups[outcome.example.intent, outcome.prediction.label.name].append(outcome)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _out_of_scope(outcomes: Sequence[Outcome], answered_right: np.ndarray) -> OutOfScope | None:
    if not (outside := [outcome for outcome in outcomes if not outcome.in_scope]):
        return None
    in_scope, scores = zip(*((o.in_scope, o.prediction.familiarity) for o in outcomes), strict=True)
    auroc = float(roc_auc_score(in_scope, scores))
    recall = float(np.mean([outcome.refused for outcome in outside]))
    return OutOfScope(len(outside), auroc, recall, float(answered_right.mean()))


def _f1_interval(slots: np.ndarray) -> Interval:
    """The 95% percentile bootstrap interval of micro F1. Equal rows are grouped, for speed."""
    kinds, counts = np.unique(slots, axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(slots), counts / len(slots), _RESAMPLES)
    right, found, gold = (draws @ kinds).T
    low, high = np.quantile(2 * right / np.maximum(found + gold, 1), [0.025, 0.975])
    return float(low), float(high)


def _slot(found: FoundEntity) -> tuple[int, int, str]:
    return found.start, found.end, label_of(found)


def _per_label(gold: set[Any], found: set[Any]) -> dict[str, Score]:
    """Precision, recall and F1 for each label. An item is a tuple that starts with its label."""
    counts: list[Counter[Hashable]] = [
        Counter(item[0] for item in items) for items in (gold & found, found, gold)
    ]
    labels = sorted({item[0] for item in gold | found})
    return {label: Score.of(*(count[label] for count in counts)) for label in labels}
