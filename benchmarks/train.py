"""The whole `train` process with default settings and empty caches, and its model's test scores.

python -m benchmarks.train --data DATA/atis --model joint
"""

import os
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from absl import app, flags

import jaxintent
from benchmarks.timing import machine, whole_process

DATA = flags.DEFINE_string("data", None, "A data set with a test split.", required=True)
MODEL = flags.DEFINE_string("model", "hybrid", "The kind of model.")
SEEDS = flags.DEFINE_integer("seeds", 3, "Trainings.")
OUT = flags.DEFINE_string("out", None, "Where to keep the last model.")


def main(_: list[str]) -> None:
    test, scores = jaxintent.read_dataset(DATA.value, split="test"), []
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        out = OUT.value or str(Path(scratch, "model"))
        command = [sys.executable, "-m", "jaxintent", "train", DATA.value, f"--out={out}"]
        for seed in range(SEEDS.value):
            os.environ["JAXINTENT_CACHE"] = str(Path(scratch, f"cache-{seed}"))
            cost = whole_process([*command, f"--model={MODEL.value}", f"--seed={seed}"])
            result = jaxintent.evaluate(jaxintent.load(out), test)
            scores.append((result.intent_accuracy, result.slot_f1 or 0, result.frame_accuracy))
            print(f"seed {seed}: {cost};", *(f"{score:.2%}" for score in scores[-1]), flush=True)
    means = map(fmean, zip(*scores, strict=True))
    print("means: intent {:.2%}, slot F1 {:.2%}, frame {:.2%}".format(*means))


if __name__ == "__main__":
    app.run(main)
