"""Classifiers on fixed features: SSN's SVM and its rivals, on embeddings or on TF-IDF."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from experiments.runs import Run
from jaxintent.estimators.sentence_encoder import SentenceEncoder
from jaxintent.io.datasets import has_split, read_dataset
from jaxintent.io.exports import read_export, write_export
from jaxintent.recipes import zeng
from jaxintent.recipes.encoders import UNTRAINED
from jaxintent.text.examples import Dataset, Example
from jaxintent.text.predictions import Analysis, Prediction
from jaxintent.training.data import TrainingData
from jaxintent.training.linear_svm import fit_linear_head


@dataclass(frozen=True)
class Scorer:
    """Any classifier, in the shape that `evaluate` takes."""

    analyse: Callable[[list[str]], Analysis]
    classes: np.ndarray
    epoch_: int | None = None

    @classmethod
    def of(cls, probabilities: Callable[[list[str]], np.ndarray], classes: np.ndarray) -> Scorer:
        def analyse(texts: list[str]) -> Analysis:
            rows = probabilities(texts)[:, : len(classes)]
            return Analysis(rows, [[] for _ in texts], [False] * len(texts), rows.max(axis=1))

        return cls(analyse, classes)

    def parse(self, texts: list[str]) -> list[Prediction]:
        return list(self.analyse(texts).predictions(texts, self.classes))


def fit_backend(run: Run, data: list[Example], out: Path) -> Scorer:
    rows = TrainingData.of(data)
    texts, classes, intents = rows.texts, rows.classes, rows.intents
    tfidf = run.model == "tf-idf"
    features = TfidfVectorizer().fit(texts).transform if tfidf else embedded(run, out)
    C = run.C or zeng.DEFAULTS.C
    if run.backend == "logistic":
        scorer = LogisticRegression(max_iter=1000).fit(features(texts), intents).predict_proba
    elif run.backend == "mlp":
        mlp = MLPClassifier(random_state=run.seed, n_iter_no_change=3, tol=1e-3)
        scorer = mlp.fit(features(texts), intents).predict_proba
    elif tfidf:
        svc = SVC(kernel="linear", C=C).fit(features(texts), intents)
        return Scorer.of(
            lambda some: np.eye(len(classes) + 1)[svc.predict(features(some))], classes
        )
    else:
        scorer = fit_linear_head(features(texts), intents, C, bool(run.standardise)).probabilities
    return Scorer.of(lambda some: scorer(features(some)), classes)


def embedded(run: Run, out: Path) -> Callable[[Sequence[str]], np.ndarray]:
    """Looks up any text of the run's data. Runs with one encoder share a file in OUT/embeddings."""
    settings = {name: getattr(run, name) for name in ("vectors", "vocabulary_size", "hidden_size")}
    settings |= {"encoder": run.encoder, "seed": run.seed if run.encoder == UNTRAINED else 0}
    key = hashlib.sha256(json.dumps([settings, run.split, run.data_hashes()]).encode()).hexdigest()
    path = out / "embeddings" / f"{key[:16]}.npz"
    if not path.exists():
        splits = [run.split, "test", *(["valid"] if has_split(run.data, "valid") else [])]
        examples = Dataset(row for split in splits for row in read_dataset(run.data, split=split))
        write_export(SentenceEncoder(**settings).export(examples.texts, examples.intents)[0], path)
    return _lookup(path)


@lru_cache(1)
def _lookup(path: Path) -> Callable[[Sequence[str]], np.ndarray]:
    export = read_export(path)
    rows = {text: row for row, text in enumerate(export.texts)}
    return lambda texts: export.embeddings[[rows[text] for text in texts]]
