"""What every estimator shares: scikit-learn's conventions, `parse` and `save`."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from jaxintent.errors import DataWarning, InputError
from jaxintent.io.model_folder import SavedModel, write_model
from jaxintent.text.examples import Example, Texts, checked_texts, listed
from jaxintent.text.predictions import Analysis, Prediction
from jaxintent.text.tokens import Splitter

Settings = TypeVar("Settings")

# Long inputs go through in pieces of about this many characters, which bounds the memory.
_PIECE_CHARACTERS = 30_000


class IntentClassifier(ClassifierMixin, BaseEstimator, ABC):
    kind: ClassVar[str]
    classes_: np.ndarray
    valid_accuracy_: float | None

    @abstractmethod
    def _analyse(self, texts: Sequence[str], slots: bool) -> Analysis: ...

    @abstractmethod
    def _to_saved(self) -> SavedModel: ...

    @abstractmethod
    def _restore(self, saved: SavedModel) -> None: ...

    def parse(self, texts: Texts) -> list[Prediction]:
        """The intents and slots of each text. Text with no words gets `nlu_fallback`."""
        pieces = self._analysed(texts, slots=True)
        return [p for piece, found in pieces for p in found.predictions(piece, self.classes_)]

    def predict_proba(self, X: Texts) -> np.ndarray:
        """[texts, intents], with columns in the order of `classes_`."""
        rows = [analysis.probabilities for _, analysis in self._analysed(X, slots=False)]
        return np.concatenate([np.empty((0, len(self.classes_))), *rows])

    def predict(self, X: Texts) -> np.ndarray:
        """The likeliest of `classes_` for each text."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Texts, y: Any = None, sample_weight: Any = None) -> float:
        """Intent accuracy. Examples bring their own intents."""
        examples, _ = labelled(X, y)
        right = self.predict(examples).astype(str) == [example.intent for example in examples]
        return float(np.average(right, weights=sample_weight))

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes a model folder. It replaces an older model, and nothing else."""
        self._check_fitted()
        saved = self._to_saved()
        settings = {name: _plain(value) for name, value in self.get_params().items()}
        about = {"settings": settings, "intents": self.classes_.tolist()}
        write_model(Path(folder), saved._replace(description=about | saved.description))

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Self:
        model = cls(**saved.description["settings"])
        model._restore(saved)
        model.classes_ = np.array(saved.description["intents"])
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # scikit-learn's own check is slow for one sentence.
            check_is_fitted(self)

    def _analysed(self, items: Texts, slots: bool) -> Iterator[tuple[list[str], Analysis]]:
        pieces, analyse = list(self._pieces(items)), partial(self._analyse, slots=slots)
        if len(pieces) < 2:
            yield from zip(pieces, map(analyse, pieces), strict=True)
            return
        # One piece is split into words while another is on the device.
        with ThreadPoolExecutor(2) as threads:
            yield from zip(pieces, threads.map(analyse, pieces), strict=True)

    def _pieces(self, items: Texts) -> Iterator[list[str]]:
        self._check_fitted()
        piece, size = [], 0
        for text in checked_texts(items):
            piece.append(text)
            if (size := size + len(text) + 1) >= _PIECE_CHARACTERS:
                yield piece
                piece, size = [], 0
        if piece:
            yield piece


def labelled(X: Texts, y: Any) -> tuple[list[Example], list[Any]]:
    """Examples and their labels, from examples alone or from texts and labels."""
    items = listed(X)
    if y is None:
        if not all(isinstance(item, Example) for item in items):
            raise InputError("give examples, or texts and their intents")
        return items, [item.intent for item in items]
    labels = [label.item() if isinstance(label, np.generic) else label for label in y]
    if len(labels) != len(items):
        raise InputError(f"there are {len(items)} texts but {len(labels)} intents")
    examples = []
    for number, (item, label) in enumerate(zip(items, labels, strict=True)):
        place = f"texts[{number}]"
        if not (isinstance(label, str | int) and type(label) is type(labels[0])):
            raise InputError(f"intents must be all strings or all integers, not {label!r}", place)
        if isinstance(item, Example):
            examples.append(replace(item, intent=str(label)))
        else:
            examples.append(Example(item, str(label), place=place))
    return examples, labels


def training_set(X: Texts, y: Any) -> tuple[list[Example], np.ndarray, np.ndarray]:
    """Examples in an order that does not depend on the given one, the classes, and each's class."""
    rows, split = [], Splitter().split
    for example, label in zip(*labelled(X, y), strict=True):
        if example.text[:1].isalnum() or split(example.text):
            rows.append((example, label))
        else:
            message = f"{example.place or 'an example'}: left out, since it has no words"
            warnings.warn(message, DataWarning, stacklevel=3)
    rows.sort(key=lambda row: (row[0].text, row[0].intent, row[0].spans()))
    classes, numbers = np.unique([label for _, label in rows], return_inverse=True)
    if len(classes) < 2:
        found = f"only {classes[0].item()!r}" if len(classes) else "no examples"
        raise InputError(f"training needs two intents or more, and the data has {found}")
    return [example for example, _ in rows], classes, numbers


def preset_of(presets: Mapping[str | None, Settings], name: str | None) -> Settings:
    if name not in presets:
        raise InputError(f"there is no preset {name!r}; the one preset is 'paper'")
    return presets[name]


def _plain(value: Any) -> Any:
    """A setting as JSON holds it. Objects such as vectors live on in the weights alone."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float) else None
