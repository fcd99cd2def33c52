"""The peers' classifiers. These functions run in the peers' environment.

Each returns its training time in seconds and its test accuracy.
"""

import os
import time
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

type Splits = dict[str, tuple[list[str], list[str]]]  # texts and intents of train, valid and test


def setfit(splits: Splits, scratch: Path, checkpoint: str) -> tuple[float, float]:
    started = time.perf_counter()
    import datasets
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(checkpoint)
    rows = datasets.Dataset.from_dict(dict(zip(("text", "label"), splits["train"], strict=True)))
    settings = TrainingArguments(
        str(scratch), batch_size=32, num_iterations=5, save_strategy="no", report_to="none"
    )
    Trainer(model, settings, train_dataset=rows).train()
    seconds = time.perf_counter() - started
    texts, intents = splits["test"]
    return seconds, float(np.mean(np.array(model.predict(texts)) == intents))


def fasttext(splits: Splits, scratch: Path) -> tuple[float, float]:
    """The texts must be tokenized already."""
    from fasttext import train_supervised

    for name, split in splits.items():
        lines = [f"__label__{intent} {text}\n" for text, intent in zip(*split, strict=True)]
        (scratch / name).write_text("".join(np.random.default_rng(0).permutation(lines)), "utf-8")

    def fit(rate: float, epochs: int, longest: int) -> Any:
        ngrams = {"wordNgrams": 2, "minn": 3, "maxn": longest, "bucket": 200_000, "dim": 50}
        path, threads = str(scratch / "train"), os.cpu_count()
        return train_supervised(path, lr=rate, epoch=epochs, thread=threads, verbose=0, **ngrams)

    epochs = [max(count // len(splits["train"][0]), 10) for count in (200_000, 600_000)]
    grid = product((0.5, 1.0), epochs, (0, 5))
    best = max(grid, key=lambda settings: fit(*settings).test(str(scratch / "valid"))[1])
    started = time.perf_counter()
    model = fit(*best)
    return time.perf_counter() - started, model.test(str(scratch / "test"))[1]
