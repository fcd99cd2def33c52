"""The default joint model: pretrained and hashed word features under a BiLSTM-CRF.

Its settings were chosen on validation data: see docs/joint-model.md.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import optax

from jaxintent.errors import InputError
from jaxintent.pipeline.centroids import IntentCentroids
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.recipes.tagging import augment, noisy_epoch, trainer_of, untrained_tagger
from jaxintent.training.batches import Batcher
from jaxintent.training.calibration import HeldOut, calibrated
from jaxintent.training.data import TrainingData
from jaxintent.training.loop import one_cycle
from jaxintent.training.tagger import (
    Checkpoint,
    TaggerSettings,
    choose_epoch,
    initial_params,
    train_tagger,
)

DEFAULTS = TaggerSettings(batch_size=64, learning_rate=0.006, dropout=0.3)
_WORD_DROPOUT = 0.05
_MAX_HOLDOUT, _RARE_SLOT = 1000, 3


def train_joint(
    data: TrainingData, settings: TaggerSettings = DEFAULTS, base: Pipeline | None = None
) -> Pipeline:
    """Rows that are held out for calibration join the last quarter of the epochs.

    `base` is an untrained pipeline whose splitter and rules are to be shared.
    """
    if settings.update_vectors:
        raise InputError("`update_vectors` needs `preset=paper`; the default model learns features")
    rng = np.random.default_rng(settings.seed)
    base = base or data.pipeline("joint")
    augmented = augment(data, base, settings.seed, rng)
    untrained, tables, corpus = untrained_tagger(data, settings, base, augmented)
    tagger = untrained.tagger
    assert tagger
    params = {"net": initial_params(tagger.padded_net, np.uint32(rng.integers(2**32)))}

    batcher = Batcher(corpus.lengths, settings.batch_size, bool(tagger.types), coarse=data.is_small)
    batcher.settle(corpus)
    batches, peak = len(batcher), settings.learning_rate
    epochs = settings.epochs or math.ceil(36 * math.sqrt(max(len(data.examples), 50)) / batches)
    # A run that may stop early holds nothing out, since it might never learn those rows.
    holdout = _holdout(data)[: 0 if epochs == 1 or (data.valid and settings.patience) else None]
    mask = np.isin(data.forms, data.forms[holdout])
    second = math.ceil(epochs / 4) if len(holdout) else 0
    first = epochs - second
    cycles = [one_cycle(peak, first * batches), one_cycle(peak / 2, second * batches)]
    masked = corpus._replace(intents=np.where(mask[augmented.origins], -1, corpus.intents))
    dealt = (
        batcher.epoch(noisy_epoch(each, _WORD_DROPOUT, rng), rng)
        for each in [masked] * first + [corpus] * second
    )
    trainer = trainer_of(tagger, intent_weight=3.0)
    schedule, held = optax.join_schedules(cycles, [first * batches]), []

    def scoring_holdout(checkpoints: Iterable[Checkpoint]) -> Iterator[Checkpoint]:
        for checkpoint in checkpoints:
            if second and len(checkpoint.history) == first:
                seen = _with_centroids(checkpoint.pipeline, data, np.flatnonzero(~mask))
                held.append(HeldOut.of(seen, data, holdout))
            yield checkpoint

    checkpoints = train_tagger(
        untrained, trainer, params, tables, dealt, schedule, epochs * batches, settings.progress
    )
    # Slots still improve as the rate falls, so a later epoch wins within one standard error.
    pipeline = choose_epoch(
        scoring_holdout(checkpoints),
        data.valid,
        settings.patience,
        first_scored=0 if settings.patience else 0.9 * epochs,
        tolerance=lambda accuracy: math.sqrt(accuracy * (1 - accuracy) / len(data.valid)),
    )
    return calibrated(_with_centroids(pipeline, data, np.arange(len(mask))), data, *held)


def _holdout(data: TrainingData) -> np.ndarray:
    """20% of the rows, except those with a slot type so rare that it needs every epoch."""
    uses = Counter(entity.label for example in data.examples for entity in example.entities)
    rows = data.holdout_candidates[: min(len(data.holdout_candidates) // 5, _MAX_HOLDOUT)]
    return rows[[all(uses[e.label] > _RARE_SLOT for e in data.examples[r].entities) for r in rows]]


def _with_centroids(pipeline: Pipeline, data: TrainingData, rows: np.ndarray) -> Pipeline:
    tagger = pipeline.tagger
    assert tagger
    sentences = tagger.sentences(pipeline.messages([data.texts[row] for row in rows]))
    sizes = tagger.net.intents, tagger.net.buckets
    centroids = IntentCentroids.fit(sentences, data.intents[rows], *sizes)
    return replace(pipeline, tagger=replace(tagger, centroids=centroids))
