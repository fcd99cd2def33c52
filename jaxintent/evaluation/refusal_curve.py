"""What each value of `--refusal-rate` would give on an evaluation's rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from jaxintent.evaluation.metrics import Outcome

_SETTINGS = 0.001, 0.002, 0.005, *(percent / 100 for percent in range(31))


class RefusalPoint(NamedTuple):
    setting: float  # the value of `--refusal-rate` that gives these figures
    in_use: bool  # whether the evaluated model has this setting
    refusal_rate: float  # the share of in-scope rows that are refused
    in_scope_accuracy: float
    accuracy_on_rest: float | None  # None if every in-scope row is refused
    recall: float | None  # None if no row is out of scope


def refusal_curve(
    outcomes: Sequence[Outcome],
    calibrations: Sequence[Any],
    current: float,
    folds: np.ndarray | int = 0,
) -> list[RefusalPoint]:
    """Applies the model's own threshold for each setting, and for the `current` one.

    In cross-validation, `folds` gives each row's index into `calibrations`.
    """
    familiarity = np.array([outcome.prediction.familiarity for outcome in outcomes])
    flags = [(o.in_scope, o.intent_right, not o.example.text.strip()) for o in outcomes]
    inside, right, blank = np.array(flags).T
    points = []
    for setting in sorted({*_SETTINGS, current}):
        thresholds = np.array([calibration.threshold(setting) for calibration in calibrations])
        refused = blank | (familiarity < thresholds[folds])
        shares = float(refused[inside].mean()), float((right & ~refused)[inside].mean())
        rest, recall = _mean(right[inside & ~refused]), _mean(refused[~inside])
        points.append(RefusalPoint(setting, setting == current, *shares, rest, recall))
    return points


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
