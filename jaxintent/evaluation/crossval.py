"""Stratified k-fold cross-validation, in which duplicate texts share a fold."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from jaxintent.encoders.cache import EmbeddingCache
from jaxintent.errors import InputError, check_whole
from jaxintent.evaluation.metrics import Evaluation, Outcome, score_predictions
from jaxintent.evaluation.refusal_curve import refusal_curve
from jaxintent.text.corpus import numbered
from jaxintent.text.examples import Dataset, Example
from jaxintent.text.tokens import plain_form

_SUSPECT_CONFIDENCE = 0.8


@dataclass(frozen=True)
class CrossValidation:
    evaluation: Evaluation  # pooled over the out-of-fold predictions
    fold_accuracies: list[float]
    fold_in_scope_accuracies: list[float]
    rare_intents: dict[str, int]  # intents with fewer distinct texts than there are folds
    folds: np.ndarray = field(repr=False)  # the fold that tested each row
    last_model: Any = field(repr=False)

    @property
    def suspects(self) -> list[Outcome]:
        """Likely label errors: rows confidently given another intent, most confident first."""
        wrong = (o for o in self.evaluation.outcomes if o.in_scope and not o.intent_right)
        sure = [
            outcome
            for outcome in wrong
            if outcome.prediction.label.confidence >= _SUSPECT_CONFIDENCE
            and self.rare_intents.get(outcome.example.intent) != 1
        ]
        return sorted(sure, key=lambda outcome: -outcome.prediction.label.confidence)

    @property
    def rare_note(self) -> str:
        if not self.rare_intents:
            return ""
        listed = ", ".join(f"{name} ({count})" for name, count in self.rare_intents.items())
        note = f"Intents with fewer texts than folds are tested in only some folds: {listed}."
        if 1 in self.rare_intents.values():
            note += " An intent's only text counts as wrong, since its fold never learns it."
        return note

    def to_dict(self) -> dict[str, Any]:
        return self.evaluation.to_dict() | {
            "folds": int(self.folds.max()) + 1,
            "fold_accuracies": self.fold_accuracies,
            "fold_in_scope_accuracies": self.fold_in_scope_accuracies,
            "rare_intents": self.rare_intents,
            "rare_note": self.rare_note,
            "suspects": [outcome.to_dict() for outcome in self.suspects],
        }


def cross_validate(model: Any, data: Iterable[Example], folds: int = 5) -> CrossValidation:
    """Trains a clone of `model` for each fold. Each text is encoded once."""
    check_whole(2, folds=folds)
    dataset, settings = Dataset(data), model.get_params()
    forms, numbers = numbered(list(map(plain_form, dataset.texts)))
    if len(forms) < folds:
        raise InputError(f"{folds} folds need as many distinct texts, and there are {len(forms)}")
    assigned = _folds(forms, numbers, dataset.intents, folds, settings["seed"])
    if "cache" in settings and not isinstance(settings["cache"], EmbeddingCache):
        model = clone(model).set_params(cache=EmbeddingCache(on_disk=bool(settings["cache"])))

    predictions: list[Any] = [None] * len(dataset)
    calibrations = []
    for fold in range(folds):
        rest = (dataset[row] for row in np.flatnonzero(assigned != fold).tolist())
        fitted = clone(model).fit(Dataset(rest, dataset.definitions))
        calibrations.append(fitted.calibration_)
        tested = np.flatnonzero(assigned == fold).tolist()
        for row, answer in zip(tested, fitted.parse([dataset[r] for r in tested]), strict=True):
            predictions[row] = answer
    evaluation = score_predictions(dataset, predictions, model.out_of_scope)
    curve = refusal_curve(evaluation.outcomes, calibrations, model.refusal_rate, assigned)
    evaluation = replace(evaluation, refusal_curve=curve)

    flags = np.array([(o.in_scope, o.intent_right, o.answer_right) for o in evaluation.outcomes])
    inside = flags[:, 0]
    means = [flags[inside & (assigned == f)].mean(axis=0) for f in np.unique(assigned[inside])]
    _, accuracies, in_scope_accuracies = np.transpose(means).tolist()
    texts = Counter(intent for intent, _ in set(zip(dataset.intents, numbers, strict=True)))
    rare = {intent: count for intent, count in sorted(texts.items()) if count < folds}
    return CrossValidation(evaluation, accuracies, in_scope_accuracies, rare, assigned, fitted)


def _folds(
    forms: list[str], numbers: np.ndarray, intents: list[str], folds: int, seed: int
) -> np.ndarray:
    """Assigns each intent's distinct texts to folds in turn, independently of the row order."""
    labels = dict(sorted(zip(numbers.tolist(), intents, strict=True)))
    by_text = sorted(range(len(forms)), key=forms.__getitem__)
    order = sorted(np.random.default_rng(seed).permutation(by_text), key=labels.__getitem__)
    return (np.argsort(order) % folds)[numbers]
