"""Fits the temperature, the out-of-scope threshold and the fusion weight on held-out rows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from jaxintent.pipeline.calibration import REFUSAL_RATE, Calibration, Fusion, logarithm, softmax
from jaxintent.pipeline.negation import NegationGuard
from jaxintent.pipeline.pipeline import REFUSED, Pipeline
from jaxintent.training.data import TrainingData

# Few held-out rows say little about the lowest 3% of scores. These show where off-topic text lies.
OUT_OF_SCOPE_PROBES = (
    "the glacier was older than the village",
    "why do owls turn their heads",
    "who wrote the third sonnet",
    "how tall is a giraffe",
    "what is the square root of a prime",
    "can you explain the rules of curling",
    "I think my cactus is sulking",
    "tell me about medieval pottery",
    "is it true that bees can count",
    "where did the vikings keep their goats",
    "when was the accordion invented",
    "please knit me a purple volcano",
    "copper melts at a lower heat than iron",
    "do penguins have knees",
    "trombone",
    "xkcq vbnm",
    "jjj hgfd ploo",
    "zrk",
)
# An encoder puts all very short texts close together. These show by how much.
LONE_WORD_PROBES = "oh", "ah", "eh", "um", "er", "wow", "why", "who?", "so?", "aha", "hm", "oops"
_QUANTILES, _FEW_ROWS = 400, 200
_MAX_PENALTY = 0.3


class HeldOut(NamedTuple):
    """Predictions for rows that were not trained on. Validation rows have negative numbers."""

    rows: np.ndarray
    intents: np.ndarray
    probabilities: np.ndarray
    familiarity: np.ndarray

    @classmethod
    def of(cls, pipeline: Pipeline, data: TrainingData, rows: np.ndarray) -> HeldOut:
        texts = [(data.valid[-1 - row] if row < 0 else data.examples[row]).text for row in rows]
        found = [chunk for _, chunk in pipeline.analyse_chunks(texts, slots=False)]
        empty = np.empty((0, len(data.classes)))
        return cls(
            rows,
            np.append(data.intents, data.valid_intents[::-1])[rows],
            np.concatenate([empty, *(chunk.probabilities for chunk in found)]),
            np.concatenate([[], *(chunk.familiarity for chunk in found)]),
        )

    def take(self, places: np.ndarray) -> HeldOut:
        return HeldOut(*(array[places] for array in self))

    def without(self, rows: np.ndarray) -> HeldOut:
        return self.take(~np.isin(self.rows, rows))

    @property
    def right(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1) == self.intents


def calibrated(
    pipeline: Pipeline, data: TrainingData, *holdout: HeldOut, refuses: bool = True
) -> Pipeline:
    """Calibrates on the validation rows and `holdout`.

    `refuses` also fits the threshold, and adds the guard against negated requests.
    """
    parts = HeldOut.of(pipeline, data, data.valid_rows), *holdout
    held = HeldOut(*map(np.concatenate, zip(*parts, strict=True)))
    calibration = Calibration()
    if refuses:
        probes = pipeline.analyse(OUT_OF_SCOPE_PROBES, slots=False).familiarity
        scores = held.without(data.leaked_rows).familiarity
        # Rows that are always refused use up a part of the rate, but set no threshold.
        lowest = scores.min(where=scores > REFUSED, initial=-REFUSED)
        calibration = fit_quantiles(np.maximum(scores, lowest), probes)
        lone = np.quantile(pipeline.analyse(LONE_WORD_PROBES, slots=False).familiarity, 0.6)
        penalty = np.clip(lone - calibration.threshold(REFUSAL_RATE), 0, _MAX_PENALTY)
        calibration = replace(calibration, lone_word_penalty=float(penalty))
        guard = NegationGuard.learn(data.texts, data.intents, len(data.classes))
        pipeline = replace(pipeline, negation=guard)
    return with_temperature(replace(pipeline, calibration=calibration), data, held)


def with_temperature(pipeline: Pipeline, data: TrainingData, held: HeldOut) -> Pipeline:
    """Fits the temperature, and puts the calibrated held-out predictions in the summary."""
    temperature = fit_temperature(held.without(data.leaked_rows))
    calibration = replace(pipeline.calibration, temperature=temperature)
    summary = replace(
        pipeline.summary,
        valid_accuracy=float(held.right[held.rows < 0].mean()) if data.valid else None,
        held_out=held._replace(probabilities=calibration.confidences(held.probabilities)),
    )
    return replace(pipeline, calibration=calibration, summary=summary)


def fit_quantiles(held_out: np.ndarray, probes: np.ndarray) -> Calibration:
    """Conformal quantiles of the held-out rows' in-scope scores, given those of the probes."""
    scores, count, floor = np.sort(held_out), len(held_out), np.quantile(probes, 0.95)
    # A new text falls under the k-th lowest of n with a chance of k / (n + 1).
    ranks = np.unique(np.round(count * np.linspace(0, 1, _QUANTILES) ** 2)).astype(int)
    levels = np.append(min([floor, *scores[:1]]), scores)[ranks]
    if 0 < count < _FEW_ROWS:  # Within its sampling error, each quantile rises to the probes'.
        highest = np.minimum(ranks + 2 * np.sqrt(ranks), count - 1).astype(int)
        levels = np.maximum(levels, np.minimum(floor, scores[highest]))
    return Calibration(1.0, (ranks / (count + 1)).tolist(), levels.tolist())


def fit_temperature(held: HeldOut) -> float:
    """The temperature at which the top confidence best predicts that the top intent is right."""
    if not len(held.rows):
        return 1.0
    logits, right = logarithm(held.probabilities), held.right

    def cost(log_temperature: float) -> float:
        best = softmax(logits / math.exp(log_temperature)).max(axis=1)
        # The floor limits the pull of one mislabelled row, and the square is a prior for few rows.
        return 2 * log_temperature**2 - np.log(np.where(right, best, 1 - best) + 1e-3).sum()

    return math.exp(minimize_scalar(cost, bounds=(-3, 3)).x)


def fit_fusion_weight(head: HeldOut, tagger: HeldOut, prior: float) -> float:
    """The tagger's weight with the lowest Brier score, drawn to `prior` where errors are few."""
    truth = np.arange(head.probabilities.shape[1]) == head.intents[:, None]

    def cost(weight: float) -> float:
        errors = fused(head, tagger, weight).probabilities - truth
        return float(np.square(errors).sum()) + 6 * (weight - prior) ** 2

    return float(min(np.linspace(0, 1, 21).round(2), key=cost)) if len(head.rows) else 0.0


def fused(head: HeldOut, tagger: HeldOut, weight: float) -> HeldOut:
    fusion = Fusion(weight, Calibration(), Calibration())
    return head._replace(probabilities=fusion.fuse(head.probabilities, tagger.probabilities))
