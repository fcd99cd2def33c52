"""Our whole `train` process beside SetFit's and fastText's, for time and test accuracy.

    python -m benchmarks.peers --data DATA/fewshot/BANKING77 --split train_10

SetFit tunes the same MiniLM, with the 5 pair iterations at which it is quickest. fastText gets word
pairs, character n-grams, and the rate and epochs that do best on the validation split; only its
last training is timed. No process finds anything cached but the download.
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

import jaxintent
from benchmarks.timing import machine, timed, whole_process
from jaxintent.io.checkpoints.hub import DEFAULT_CHECKPOINT
from jaxintent.text.examples import Dataset
from jaxintent.text.tokens import Splitter

DATA = flags.DEFINE_string("data", None, "A data set with valid and test splits.", required=True)
SPLIT = flags.DEFINE_string("split", "train", "The split to train on.")
PEERS = flags.DEFINE_list("peers", "setfit,fasttext", "Which to run.")


def ours(test: Dataset, scratch: Path) -> str:
    os.environ["JAXINTENT_CACHE"] = str(scratch / "cache")
    options = f"--split={SPLIT.value}", f"--out={scratch / 'model'}"
    cost = whole_process([sys.executable, "-m", "jaxintent", "train", str(DATA.value), *options])
    return f"{cost}, {jaxintent.load(scratch / 'model').score(test):.2%}"


def setfit(train: Dataset, valid: Dataset, test: Dataset, scratch: Path) -> str:
    trained: list[Any] = []

    def fit() -> None:
        import datasets
        from setfit import SetFitModel, Trainer, TrainingArguments

        trained.append(SetFitModel.from_pretrained(DEFAULT_CHECKPOINT))
        rows = datasets.Dataset.from_dict({"text": train.texts, "label": train.intents})
        settings = TrainingArguments(
            str(scratch), batch_size=32, num_iterations=5, save_strategy="no", report_to="none"
        )
        Trainer(trained[0], settings, train_dataset=rows).train()

    seconds = timed(fit)
    return (
        f"{seconds:.1f} s, {np.mean(np.array(trained[0].predict(test.texts)) == test.intents):.2%}"
    )


def fasttext(train: Dataset, valid: Dataset, test: Dataset, scratch: Path) -> str:
    from fasttext import train_supervised

    for name, rows in (("train", train), ("valid", valid), ("test", test)):
        lines = [
            f"__label__{e.intent} {' '.join(Splitter().split(e.text.lower()))}\n" for e in rows
        ]
        (scratch / name).write_text("".join(np.random.default_rng(0).permutation(lines)), "utf-8")

    def fit(rate: float, epochs: int, longest: int) -> Any:
        ngrams = {"wordNgrams": 2, "minn": 3, "maxn": longest, "bucket": 200_000, "dim": 50}
        path, threads = str(scratch / "train"), os.cpu_count()
        return train_supervised(path, lr=rate, epoch=epochs, thread=threads, verbose=0, **ngrams)

    epochs = [max(count // len(train), 10) for count in (200_000, 600_000)]
    grid = product((0.5, 1.0), epochs, (0, 5))
    best = max(grid, key=lambda settings: fit(*settings).test(str(scratch / "valid"))[1])
    return f"{timed(lambda: fit(*best)):.1f} s, {fit(*best).test(str(scratch / 'test'))[1]:.2%}"


def main(_: list[str]) -> None:
    splits = [
        jaxintent.read_dataset(str(DATA.value), split=s) for s in (SPLIT.value, "valid", "test")
    ]
    print(machine("setfit", "torch"))
    with tempfile.TemporaryDirectory() as scratch:
        print(f"ours: {ours(splits[2], Path(scratch))}", flush=True)
        for name in PEERS.value:
            peer = {"setfit": setfit, "fasttext": fasttext}[name]
            print(f"{name}: {peer(splits[0], splits[1], splits[2], Path(scratch))}", flush=True)


if __name__ == "__main__":
    app.run(main)
