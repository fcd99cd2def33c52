"""The default model: SSN's intents fused with the joint model's, and the joint model's slots."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from jaxintent.embeddings.sentences.cache import EmbeddingCache
from jaxintent.embeddings.sentences.encoders import EncoderSource, is_bilstm
from jaxintent.embeddings.sentences.transformer import Transformer
from jaxintent.embeddings.words.table import Pieces, VectorSource
from jaxintent.io.model_folder import SavedModel, prefixed, under
from jaxintent.models.base import IntentClassifier
from jaxintent.models.calibration import (
    REFUSAL_RATE,
    Calibration,
    HeldOut,
    best_sharpness,
    logarithm,
    softmax,
)
from jaxintent.models.joint.estimator import JointClassifier
from jaxintent.models.ssn.estimator import SSNClassifier
from jaxintent.models.training_data import TrainingData
from jaxintent.text.lexicon import Lexicon
from jaxintent.text.predictions import Analysis

_WEIGHT_STEP = 0.05
_JOINT_ALONE = "lexicon", "epochs", "hidden_size", "batch_size", "learning_rate", "dropout"
_SSN_ALONE = "encoder", "vocabulary_size", "C", "standardise", "cache"
_BOTH = "language", "out_of_scope", "refusal_rate", "seed", "progress"
_SHARED_TABLE = "joint/table/pieces"


class HybridClassifier(IntentClassifier):
    """`SSNClassifier` and `JointClassifier` together. Their docstrings have the settings.

    The joint half is trained where the data has slots, or where one of its settings is given.
    `vectors` is the joint half's, and also a BiLSTM `encoder`'s.

    Attributes:
        classes_: the intents, sorted.
        ssn_, joint_: the halves. `joint_` is None where it adds nothing.
        joint_weight_: the joint half's share in the intent, from 0 to 1.
        valid_accuracy_: intent accuracy on `valid`, or None.
    """

    kind = "hybrid"
    joint_: JointClassifier | None

    def __init__(
        self,
        *,
        encoder: EncoderSource | None = None,
        vocabulary_size: int | None = None,
        C: float | None = None,
        standardise: bool | None = None,
        vectors: VectorSource | None = None,
        lexicon: Lexicon | None = None,
        epochs: int | None = None,
        hidden_size: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        dropout: float | None = None,
        patience: int | None = None,
        language: str | None = None,
        out_of_scope: str | None = None,
        refusal_rate: float = REFUSAL_RATE,
        cache: bool | EmbeddingCache = False,
        seed: int = 0,
        progress: bool = False,
    ) -> None:
        self.encoder = encoder
        self.vocabulary_size = vocabulary_size
        self.C = C
        self.standardise = standardise
        self.vectors = vectors
        self.lexicon = lexicon
        self.epochs = epochs
        self.hidden_size = hidden_size
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.patience = patience
        self.language = language
        self.out_of_scope = out_of_scope
        self.refusal_rate = refusal_rate
        self.cache = cache
        self.seed = seed
        self.progress = progress

    def remembering(self, cache: EmbeddingCache) -> Self:
        self._check_fitted()
        twin = copy(self)
        twin.ssn_ = self.ssn_.remembering(cache)
        return twin

    def warm_up(self) -> None:
        for half in filter(None, (self.ssn_, self.joint_)):
            half.warm_up()

    def _embed(self, texts: list[str]) -> np.ndarray:
        return self.ssn_.embed(texts)

    def _learn(self, data: TrainingData) -> HeldOut:
        bilstm = self.encoder is not None and is_bilstm(self.encoder)
        joint = JointClassifier(**self._given(*_JOINT_ALONE, "vectors", "patience", *_BOTH))
        joint.settings()  # Bad settings are refused before any work.
        self.ssn_ = SSNClassifier(**self._given(*_SSN_ALONE, *_BOTH, *["vectors"] * bilstm))
        self.ssn_.open_encoder(data)
        self.joint_, self.joint_weight_, self.enrichment_ = None, 0.0, None
        slots = data.definitions.finds_entities or any(e.entities for e in data.examples)
        needed = bool(slots or self._given(*_JOINT_ALONE, *["vectors"] * (not bilstm)))
        if self.vectors is None and isinstance(encoder := self.ssn_.encoder_, Transformer):
            joint.set_params(vectors=Pieces(encoder.tokenizer_json, encoder.weights["pieces"]))
        held, other = self._fit_halves(data, joint if needed else None)
        self.checkpoint_, self.coverage_ = self.ssn_.checkpoint_, self.ssn_.coverage_
        if other is None:
            return held

        _, ours, theirs = np.intersect1d(held.rows, other.rows, return_indices=True)
        # The joint half is the weaker with few examples an intent, and an equal with many.
        expected = min(len(data.distinct) / len(data.classes) / 200, 0.5)
        both, other = held.take(ours), other.take(theirs)
        fair = both.without(data.unfair), other.without(data.unfair)
        self.joint_weight_, self.enrichment_ = _joint_weight(*fair, expected), joint.enrichment_
        self.joint_ = joint if slots or self.joint_weight_ else None
        if not self.joint_weight_:
            return held
        fused = _fused(both.probabilities, other.probabilities, self.joint_weight_)
        return both._replace(probabilities=fused)

    def _calibration(self, held: HeldOut) -> Calibration:
        """Familiarity is SSN's, and so is the threshold."""
        return replace(self.ssn_.calibration_, sharpness=best_sharpness(held))

    def _fit_halves(
        self, data: TrainingData, joint: JointClassifier | None
    ) -> tuple[HeldOut, HeldOut | None]:
        if joint is None or not data.is_small:
            return self.ssn_.fit_data(data), None if joint is None else joint.fit_data(data)
        # A small bot's SSN is done while the joint half compiles, which takes one core.
        with ThreadPoolExecutor(1) as thread:
            ssn = thread.submit(self.ssn_.set_params(progress=False).fit_data, data)
            other = joint.fit_data(data)
            return ssn.result(), other

    def _given(self, *names: str) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in names
            if name in _BOTH or getattr(self, name) is not None
        }

    def _analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        found = self.ssn_.analyse(texts, slots)
        if self.joint_ is None or not (slots or self.joint_weight_):
            return found
        other = self.joint_.analyse(texts, slots)
        fused = _fused(found.probabilities, other.probabilities, self.joint_weight_)
        return found._replace(probabilities=fused, entities=other.entities)

    def _to_saved(self) -> SavedModel:
        saved = SavedModel(self.kind, {"joint_weight": self.joint_weight_}, {}, {})
        for half in filter(None, (self.ssn_, self.joint_)):
            _, saved.description[half.kind], arrays, files = half.to_saved()
            saved.arrays.update(prefixed(half.kind, arrays))
            saved.files.update({f"{half.kind}-{name}": content for name, content in files.items()})
        if self._shares_pieces():
            del saved.arrays[_SHARED_TABLE], saved.files["joint-tokenizer.json"]
            saved.description["shares_pieces"] = True
        return saved

    def _restore(self, saved: SavedModel) -> None:
        def half(kind: str) -> SavedModel:
            files = {k.removeprefix(f"{kind}-"): v for k, v in saved.files.items() if kind in k}
            return SavedModel(kind, saved.description[kind], under(kind, saved.arrays), files)

        if saved.description.get("shares_pieces"):
            saved.arrays[_SHARED_TABLE] = saved.arrays["ssn/encoder/pieces"]
            saved.files["joint-tokenizer.json"] = saved.files["ssn-tokenizer.json"]
        self.ssn_ = SSNClassifier.from_saved(half("ssn"))
        has_joint = "joint" in saved.description
        self.joint_ = JointClassifier.from_saved(half("joint")) if has_joint else None
        self.joint_weight_, self.coverage_ = saved.description["joint_weight"], self.ssn_.coverage_

    def _shares_pieces(self) -> bool:
        pieces = self.joint_.tagger_.table.pieces if self.joint_ else None
        encoder = self.ssn_.encoder_
        if not (pieces and isinstance(encoder, Transformer)):
            return False
        return np.array_equal(pieces.vectors, encoder.weights["pieces"])


def _fused(ssn: np.ndarray, joint: np.ndarray, weight: float) -> np.ndarray:
    """The weighted geometric mean."""
    return softmax((1 - weight) * logarithm(ssn) + weight * logarithm(joint))


def _joint_weight(ssn: HeldOut, joint: HeldOut, expected: float) -> float:
    """The weight with the lowest Brier score, drawn towards `expected` where errors are few."""
    if not len(ssn.rows):
        return 0.0
    truth = np.arange(ssn.probabilities.shape[1]) == ssn.intents[:, None]

    def cost(weight: float) -> float:
        misses = _fused(ssn.probabilities, joint.probabilities, weight) - truth
        return float(np.square(misses).sum()) + 6 * (weight - expected) ** 2

    return float(min(np.arange(0, 1.01, _WEIGHT_STEP).round(2), key=cost))
