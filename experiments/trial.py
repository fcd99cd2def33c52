"""Carries out one run."""

import platform
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np

from experiments.backends import fit_backend
from experiments.baseline_nets import NETS
from experiments.baselines import fit_baseline
from experiments.runs import Run
from jaxintent.errors import InputError
from jaxintent.estimators.base import IntentClassifier
from jaxintent.estimators.classifiers import CLASSIFIERS
from jaxintent.evaluation.metrics import Parser, evaluate, score_predictions
from jaxintent.io import datasets, lexicons
from jaxintent.runtime.devices import matmul_precision
from jaxintent.text.examples import Dataset, Example
from jaxintent.text.lexicon import Lexicon
from jaxintent.text.tokens import fold
from jaxintent.text.vectors import WordVectors, unit_rows
from jaxintent.word_vectors.enrichment import enrich
from jaxintent.word_vectors.sources import open_table

_PACKAGES = "jaxintent", "jax", "flax", "optax", "numpy", "scikit-learn"


def perform(run: Run, out: Path) -> dict[str, Any]:
    started, hashes = time.perf_counter(), run.data_hashes()
    train, valid = splits(run)
    with matmul_precision(run.precision) if run.precision else nullcontext():
        model, test = (
            _fit(run, train, valid, out),
            _read(run, datasets.read_dataset, run.data, split="test"),
        )
    predictions = model.parse(test.texts)
    return {
        **score_predictions(test, predictions).to_dict(),
        "predicted": [prediction.label.name for prediction in predictions],
        "settings": run.settings,
        "seed": run.seed,
        "training_examples": len(train),
        "epoch": getattr(model, "epoch_", None),
        "valid_accuracy": _valid_accuracy(model, valid),
        "seconds": round(time.perf_counter() - started, 1),
        "data_hashes": hashes,
        "versions": {
            "python": platform.python_version(),
            "backend": jax.default_backend(),
            **{name: version(name) for name in _PACKAGES},
        },
    }


def _valid_accuracy(model: Parser, valid: list[Example]) -> float | None:
    if isinstance(model, IntentClassifier):
        return model.valid_accuracy_
    return evaluate(model, valid).intent_accuracy if valid else None


def _read(run: Run, reader: Callable[..., Any], *sources: str, **options: Any) -> Any:
    """A worker may outlive a sweep, so what it read holds only while the files are unchanged."""
    return _read_once(tuple(run.data_hashes().items()), reader, *sources, **options)


@lru_cache(32)
def _read_once(hashes: tuple, reader: Callable[..., Any], *sources: str, **options: Any) -> Any:
    return reader(*sources, **options)


def _fit(run: Run, train: list[Example], valid: list[Example], out: Path) -> Parser:
    if run.model in NETS:
        return fit_baseline(run.model, train, valid, run.seed, run.epochs)
    if run.backend:
        return fit_backend(run, train, out)
    model = CLASSIFIERS[run.model]()
    settings = {k: v for k, v in vars(run).items() if k in model.get_params() and v is not None}
    lexicon = _read(
        run,
        lexicons.read_lexicon,
        synonyms=run.synonyms,
        antonyms=run.antonyms,
        related=run.related,
        parts_of_speech=run.parts_of_speech or None,
    )
    if run.unit_vectors or run.attach_classes or run.printed_sign:
        settings["vectors"] = _control_vectors(run, train, lexicon)
    elif lexicon:
        settings["lexicon"] = lexicon
    definitions = _read(run, datasets.read_dataset, run.data, split=run.split).definitions
    return model.set_params(**settings).fit(Dataset(train, definitions), valid=valid)


def splits(run: Run) -> tuple[list[Example], list[Example]]:
    """Training and validation rows. For one seed, a smaller fraction is part of a larger one."""
    pool = list(_read(run, datasets.read_dataset, run.data, split=run.split))[: run.max_examples]
    has_valid = datasets.has_split(run.data, "valid")
    valid = list(_read(run, datasets.read_dataset, run.data, split="valid")) if has_valid else []
    if run.dev_share is not None:
        pool += valid
    pool = [pool[row] for row in np.random.default_rng(run.seed).permutation(len(pool))]
    count = round(run.fraction * len(pool))
    if run.dev_share is not None:
        valid = pool[max(count, len(pool) - round(run.dev_share * len(pool))) :]
    return pool[:count], valid


def frequent_words(examples: Sequence[Example]) -> list[str]:
    """The paper's vocabulary, less its markers: the words seen twice or more."""
    counts = Counter(fold(word) for example in examples for word in example.text.split())
    return sorted(word for word, count in counts.items() if count > 1)


def _control_vectors(run: Run, train: list[Example], lexicon: Lexicon) -> WordVectors:
    if run.vectors is None or run.preset != "paper":
        raise InputError("the controls need the paper's preset and a vector file")
    words = frequent_words(train)
    known = open_table(run.vectors, set(words), 0).known(words)
    if run.printed_sign:
        return enrich(known, lexicon, printed_sign=True)
    vectors = unit_rows(known.vectors) if run.unit_vectors else known.vectors
    if run.attach_classes:
        # A class of one known word says only which word it is.
        columns = np.array([np.isin(known.words, members) for members in lexicon.related]).T
        vectors = np.hstack([vectors, columns[:, columns.sum(axis=0) > 1]], dtype=np.float32)
    return WordVectors(known.words, vectors)
