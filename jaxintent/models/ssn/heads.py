"""What SSN puts on its encoder: the default kernel SVM, or the paper's linear one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex

from jaxintent.io.model_folder import SavedModel, prefixed, under
from jaxintent.models.calibration import HeldOut, in_scope, softmax
from jaxintent.models.ssn.blas import one_blas_thread
from jaxintent.models.ssn.kernel_svm import Answers, KernelSVM
from jaxintent.models.ssn.linear_svm import Backend, standardising
from jaxintent.models.training_data import TrainingData
from jaxintent.text.features import hashed_phrases
from jaxintent.text.tokens import Splitter, fold, plain_form
from jaxintent.text.vectors import unit_rows

MAX_LEFT_OUT = 3000
_RARITY = 0.5
_NAME_PARTS = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+(?!\p{Ll})|\d+")


@dataclass(frozen=True, eq=False)
class KernelHead:
    """It reads the encoder's last layer and a middle one."""

    machine: KernelSVM
    scale: np.ndarray
    biases: np.ndarray  # for each intent: least squares alone slights the rare ones

    middle = True

    @classmethod
    def fit(
        cls,
        data: TrainingData,
        encode: Callable[[list[str]], np.ndarray],
        C: float,
        standardise: bool,
    ) -> tuple[KernelHead, HeldOut]:
        """Each intent's name is one more example of it."""
        left_out, classes = data.spare[:MAX_LEFT_OUT], len(data.classes)
        rows = np.concatenate([np.setdiff1d(data.distinct, left_out), left_out])
        names = _spoken_names(data)
        texts = [*names.values(), *(data.texts[row] for row in rows)]
        labels = np.concatenate([np.fromiter(names, np.int64), data.intents[rows]])
        vectors = encode(texts)
        scale = standardising(vectors)[1] if standardise else np.ones(1, np.float32)
        vectors *= scale
        words = hashed_phrases(texts)
        machine, answers = KernelSVM.fit(vectors, words, labels, classes, C, len(left_out))
        biases = -_RARITY * np.log(np.bincount(labels)[:classes])
        held = HeldOut(left_out, data.intents[left_out], *_judged(answers, biases))
        return cls(machine, scale, biases), held

    def answer(
        self, vectors: np.ndarray, texts: Sequence[str], classes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and familiarity."""
        with one_blas_thread():
            answers = self.machine.answer(vectors * self.scale, hashed_phrases(texts))
        return _judged(answers, self.biases)

    def to_saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {}, prefixed("kernel", self.machine.to_arrays()) | {
            "scale": self.scale,
            "biases": self.biases,
        }


@dataclass(frozen=True, eq=False)
class LinearHead:
    """Default models of format version 1 have `word_buckets` hashed words beside the vector."""

    backend: Backend
    word_buckets: int = 0

    middle = False

    def answer(
        self, vectors: np.ndarray, texts: Sequence[str], classes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.word_buckets:
            from sklearn.feature_extraction import FeatureHasher

            hasher = FeatureHasher(self.word_buckets, input_type="string", dtype=np.float32)
            hashed = hasher.transform(map(fold, words) for words in map(Splitter().split, texts))
            vectors = np.hstack([unit_rows(vectors), 0.6 * unit_rows(hashed.toarray())])
        real, lead = in_scope(self.backend.probabilities(vectors), classes)
        return real / real.sum(axis=1, keepdims=True), lead

    def to_saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"word_buckets": self.word_buckets}, prefixed("svm", self.backend.to_arrays())


def saved_head(saved: SavedModel) -> KernelHead | LinearHead:
    if kernel := under("kernel", saved.arrays):
        return KernelHead(
            KernelSVM.from_arrays(**kernel), saved.arrays["scale"], saved.arrays["biases"]
        )
    backend = Backend.from_arrays(**under("svm", saved.arrays))
    return LinearHead(backend, saved.description["word_buckets"])


def _judged(answers: Answers, biases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    real, lead = in_scope(answers.scores.astype(np.float64), len(biases))
    lengths = np.sqrt(np.square(real).sum(axis=1, keepdims=True) + 1e-3)
    # Calibration starts from this sharpness, which is near what it finds on public data.
    logits = (5 + math.log(len(biases))) * real / lengths + biases
    return softmax(logits), lead + 1 - answers.distances


def _spoken_names(data: TrainingData) -> dict[int, str]:
    """`card_arrival` and `CardArrival` as words, unless an example or another name says that."""
    taken = set(map(plain_form, (text for text in data.texts if len(text) < 100)))
    names = {}
    for number, label in enumerate(data.classes.astype(str).tolist()):
        name = " ".join(_NAME_PARTS.findall(label[:100])).lower()
        if regex.search(r"\p{L}{2}", name) and (form := plain_form(name)) not in taken:
            names[number] = name
            taken.add(form)
    return names
