"""The joint intent and slot model as a scikit-learn estimator."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from jaxintent.embeddings.language import default_checkpoint
from jaxintent.embeddings.words.table import TableSource
from jaxintent.errors import check_whole
from jaxintent.io.checkpoints.hub import remedy_offline
from jaxintent.io.model_folder import SavedModel
from jaxintent.models.base import IntentClassifier
from jaxintent.models.calibration import REFUSAL_RATE, HeldOut
from jaxintent.models.joint.settings import JointSettings, resolve
from jaxintent.models.joint.tagger import Tagger
from jaxintent.models.joint.training import Checkpoint, train_tagger
from jaxintent.models.training_data import TrainingData
from jaxintent.text.examples import Example
from jaxintent.text.lexicon import Lexicon
from jaxintent.text.predictions import Analysis

MAX_HIDDEN = 1000
_RARE_SLOT = 3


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
        seed: the same seed and examples, in any order, give the same weights on the same cores.
        language, out_of_scope, refusal_rate, progress: see `IntentClassifier`.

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
        vectors: TableSource | None = None,
        lexicon: Lexicon | None = None,
        update_vectors: bool = False,
        epochs: int | None = None,
        hidden_size: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        dropout: float | None = None,
        patience: int | None = None,
        language: str | None = None,
        out_of_scope: str | None = None,
        refusal_rate: float = REFUSAL_RATE,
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
        self.language = language
        self.out_of_scope = out_of_scope
        self.refusal_rate = refusal_rate
        self.seed = seed
        self.progress = progress

    def _learn(self, data: TrainingData) -> HeldOut:
        settings, source, self.checkpoint_ = self.settings(), self.vectors, None
        if source is None and not settings.as_paper:
            with remedy_offline():
                source = default_checkpoint(self.language, data.definitions, data.examples)
            self.checkpoint_ = source
        # A run that may stop early hides nothing, since it might never learn those rows.
        hides = not (settings.as_paper or (data.valid and settings.patience))
        rows = _rows_to_hide(data) if hides else data.spare[:0]
        hidden, held = np.isin(data.forms, data.forms[rows]), []

        def watched(point: Checkpoint) -> Checkpoint:
            if point.last_hidden:
                seen = list(compress(data.texts, ~hidden)), data.intents[~hidden]
                texts, classes = [data.texts[row] for row in rows], len(data.classes)
                found = point.tagger.likened_to(*seen).analyse(texts, False, classes)
                held.append(
                    HeldOut(rows, data.intents[rows], found.probabilities, found.familiarity)
                )
            return point

        points = train_tagger(
            data, source, settings, int(self.seed), self.lexicon, hidden, self.progress
        )
        kept, self.history_ = choose_epoch(map(watched, points), data.valid, data.classes, settings)
        self.tagger_, self.epoch_, self.enrichment_ = kept.tagger, kept.epoch, kept.enrichment
        if not settings.as_paper:
            self.tagger_ = self.tagger_.likened_to(data.texts, data.intents)
        return sum(held, self._validated(data))

    def settings(self) -> JointSettings:
        """The preset with this estimator's choices, checked."""
        check_whole(0, seed=self.seed)
        chosen = self.get_params().items()
        return resolve(self.preset, **{k: v for k, v in chosen if hasattr(JointSettings, k)})

    def _analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        return self.tagger_.analyse(texts, slots, len(self.classes_))

    def _embed(self, texts: list[str]) -> np.ndarray:
        return self.tagger_.embed(texts)

    def _to_saved(self) -> SavedModel:
        description, arrays, files = self.tagger_.to_saved()
        return SavedModel(self.kind, {"epoch": self.epoch_} | description, arrays, files)

    def _restore(self, saved: SavedModel) -> None:
        self.tagger_, self.epoch_ = Tagger.from_saved(saved), saved.description["epoch"]


def _rows_to_hide(data: TrainingData) -> np.ndarray:
    """A fifth. A kind of slot that few rows have needs all the epochs, so those rows stay."""
    uses = Counter(entity.label for example in data.examples for entity in example.entities)
    rows = data.spare[: min(len(data.spare) // 5, MAX_HIDDEN)]
    return rows[[all(uses[e.label] > _RARE_SLOT for e in data.examples[r].entities) for r in rows]]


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
            guesses = point.tagger.analyse(texts, False, len(classes)).probabilities.argmax(axis=1)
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
