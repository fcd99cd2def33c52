"""A sweep of the paper's model beside the same runs one after another, ours and PyTorch's.

    python -m benchmarks.sweep --data DATA/atis --vectors glove.6B.200d.txt

Each of ours is a whole process, with compiling, validation and the test. PyTorch's time is that of
its epochs alone, with its best number of threads.
"""

import sys
import tempfile
from dataclasses import replace
from functools import partial

import torch
from absl import app, flags

from benchmarks.joint_torch import torch_epoch
from benchmarks.timing import machine, take_turns, timed, whole_process
from jaxintent.io.datasets import read_dataset
from jaxintent.recipes import kim
from jaxintent.training.data import TrainingData

DATA = flags.DEFINE_string("data", None, "A data set.", required=True)
VECTORS = flags.DEFINE_string("vectors", None, "A GloVe file.", required=True)
RUNS = flags.DEFINE_integer("runs", 16, "Seeds.")
EPOCHS = flags.DEFINE_integer("epochs", 8, "Epochs in a run.")
WAYS = {"sweep": [], "in turn": ["--workers=1", "--together=1"], "vmap": ["--together=8"]}
CHOSEN = flags.DEFINE_list("ways", list(WAYS), "Which of ours to time, with the sweep first.")


def ours(options: list[str]) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "experiments.sweep", "--preset=paper", f"--out={out}"]
        command += [
            f"--data={DATA.value}",
            f"--vectors={VECTORS.value}",
            f"--epochs={EPOCHS.value}",
        ]
        seeds = ",".join(map(str, range(RUNS.value)))
        return whole_process([*command, f"--seeds={seeds}", *options]).seconds


def pytorch() -> float:
    data = TrainingData.of(read_dataset(str(DATA.value)))
    model = next(kim.checkpoints(data, replace(kim.DEFAULTS, vectors=VECTORS.value))).pipeline
    trials = {str(n): partial(torch_epoch(model, data), n) for n in {1, torch.get_num_threads()}}
    threads = int(min((seconds := take_turns(trials, 1)), key=seconds.__getitem__))
    runs = [torch_epoch(model, data) for _ in range(RUNS.value)]
    return timed(lambda: [epoch(threads) for epoch in runs for _ in range(EPOCHS.value)])


def main(_: list[str]) -> None:
    seconds = {name: ours(WAYS[name]) for name in CHOSEN.value} | {"PyTorch in turn": pytorch()}
    print(machine("torch"))
    for name, value in seconds.items():
        print(f"{name}: {value:.1f} s, {value / seconds[CHOSEN.value[0]]:.2f}x")


if __name__ == "__main__":
    app.run(main)
