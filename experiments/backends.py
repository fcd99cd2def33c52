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
from jaxintent.embeddings.encoders import UNTRAINED, SentenceEncoder
from jaxintent.io.datasets import has_split, read_dataset
from jaxintent.io.exports import read_export, write_export
from jaxintent.models.base import training_set
from jaxintent.models.ssn import PRESETS
from jaxintent.models.svm import Backend
from jaxintent.text.examples import Dataset, Example
from jaxintent.text.predictions import Analysis, Prediction


@dataclass(frozen=True)
class Scorer:
    """Probabilities of texts, in the shape that `evaluate` takes."""

    probabilities: Callable[[list[str]], np.ndarray]
    classes: np.ndarray

    def parse(self, texts: list[str]) -> list[Prediction]:
        analysis = Analysis(self.probabilities(texts), [[] for _ in texts], [False] * len(texts))
        return list(analysis.predictions(texts, self.classes))


def fit_backend(run: Run, data: list[Example], out: Path) -> Scorer:
    examples, classes, intents = training_set(data, None)
    texts = [example.text for example in examples]
    tfidf = run.model == "tf-idf"
    features = TfidfVectorizer().fit(texts).transform if tfidf else embedded(run, out)
    C = run.C or PRESETS["paper"].C
    if run.backend == "logistic":
        scorer = LogisticRegression(max_iter=1000).fit(features(texts), intents).predict_proba
    elif run.backend == "mlp":
        mlp = MLPClassifier(random_state=run.seed, n_iter_no_change=3, tol=1e-3)
        scorer = mlp.fit(features(texts), intents).predict_proba
    elif tfidf:
        svc = SVC(kernel="linear", C=C).fit(features(texts), intents)
        return Scorer(lambda some: np.eye(len(classes))[svc.predict(features(some))], classes)
    else:
        scorer = Backend.fit(features(texts), intents, C, bool(run.standardise)).probabilities
    return Scorer(lambda some: scorer(features(some)), classes)


def embedded(run: Run, out: Path) -> Callable[[Sequence[str]], np.ndarray]:
    """Looks up any text of the run's data. Runs with one encoder share a file in OUT/embeddings."""
    settings = {name: getattr(run, name) for name in ("vectors", "vocabulary_size", "hidden_size")}
    settings |= {"encoder": run.encoder, "seed": run.seed if run.encoder == UNTRAINED else 0}
    key = hashlib.sha256(json.dumps([settings, run.split, run.data_hashes()]).encode()).hexdigest()
    path = out / "embeddings" / f"{key[:16]}.npz"
    if not path.exists():
        splits = [run.split, "test", *(["valid"] if has_split(run.data, "valid") else [])]
        examples = Dataset(row for split in splits for row in read_dataset(run.data, split=split))
        write_export(SentenceEncoder(**settings).export(examples)[0], path)
    return _lookup(path)


@lru_cache(1)
def _lookup(path: Path) -> Callable[[Sequence[str]], np.ndarray]:
    export = read_export(path)
    rows = {text: row for row, text in enumerate(export.texts)}
    return lambda texts: export.embeddings[[rows[text] for text in texts]]
