import numpy as np
import pytest

from jaxintent.evaluation.metrics import calibration_error
from jaxintent.pipeline.calibration import Calibration, softmax
from jaxintent.training.calibration import (
    HeldOut,
    fit_fusion_weight,
    fit_quantiles,
    fit_temperature,
)


def overconfident(count, seed):
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(count, 5))
    intents = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return HeldOut(np.arange(count), intents, softmax(3 * logits), rng.normal(size=count))


def test_confidence_and_refusals_hold_on_new_rows():
    held, new = overconfident(3000, 0), overconfident(9000, 1)
    calibration = fit_quantiles(held.familiarity, np.array([-9]))
    confidences = Calibration(fit_temperature(held)).confidences(new.probabilities)
    assert calibration_error(confidences.max(1), confidences.argmax(1) == new.intents) < 0.025
    for rate in (0, 0.03, 0.2):
        assert np.mean(new.familiarity < calibration.threshold(rate)) == pytest.approx(
            rate, abs=0.012
        )


def test_the_better_half_gets_the_weight():
    good = overconfident(500, 0)
    good = good._replace(probabilities=Calibration(3).confidences(good.probabilities))
    noise = good._replace(probabilities=good.probabilities[::-1])
    assert fit_fusion_weight(good, noise, 0.5) <= 0.1 and fit_fusion_weight(noise, good, 0) >= 0.85
