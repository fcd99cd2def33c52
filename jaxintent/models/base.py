"""What every estimator shares: scikit-learn's conventions, calibration, `parse` and `save`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from jaxintent.embeddings.sentences.cache import EmbeddingCache
from jaxintent.errors import InputError
from jaxintent.io.model_folder import SavedModel, write_model
from jaxintent.models.calibration import STRANGERS, Calibration, HeldOut, logarithm, softmax
from jaxintent.models.training_data import TrainingData, labelled
from jaxintent.text.examples import Example, Texts, checked_texts
from jaxintent.text.predictions import FALLBACK_INTENT, Analysis, Prediction, outside_labels

# Long inputs go through in pieces of about this many characters, which bounds the memory.
_PIECE_CHARACTERS = 30_000


class IntentClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Every estimator takes these:

    language: a code such as "de". Any but English gets the multilingual checkpoint by default.
        None goes by the data.
    out_of_scope: a label that, like `nlu_fallback`, marks examples of text to refuse.
    refusal_rate: the share of in-scope text that `parse` refuses. It may change after `fit`.
    progress: show a progress bar on a terminal.
    """

    kind: ClassVar[str]
    preset: str | None = None
    out_of_scope: str | None
    refusal_rate: float
    classes_: np.ndarray
    checkpoint_: str | None  # the default checkpoint that the data's language chose
    valid_accuracy_: float | None

    @abstractmethod
    def _learn(self, data: TrainingData) -> HeldOut:
        """Trains, and returns uncalibrated answers for all validation rows, and those held out."""

    @abstractmethod
    def _analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        """With uncalibrated probabilities."""

    @abstractmethod
    def _embed(self, texts: list[str]) -> np.ndarray: ...

    @abstractmethod
    def _to_saved(self) -> SavedModel: ...

    @abstractmethod
    def _restore(self, saved: SavedModel) -> None: ...

    def fit(self, X: Texts, y: Any = None, *, valid: Iterable[Example] | None = None) -> Self:
        """Trains on examples, or on texts and intents. `valid` is chosen by, never learned from."""
        self._checked_refusal_rate()
        self.fit_data(TrainingData.of(X, y, valid, self.out_of_scope))
        return self

    def fit_data(self, data: TrainingData) -> HeldOut:
        """`fit`, which also returns the calibrated held-out answers."""
        before = dict(vars(self))
        try:
            self.classes_ = data.classes
            held = self._learn(data)
            self.calibration_ = self._calibration(held.without(data.unfair))
        except BaseException:
            self.__dict__ = before  # A fit that fails leaves no half of a model.
            raise
        self.valid_accuracy_ = float(held.right[held.rows < 0].mean()) if data.valid else None
        labels = set(data.classes.astype(str).tolist())
        self.retrieval_intents_ = data.definitions.retrieval_intents & labels
        self.domain_intents_: frozenset[str] | None = data.definitions.domain_intents
        return held._replace(probabilities=self.calibration_.confidences(held.probabilities))

    @property
    def threshold_(self) -> float:
        """`parse` refuses a text whose `familiarity` is under this."""
        return self.calibration_.threshold(self._checked_refusal_rate())

    def parse(self, texts: Texts, intents: Collection[str] | None = None) -> list[Prediction]:
        """The intents and slots of each text, or `nlu_fallback`. `intents` limits the choice."""
        self._check_fitted()
        columns, threshold = self._columns(intents), self.threshold_
        classes, predictions = self.classes_[columns], list[Prediction]()
        for piece, found in self._analysed(texts, slots=True):
            if intents is not None:
                found = found._replace(
                    probabilities=softmax(logarithm(found.probabilities[:, columns]))
                )
            predictions += found.predictions(piece, classes, threshold, self.retrieval_intents_)
        return predictions

    def predict_proba(self, X: Texts) -> np.ndarray:
        """[texts, intents], with columns in the order of `classes_`."""
        self._check_fitted()
        rows = [analysis.probabilities for _, analysis in self._analysed(X, slots=False)]
        return np.concatenate([np.empty((0, len(self.classes_))), *rows])

    def predict(self, X: Texts) -> np.ndarray:
        """The likeliest of `classes_` for each text. It never abstains."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Texts, y: Any = None, sample_weight: Any = None) -> float:
        """Intent accuracy on the rows that are in scope. Examples bring their own intents."""
        examples, _ = labelled(X, y)
        gold = np.array([example.intent for example in examples])
        weights = ~np.isin(gold, list(outside_labels(self.out_of_scope)))
        weights = weights if sample_weight is None else weights * np.asarray(sample_weight)
        right = self.predict(examples).astype(str) == gold
        return float(np.average(right, weights=weights)) if weights.any() else 0.0

    def embed(self, X: Texts) -> np.ndarray:
        """[texts, width]: vectors in which like texts lie close, as this model sees them."""
        self._check_fitted()
        return self._embed(checked_texts(X))

    def remembering(self, cache: EmbeddingCache) -> Self:
        """A model that answers as this one does and, if it has an encoder, keeps vectors there."""
        return self

    def warm_up(self) -> None:
        """Compiles all that `parse` can need, so that no later call waits for that."""
        for words, count in ((1, 1), (5, 20), (5, 200), (100, 1), (600, 1)):
            self.parse([f"{'a ' * words}{number}" for number in range(count)])

    def analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        """Calibrated answers, as arrays, for texts that are already checked."""
        found = self._analyse(texts, slots)
        return found._replace(probabilities=self.calibration_.confidences(found.probabilities))

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes a model folder. It replaces an older model, and nothing else."""
        write_model(Path(folder), self.to_saved())

    def to_saved(self) -> SavedModel:
        self._check_fitted()
        saved, settings = self._to_saved(), self.get_params().items()
        about = {
            "settings": {k: _plain(v) for k, v in settings if k not in ("cache", "progress")},
            "intents": self.classes_.tolist(),
            "retrieval_intents": sorted(self.retrieval_intents_),
            "domain_intents": None
            if self.domain_intents_ is None
            else sorted(self.domain_intents_),
            "calibration": asdict(self.calibration_),
        }
        return saved._replace(description=about | saved.description)

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        description = saved.description
        model = cls(**description["settings"])
        model._restore(saved)
        model.classes_ = np.array(description["intents"])
        # Format version 1 has neither.
        model.retrieval_intents_ = frozenset(description.get("retrieval_intents", ()))
        domain = description.get("domain_intents")  # None where an older format did not keep it
        model.domain_intents_ = None if domain is None else frozenset(domain)
        model.calibration_ = Calibration(**description.get("calibration", {}))
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "calibration_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # scikit-learn's own check is slow for one sentence.
            check_is_fitted(self)

    def _checked_refusal_rate(self) -> float:
        if not (isinstance(rate := self.refusal_rate, Real) and 0 <= rate < 1):
            raise InputError(f"refusal_rate must be at least 0 and under 1, not {rate!r}")
        return float(rate)

    def _columns(self, intents: Collection[str] | None) -> np.ndarray | slice:
        """Those of the named intents. `a` names all the retrieval intents `a/b`."""
        if intents is None:
            return slice(None)
        wanted = {intents} if isinstance(intents, str) else set(map(str, intents))
        labels = self.classes_.astype(str).tolist()
        heads = [n.partition("/")[0] if n in self.retrieval_intents_ else n for n in labels]
        if unknown := wanted - {*labels, *heads, FALLBACK_INTENT}:
            raise InputError(f"this model has no intent {min(unknown)!r}")
        columns = [not wanted.isdisjoint(names) for names in zip(labels, heads, strict=True)]
        if not any(columns):
            raise InputError("name at least one intent to choose from")
        return np.flatnonzero(columns)

    def _calibration(self, held: HeldOut) -> Calibration:
        strangers = None if self.preset else self._analyse(STRANGERS, slots=False).familiarity
        return Calibration.fit(held, strangers)

    def _validated(self, data: TrainingData) -> HeldOut:
        pieces = _pieces(example.text for example in data.valid)
        found = [self._analyse(piece, slots=False) for piece in pieces]
        empty = np.empty((0, len(self.classes_)))
        probabilities = np.concatenate([empty, *(part.probabilities for part in found)])
        familiarity = np.concatenate([[], *(part.familiarity for part in found)])
        return HeldOut(data.valid_rows, data.valid_intents, probabilities, familiarity)

    def _analysed(self, items: Texts, slots: bool) -> Iterator[tuple[list[str], Analysis]]:
        pieces, analyse = list(_pieces(checked_texts(items))), partial(self.analyse, slots=slots)
        if len(pieces) < 2:
            yield from zip(pieces, map(analyse, pieces), strict=True)
            return
        # One piece is split into words while another is on the device.
        with ThreadPoolExecutor(2) as threads:
            yield from zip(pieces, threads.map(analyse, pieces), strict=True)


def preset_of[Settings](presets: Mapping[str | None, Settings], name: str | None) -> Settings:
    if name not in presets:
        raise InputError(f"there is no preset {name!r}; the one preset is 'paper'")
    return presets[name]


def _pieces(texts: Iterable[str]) -> Iterator[list[str]]:
    piece, size = [], 0
    for text in texts:
        piece.append(text)
        if (size := size + len(text) + 1) >= _PIECE_CHARACTERS:
            yield piece
            piece, size = [], 0
    if piece:
        yield piece


def _plain(value: Any) -> Any:
    """A setting as JSON holds it. Objects such as vectors live on in the weights alone."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float) else None
