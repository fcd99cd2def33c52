"""An epoch of the paper's model beside PyTorch.

    python -m benchmarks.train_epoch --data DATA/atis --vectors glove.6B.200d.txt

PyTorch's side is `joint_torch`. Ours deals new batches inside the timed epoch.
"""

from dataclasses import replace
from functools import partial

import jax
import torch
from absl import app, flags

from benchmarks.joint_torch import torch_epoch
from benchmarks.timing import machine, take_turns
from jaxintent.io.datasets import read_dataset
from jaxintent.recipes import kim
from jaxintent.training.data import TrainingData

DATA = flags.DEFINE_string("data", None, "A data set.", required=True)
VECTORS = flags.DEFINE_string("vectors", None, "A GloVe file.", required=True)
ROUNDS = flags.DEFINE_integer("rounds", 15, "Timed epochs on each side.")


def main(_: list[str]) -> None:
    compiling: list[float] = []

    def listen(event: str, duration_secs: float, **kwargs: str | int) -> None:
        compiling.append(duration_secs * event.endswith("backend_compile_duration"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    data = TrainingData.of(read_dataset(str(DATA.value)))
    epochs = kim.checkpoints(data, replace(kim.DEFAULTS, vectors=VECTORS.value, epochs=10_000))
    peer = torch_epoch(next(epochs).pipeline, data)

    threads = sorted({1, torch.get_num_threads()})
    jobs = {f"PyTorch, {count} threads": partial(peer, count) for count in threads}
    seconds = take_turns({"jaxintent": lambda: next(epochs), **jobs}, ROUNDS.value)
    print(machine("torch"))
    for name, value in seconds.items():
        print(f"{name:22}{value:7.3f} s an epoch")
    print(f"{min(seconds[name] for name in jobs) / seconds['jaxintent']:.2f}x PyTorch at its best")
    print(f"compiling the whole run: {sum(compiling):.1f} s")


if __name__ == "__main__":
    app.run(main)
