"""SSN, a frozen sentence encoder under an SVM, as a scikit-learn estimator."""

import math
import warnings
from collections.abc import Sequence
from copy import copy
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from jaxintent.embeddings.language import default_checkpoint
from jaxintent.embeddings.sentences import encoders
from jaxintent.embeddings.sentences.cache import EmbeddingCache
from jaxintent.embeddings.sentences.encoder_words import Coverage
from jaxintent.embeddings.sentences.encoders import UNTRAINED, EncoderSource, SentenceEncoder
from jaxintent.embeddings.sentences.transformer import Transformer
from jaxintent.embeddings.words.table import VectorSource
from jaxintent.errors import DataWarning, InputError
from jaxintent.io.checkpoints.hub import remedy_offline
from jaxintent.io.model_folder import SavedModel, prefixed, under
from jaxintent.models.base import IntentClassifier, preset_of
from jaxintent.models.calibration import REFUSAL_RATE, HeldOut
from jaxintent.models.ssn.heads import KernelHead, LinearHead, saved_head
from jaxintent.models.ssn.linear_svm import Backend
from jaxintent.models.training_data import TrainingData
from jaxintent.text.examples import Texts, checked_texts
from jaxintent.text.predictions import Analysis
from jaxintent.text.tokens import Splitter


class SSNSettings(NamedTuple):
    C: float
    standardise: bool | None  # None: only over a BiLSTM, whose units differ widely in spread


# The defaults were chosen on validation data: see docs/ssn-model.md.
PRESETS = {None: SSNSettings(50.0, None), "paper": SSNSettings(1.0, False)}
_ENCODER_SETTINGS = "encoder", "vectors", "vocabulary_size", "hidden_size", "seed"


