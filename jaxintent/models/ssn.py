"""SSN, a frozen sentence encoder under an SVM, as a scikit-learn estimator."""

import math
import warnings
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.feature_extraction import FeatureHasher

from jaxintent.embeddings import encoders
from jaxintent.embeddings.encoder_words import Coverage
from jaxintent.embeddings.encoders import UNTRAINED, Encoder, EncoderSource, SentenceEncoder
from jaxintent.embeddings.table import VectorSource
from jaxintent.errors import DataWarning, InputError
from jaxintent.io.hub import remedy_offline
from jaxintent.io.model_folder import SavedModel, prefixed, under
from jaxintent.models.base import IntentClassifier, labelled, preset_of, training_set
from jaxintent.models.svm import Backend
from jaxintent.text.examples import Example, Texts, checked_texts
from jaxintent.text.predictions import Analysis
from jaxintent.text.tokens import Splitter, fold
from jaxintent.text.vectors import unit_rows


class SSNSettings(NamedTuple):
    C: float
    standardise: bool | None  # None: only over a BiLSTM, whose units differ widely in spread
    word_buckets: int  # hashed words beside the embedding, which tell apart what it cannot


# The defaults were chosen on validation data: see docs/ssn-model.md.
PRESETS = {None: SSNSettings(10.0, None, 512), "paper": SSNSettings(1.0, False, 0)}
_WORD_WEIGHT = 0.6  # Saved models depend on it.


class SSNClassifier(IntentClassifier):
    """Intents alone, from a frozen sentence encoder and a linear SVM. Nothing in it is random.

    Args:
        preset: "paper" for the model of Zeng, Chow and Zhang, over a BiLSTM `encoder`.
        encoder, vectors, vocabulary_size, hidden_size, seed: as for `SentenceEncoder`.
        C: the SVM's penalty. standardise: whether to scale the features. None leaves the preset's.
        progress: show a progress bar on a terminal.

    Attributes:
        classes_: the intents, sorted.
        coverage_: how many of the training words have a vector.
        valid_accuracy_: intent accuracy on `valid`, or None.
    """

    kind = "ssn"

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
        self.seed = seed
        self.progress = progress

    def fit(self, X: Texts, y: Any = None, *, valid: Iterable[Example] | None = None) -> Self:
        """Trains on examples, or on texts and intents. `valid` is scored, and chooses nothing."""
        settings = self._settings()
        examples, classes, intents = training_set(X, y)
        held_out = [] if valid is None else labelled(valid, None)[0]
        texts, names = [example.text for example in examples], SentenceEncoder().get_params()
        with remedy_offline():
            encoder = SentenceEncoder(**{name: getattr(self, name) for name in names}).open()
        coverage = encoder.coverage(texts)
        if 2 * coverage.known < coverage.words:
            warnings.warn(f"in the training data only {coverage}", DataWarning, stacklevel=2)
        features = _features(encoder, texts, settings.word_buckets, self.progress)
        self.backend_ = Backend.fit(features, intents, settings.C, bool(settings.standardise))
        self.encoder_, self.coverage_, self.classes_ = encoder, coverage, classes
        self.word_buckets_ = settings.word_buckets
        self.valid_accuracy_ = self.score(held_out) if held_out else None
        return self

    def coverage(self, X: Texts) -> Coverage:
        """How many of the texts' words have a vector, and how many words there are."""
        self._check_fitted()
        return self.encoder_.coverage(checked_texts(X))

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

    def _analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        features = _features(self.encoder_, texts, self.word_buckets_)
        probabilities = self.backend_.probabilities(features)
        blank = [not words for words in map(Splitter().split, texts)]
        probabilities[blank] = 1 / len(self.classes_)
        return Analysis(probabilities, [[] for _ in texts], blank)

    def _to_saved(self) -> SavedModel:
        encoder = self.encoder_.to_saved()
        description = {
            "encoder": {"kind": encoder.kind, "layout": encoder.description},
            "word_buckets": self.word_buckets_,
            "coverage": self.coverage_._asdict(),
        }
        arrays = prefixed("encoder", encoder.arrays) | prefixed("svm", self.backend_.to_arrays())
        return SavedModel(self.kind, description, arrays, encoder.files)

    def _restore(self, saved: SavedModel) -> None:
        description, arrays = saved.description, under("encoder", saved.arrays)
        kind, layout = description["encoder"]["kind"], description["encoder"]["layout"]
        self.encoder_ = encoders.saved_encoder(SavedModel(kind, layout, arrays, saved.files))
        self.backend_ = Backend.from_arrays(**under("svm", saved.arrays))
        self.word_buckets_ = description["word_buckets"]
        self.coverage_ = Coverage(**description["coverage"])


def _features(
    encoder: Encoder, texts: Sequence[str], buckets: int, progress: bool = False
) -> np.ndarray:
    encoded = encoders.encode(encoder, texts, progress)
    if not buckets:
        return encoded
    words = (map(fold, words) for words in map(Splitter().split, texts))
    hashed = FeatureHasher(buckets, input_type="string", dtype=np.float32).transform(words)
    return np.hstack([unit_rows(encoded), _WORD_WEIGHT * unit_rows(hashed.toarray())])
