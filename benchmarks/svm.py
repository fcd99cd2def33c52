"""Fitting the backend beside `SVC(kernel="linear")`, or alone on a large made-up set.

python -m benchmarks.svm --train train.npz --test test.npz
python -m benchmarks.svm --rows 200000 --intents 150
"""

import resource
import time
from functools import partial
from pathlib import Path

import numpy as np
from absl import app, flags
from sklearn.svm import SVC

from benchmarks.timing import machine, take_turns, timed
from jaxintent.io.exports import read_export
from jaxintent.text.vectors import unit_rows
from jaxintent.training.linear_svm import fit_linear_head

TRAIN = flags.DEFINE_string("train", None, "An export of `jaxintent embed`.")
TEST = flags.DEFINE_string("test", None, "Another, on which predictions are compared.")
ROWS = flags.DEFINE_integer("rows", 200_000, "Without --train, the made-up rows.")
INTENTS = flags.DEFINE_integer("intents", 150, "Their intents.")


def beside_svc(train_path: str, test_path: str) -> None:
    train, test = read_export(Path(train_path)), read_export(Path(test_path)).embeddings
    labels = np.unique(train.intents, return_inverse=True)[1]
    fit, svc = partial(fit_linear_head, train.embeddings, labels, 1.0, False), SVC(kernel="linear")
    svc.set_params(cache_size=2000)
    ours = take_turns({"ours": fit}, rounds=3)["ours"]
    theirs = timed(partial(svc.fit, train.embeddings, labels))
    same = np.sum(fit().probabilities(test).argmax(axis=1) == svc.predict(test))
    print(f"{ours:.2f} against {theirs:.1f} s: {theirs / ours:.1f}x")
    print(f"{same} of {len(test)} predictions are the same")


def made_up(rows: int, intents: int) -> tuple[np.ndarray, np.ndarray]:
    """384-d unit vectors, in overlapping clusters, with one label in a hundred wrong."""
    rng = np.random.default_rng(0)
    labels, spectrum = rng.integers(intents, size=rows), np.arange(1, 385, dtype=np.float32) ** -0.5
    centres = rng.standard_normal((intents, 384), np.float32) * spectrum
    features = rng.standard_normal((rows, 384), np.float32) * 3 * spectrum + centres[labels]
    wrong = rng.random(rows) < 0.01
    return unit_rows(features), np.where(wrong, rng.integers(intents, size=rows), labels)


def alone(rows: int, intents: int) -> None:
    features, labels = made_up(rows + 5000, intents)
    started = time.perf_counter()
    backend = fit_linear_head(features[:rows], labels[:rows], C=50.0, standardise=False)
    seconds = time.perf_counter() - started
    right = np.mean(backend.probabilities(features[rows:]).argmax(axis=1) == labels[rows:])
    print(f"{seconds:.0f} s; held-out accuracy {right:.1%}")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


def main(_: list[str]) -> None:
    print(machine("scikit-learn"))
    if TRAIN.value:
        beside_svc(TRAIN.value, TEST.value or TRAIN.value)
    else:
        alone(ROWS.value, INTENTS.value)


if __name__ == "__main__":
    app.run(main)