class SSNClassifier(IntentClassifier):
    """Intents alone, from a frozen sentence encoder and an SVM. Nothing in it is random.

    Args:
        preset: "paper" for the model of Zeng, Chow and Zhang, over a BiLSTM `encoder`.
        encoder, vectors, vocabulary_size, hidden_size, seed: as for `SentenceEncoder`.
        C: the SVM's penalty. standardise: whether to scale the features. None leaves the preset's.
        cache: keep the training texts' vectors on disk, so that the next fit encodes only new ones.
        language, out_of_scope, refusal_rate, progress: see `IntentClassifier`.

    Attributes:
        classes_: the intents, sorted.
        coverage_: how many of the training words have a vector.
        valid_accuracy_: intent accuracy on `valid`, or None.
    """

    kind = "ssn"
    head_: KernelHead | LinearHead
    _store: EmbeddingCache | None = None
    _opened_ahead = False

    def __init__(
        self,
        *,
        preset: str | None = None,
        encoder: EncoderSource | None = None,
        vectors: VectorSource | None = None,
        vocabulary_size: int | None = None,
        hidden_size: int | None = None,
        C: float | None = None,
        standardise: bool | None = None,
        language: str | None = None,
        out_of_scope: str | None = None,
        refusal_rate: float = REFUSAL_RATE,
        cache: bool | EmbeddingCache = False,
        seed: int = 0,
        progress: bool = False,
    ) -> None:
        self.preset = preset
        self.encoder = encoder
        self.vectors = vectors
        self.vocabulary_size = vocabulary_size
        self.hidden_size = hidden_size
        self.C = C
        self.standardise = standardise
        self.language = language
        self.out_of_scope = out_of_scope
        self.refusal_rate = refusal_rate
        self.cache = cache
        self.seed = seed
        self.progress = progress

    def coverage(self, X: Texts) -> Coverage:
        """How many of the texts' words have a vector, and how many words there are."""
        self._check_fitted()
        return self.encoder_.coverage(checked_texts(X))

    def remembering(self, cache: EmbeddingCache) -> Self:
        twin = copy(self)
        twin._store = cache
        return twin

    def warm_up(self) -> None:
        super().warm_up()
        if isinstance(self.encoder_, Transformer):
            self.encoder_.warm_up()

    def fit_data(self, data: TrainingData) -> HeldOut:
        shared = self.cache if isinstance(self.cache, EmbeddingCache) else None
        self._store = shared or (EmbeddingCache(on_disk=True) if self.cache else None)
        try:
            return super().fit_data(data)
        finally:
            self._store = shared  # What a fitted model is asked is never written to disk.

    def open_encoder(self, data: TrainingData) -> None:
        """The first step of a fit, which may be taken ahead of it."""
        self._settings()
        options = {name: getattr(self, name) for name in _ENCODER_SETTINGS}
        self.checkpoint_ = None
        with remedy_offline():
            if self.encoder is None and self.vectors is None:
                self.checkpoint_ = default_checkpoint(
                    self.language, data.definitions, data.examples
                )
                options["encoder"] = self.checkpoint_
            self.encoder_, self._opened_ahead = SentenceEncoder(**options).open(), True

    def _learn(self, data: TrainingData) -> HeldOut:
        C, standardise = self._settings()
        if not self._opened_ahead:
            self.open_encoder(data)
        self._opened_ahead = False
        self.coverage_ = self.encoder_.coverage(data.texts)
        if 2 * self.coverage_.known < self.coverage_.words:
            warnings.warn(f"in the training data only {self.coverage_}", DataWarning, stacklevel=2)

        def encode(texts: list[str]) -> np.ndarray:
            return self._encode(texts, not self.preset, self.progress)

        if self.preset and not data.intents.any():
            raise InputError("--preset paper needs two intents or more")
        if self.preset:
            backend = Backend.fit(encode(data.texts), data.intents, C, bool(standardise))
            self.head_ = LinearHead(backend)
            return self._validated(data)
        self.head_, held = KernelHead.fit(data, encode, C, bool(standardise))
        return self._validated(data) + held

    def _settings(self) -> SSNSettings:
        chosen: dict[str, Any] = {"C": self.C, "standardise": self.standardise}
        settings = preset_of(PRESETS, self.preset)
        settings = settings._replace(**{k: v for k, v in chosen.items() if v is not None})
        if not (isinstance(settings.C, Real) and 0 < settings.C < math.inf):
            raise InputError(f"C must be above 0, not {settings.C!r}")
        bilstm = self.encoder is not None and encoders.is_bilstm(self.encoder)
        if self.preset and not bilstm:
            sources = f"a folder from `jaxintent nli`, an InferSent checkpoint, or {UNTRAINED}"
            raise InputError(f"--preset paper needs --encoder: {sources}", self.encoder)
        return settings._replace(standardise=bilstm) if settings.standardise is None else settings

    def _encode(self, texts: Sequence[str], middle: bool, progress: bool = False) -> np.ndarray:
        def encode(some: Sequence[str]) -> np.ndarray:
            return encoders.encode(self.encoder_, some, progress, middle)

        if self._store is None or not texts:
            return encode(texts)
        return self._store.vectors(f"{encoders.fingerprint(self.encoder_)} {middle}", texts, encode)

    def _analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        vectors, classes = self._encode(texts, self.head_.middle), len(self.classes_)
        probabilities, familiarity = self.head_.answer(vectors, texts, classes)
        blank = [not (text[:1].isalnum() or Splitter().split(text)) for text in texts]
        probabilities[blank] = 1 / classes
        return Analysis(probabilities, [[] for _ in texts], blank, familiarity)

    def _embed(self, texts: list[str]) -> np.ndarray:
        return self._encode(texts, self.head_.middle)

    def _to_saved(self) -> SavedModel:
        encoder, (description, arrays) = self.encoder_.to_saved(), self.head_.to_saved()
        description |= {
            "encoder": {"kind": encoder.kind, "layout": encoder.description},
            "coverage": self.coverage_._asdict(),
        }
        arrays |= prefixed("encoder", encoder.arrays)
        return SavedModel(self.kind, description, arrays, encoder.files)

    def _restore(self, saved: SavedModel) -> None:
        description, arrays = saved.description, under("encoder", saved.arrays)
        kind, layout = description["encoder"]["kind"], description["encoder"]["layout"]
        self.encoder_ = encoders.saved_encoder(SavedModel(kind, layout, arrays, saved.files))
        self.head_, self.coverage_ = saved_head(saved), Coverage(**description["coverage"])
