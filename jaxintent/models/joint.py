"""The joint intent and slot model as a scikit-learn estimator."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from jaxintent.embeddings.table import VectorSource
from jaxintent.errors import check_whole
from jaxintent.io.model_folder import SavedModel
from jaxintent.models.base import IntentClassifier, labelled, training_set
from jaxintent.models.joint_settings import JointSettings, resolve
from jaxintent.models.joint_training import Checkpoint, train_tagger
from jaxintent.models.tagger import Tagger
from jaxintent.text.examples import Example, Texts
from jaxintent.text.lexicon import Lexicon
from jaxintent.text.predictions import Analysis


class JointClassifier(IntentClassifier):
    """Word vectors under a BiLSTM, with one head for the intent and one for the slots.

    Args:
        preset: "paper" for the model of Kim et al. (2016); None for the best that we measured.
        vectors: a Hugging Face name, a checkpoint's folder, a vector file, `WordVectors`,
            "learned" (random, with no download), or "one-hot" (with the paper's preset).
        lexicon: synonyms, antonyms and related words to enrich the vectors with.
        update_vectors: with the paper's preset, train the word vectors too.
        epochs, hidden_size, batch_size, learning_rate, dropout: None leaves the preset's value.
        patience: stop after this many epochs with no gain on the validation set.
        seed: the same seed and examples, in any order, give the same weights on the same CPU.
        progress: show a progress bar on a terminal.

    Attributes:
        classes_: the intents, sorted.
        epoch_: the epoch whose weights were kept.
        valid_accuracy_: its intent accuracy on `valid`, or None.
        enrichment_: what the lexicon did, or None.
        history_: for each epoch, its `loss` and, where it was measured, `valid_accuracy`.
    """

    kind = "joint"

    def __init__(
        self,
        *,
        preset: str | None = None,
        vectors: VectorSource | None = None,
        lexicon: Lexicon | None = None,
        update_vectors: bool = False,
        epochs: int | None = None,
        hidden_size: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        dropout: float | None = None,
        patience: int | None = None,
        seed: int = 0,
        progress: bool = False,
    ) -> None:
        self.preset = preset
        self.vectors = vectors
        self.lexicon = lexicon
        self.update_vectors = update_vectors
        self.epochs = epochs
        self.hidden_size = hidden_size
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.patience = patience
        self.seed = seed
        self.progress = progress

    def fit(self, X: Texts, y: Any = None, *, valid: Iterable[Example] | None = None) -> Self:
        """Trains on examples, or on texts and intents. `valid` chooses the epoch to keep."""
        settings = self._settings()
        examples, classes, intents = training_set(X, y)
        held_out = [] if valid is None else labelled(valid, None)[0]
        checkpoints = train_tagger(
            examples, intents, self.vectors, settings, int(self.seed), self.lexicon, self.progress
        )
        return self.keep(*choose_epoch(checkpoints, held_out, classes, settings), classes)

    def keep(self, kept: Checkpoint, history: list[dict[str, float]], classes: np.ndarray) -> Self:
        """Becomes the model of one epoch of a training."""
        self.history_ = history
        self.tagger_, self.epoch_, self.classes_ = kept.tagger, kept.epoch, classes
        self.enrichment_ = kept.enrichment
        self.valid_accuracy_ = self.history_[kept.epoch - 1].get("valid_accuracy")
        return self

    def _settings(self) -> JointSettings:
        check_whole(0, seed=self.seed)
        chosen = self.get_params().items()
        return resolve(self.preset, **{k: v for k, v in chosen if hasattr(JointSettings, k)})

    def _analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        return self.tagger_.analyse(texts, slots)

    def _to_saved(self) -> SavedModel:
        description, arrays, files = self.tagger_.to_saved()
        return SavedModel(self.kind, {"epoch": self.epoch_} | description, arrays, files)

    def _restore(self, saved: SavedModel) -> None:
        self.tagger_, self.epoch_ = Tagger.from_saved(saved), saved.description["epoch"]


def choose_epoch(
    checkpoints: Iterable[Checkpoint],
    valid: list[Example],
    classes: np.ndarray,
    settings: JointSettings,
) -> tuple[Checkpoint, list[dict[str, float]]]:
    """The epoch with the best validation accuracy, or the last; and what each epoch scored."""
    texts, intents = [e.text for e in valid], [e.intent for e in valid]
    history: list[dict[str, float]] = []
    best = -1.0
    for point in checkpoints:
        history.append({"loss": point.loss})
        # Under the default's falling rate, only the last epochs are worth choosing among.
        if valid and (settings.as_paper or settings.patience or point.epoch >= 0.9 * point.epochs):
            guesses = point.tagger.analyse(texts, slots=False).probabilities.argmax(axis=1)
            accuracy = float(np.mean(classes.astype(str)[guesses] == intents))
            history[-1]["valid_accuracy"] = accuracy
            # As the rate falls slots still improve, so a dip within sampling error is no dip.
            margin = -1 if settings.as_paper else math.sqrt(accuracy * (1 - accuracy) / len(valid))
            if accuracy > best or best - accuracy <= margin:
                kept = point
            if accuracy > best:
                best, best_epoch = accuracy, point.epoch
            if settings.patience and point.epoch - best_epoch >= settings.patience:
                break
        else:
            kept = point
    return kept, history
