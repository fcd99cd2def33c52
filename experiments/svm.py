"""Fits SSN's SVM on one export of `jaxintent embed`, and scores it on another.

python -m experiments.svm --train train.npz --test test.npz
"""

import json
from pathlib import Path

import numpy as np
from absl import flags

from experiments import runner
from experiments.backends import Scorer
from jaxintent.errors import InputError
from jaxintent.evaluation.metrics import evaluate
from jaxintent.io.exports import read_export
from jaxintent.text.examples import Example
from jaxintent.training.linear_svm import fit_linear_head

TRAIN = flags.DEFINE_string("train", None, "The export to fit on.", required=True)
TEST = flags.DEFINE_string("test", None, "The export to score.", required=True)
C = flags.DEFINE_float("C", 1.0, "The SVM's penalty.", lower_bound=1e-9)
STANDARDISE = flags.DEFINE_bool("standardise", False, "Scale the features first.")


def main() -> None:
    train, test = read_export(Path(TRAIN.value)), read_export(Path(TEST.value))
    if train.fingerprint != test.fingerprint:
        prints = f"{train.fingerprint[:12]} and {test.fingerprint[:12]}"
        raise InputError(f"{TRAIN.value} and {TEST.value} are from different encoders: {prints}")
    classes, intents = np.unique(train.intents, return_inverse=True)
    if len(classes) < 2:
        raise InputError("fitting needs two intents or more", TRAIN.value)
    backend = fit_linear_head(train.embeddings, intents, C.value, STANDARDISE.value)
    scorer = Scorer.of(lambda texts: backend.probabilities(test.embeddings), classes)
    print(
        json.dumps(evaluate(scorer, map(Example, test.texts, test.intents, strict=True)).to_dict())
    )


if __name__ == "__main__":
    runner.run_binary(main)
