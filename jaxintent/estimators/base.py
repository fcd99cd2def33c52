"""What the three classifiers share: scikit-learn's conventions around a trained pipeline."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import dataclass, fields, replace
from datetime import datetime
from operator import attrgetter
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from jaxintent.encoders.base import Coverage
from jaxintent.encoders.cache import EmbeddingCache
from jaxintent.entities.builtins import Builtins
from jaxintent.entities.kinds import for_tagger, learn_builtins
from jaxintent.errors import InputError, check_whole
from jaxintent.pipeline.calibration import REFUSAL_RATE
from jaxintent.pipeline.pipeline import Pipeline, checked_refusal_rate
from jaxintent.pipeline.storage import save_pipeline
from jaxintent.text.definitions import definitions_of
from jaxintent.text.examples import Example, Texts
from jaxintent.text.predictions import Prediction, outside_labels
from jaxintent.training.data import TrainingData, labelled

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


def _fitted(path: str) -> Any:
    """A fitted attribute that reads from the pipeline."""
    return property(lambda self: attrgetter(path)(self._pipeline))


@dataclass(kw_only=True, eq=False, repr=False)
class IntentClassifier(ClassifierMixin, BaseEstimator):
    """The settings and attributes of every classifier.

    Args:
        language: a code such as "de". Any but English gets the multilingual checkpoint by default.
            With None it is detected from the data.
        out_of_scope: a label that, like `nlu_fallback`, marks examples of text to refuse.
        refusal_rate: the share of in-scope text that `parse` refuses. It may change after `fit`.
        duckling: the URL of your own Duckling server, in place of the bindings. It is not saved.
        infer_kinds: whether to work out from its values that a slot holds times, numbers and so on.
        seed: the same seed and examples, in any order, give the same weights on the same cores.
        progress: show a progress bar on a terminal.

    Attributes:
        pipeline_: the trained stages.
        classes_: the intents, sorted.
        valid_accuracy_: intent accuracy on `valid`, or None.
        epoch_, history_: the tagger's epoch that was kept; and for each epoch its `loss`, `rate`
            and, where it was measured, `valid_accuracy`.
        enrichment_: what the lexicon did, or None.
    """

    kind: ClassVar[str]
    language: str | None = None
    out_of_scope: str | None = None
    refusal_rate: float = REFUSAL_RATE
    duckling: str | None = None
    infer_kinds: bool = True
    seed: int = 0
    progress: bool = False

    classes_, calibration_ = _fitted("classes_"), _fitted("calibration")
    valid_accuracy_, enrichment_ = _fitted("summary.valid_accuracy"), _fitted("summary.enrichment")
    epoch_, history_ = _fitted("summary.epoch"), _fitted("summary.history")

    def _train(self, data: TrainingData) -> Pipeline:
        raise NotImplementedError

    def fit(self, X: Texts, y: Any = None, *, valid: Iterable[Example] | None = None) -> Self:
        """Trains on examples, or on texts and their intents.

        `valid` selects the epoch and fits the calibration; it is never trained on.
        """
        checked_refusal_rate(self.refusal_rate)
        check_whole(0, seed=self.seed)
        for name, value in self.get_params().items():
            if isinstance(value, dict) and (kind := value.get("unsaved")):
                raise InputError(f"`{name}` was a {kind}, which is not saved; set it again")
        data = TrainingData.of(X, y, valid, self.out_of_scope, self.language)
        trained = self._train(replace(data, builtins=self._builtins(data)))
        # Only a cache that the caller gave is kept, so that no later question is written to disk.
        cache = getattr(self, "cache", None)
        shared = cache if isinstance(cache, EmbeddingCache) else None
        return self.wrapping(replace(trained, cache=shared))

    def _builtins(self, data: TrainingData) -> Builtins:
        """SSN has no slots to infer a kind for, and a paper's model has no inputs but its own."""
        tags = self.kind != "ssn" and not getattr(self, "preset", None)
        stage = learn_builtins(
            data.definitions, data.examples, self.language, self.duckling, tags and self.infer_kinds
        )
        return for_tagger(stage, data.examples, data.is_small) if tags else stage

    @property
    def threshold_(self) -> float:
        """`parse` refuses a text whose `familiarity`, its in-scope score, is under this."""
        return self.calibration_.threshold(checked_refusal_rate(self.refusal_rate))

    @property
    def coverage_(self) -> Coverage | None:
        """How many of the training words the encoder has a vector for."""
        return Coverage(*counts) if (counts := self._pipeline.summary.coverage) else None

    def parse(
        self,
        texts: Texts,
        intents: Collection[str] | None = None,
        *,
        expect: Collection[str] | None = None,
        now: datetime | str | None = None,
        timezone: str | None = None,
        duckling: str | None = None,
        refusal_rate: float | None = None,
    ) -> list[Prediction]:
        """The intent and slots of each text, or `nlu_fallback`.

        Args:
            intents: limits the choice to these.
            expect: the slots that the bot has just asked for. By default, each `Example`'s own.
            now: the reference time for words such as "tomorrow". By default, the clock.
            timezone: an IANA name. By default the bot's, or the zone of `now`, or the machine's.
            duckling, refusal_rate: in place of the model's own, for this call.
        """
        rate = self.refusal_rate if refusal_rate is None else refusal_rate
        url = self.duckling if duckling is None else duckling
        return self._pipeline.parse(
            texts, intents, rate, expect=expect, now=now, timezone=timezone, duckling=url
        )

    def predict_proba(self, X: Texts) -> np.ndarray:
        """[texts, intents], with columns in the order of `classes_`."""
        return self._pipeline.predict_proba(X)

    def predict(self, X: Texts) -> np.ndarray:
        """The likeliest of `classes_` for each text. It never abstains."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def score(self, X: Texts, y: Any = None, sample_weight: Any = None) -> float:
        """Intent accuracy on the rows that are in scope. Examples bring their own intents."""
        examples, _ = labelled(X, y)
        gold = np.array([example.intent for example in examples])
        outside = outside_labels(self.out_of_scope, definitions_of(X).retrieval_intents)
        weights = ~np.isin(gold, list(outside))
        weights = weights if sample_weight is None else weights * np.asarray(sample_weight)
        right = self.predict(examples).astype(str) == gold
        return float(np.average(right, weights=weights)) if weights.any() else 0.0

    def embed(self, X: Texts) -> np.ndarray:
        """[texts, width]: vectors in which similar texts lie close, as this model sees them."""
        return self._pipeline.embed(X)

    def remembering(self, cache: EmbeddingCache) -> Self:
        """The same model, with its sentence vectors kept in `cache`."""
        return copy(self).wrapping(self._pipeline.remembering(cache))

    def wrapping(self, pipeline: Pipeline) -> Self:
        """Makes this a fitted estimator around a pipeline that is already trained."""
        self.pipeline_ = pipeline
        return self

    def warm_up(self) -> None:
        """Compiles all that `parse` can need, so that no later call waits for the compiler."""
        self._pipeline.warm_up()

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes a model folder. It replaces an older model, and nothing else."""
        params = self.get_params().items()
        settings = {k: _as_json(v) for k, v in params if k not in ("cache", "progress", "duckling")}
        rate = checked_refusal_rate(self.refusal_rate)
        save_pipeline(replace(self._pipeline, refusal_rate=rate), settings, Path(folder))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    @property
    def _pipeline(self) -> Pipeline:
        if "pipeline_" not in vars(self):  # scikit-learn's own check is slow for one sentence.
            check_is_fitted(self)
        return self.pipeline_


def chosen[Settings: DataclassInstance](estimator: object, defaults: Settings) -> Settings:
    """`defaults`, with each field that the estimator sets to something other than None."""
    values = {field.name: getattr(estimator, field.name, None) for field in fields(defaults)}
    return replace(defaults, **{name: value for name, value in values.items() if value is not None})


def _as_json(value: Any) -> Any:
    """A setting as JSON. Of an object such as `WordVectors`, only the type is recorded."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    plain = isinstance(value, str | int | float | dict | None)
    return value if plain else {"unsaved": type(value).__name__}
