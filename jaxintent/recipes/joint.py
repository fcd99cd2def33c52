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
from jaxintent.io.checkpoints.hub import remedy_offline, revisions_of
from jaxintent.nets.joint import JointNet
from jaxintent.pipeline.centroids import IntentCentroids
from jaxintent.pipeline.pipeline import Pipeline, Summary
from jaxintent.pipeline.tagger import Tagger
from jaxintent.pipeline.tagger_inputs import Sentences, with_gazetteer_features
from jaxintent.recipes.language import default_checkpoint
from jaxintent.text.buckets import rounded_up
from jaxintent.text.corpus import Corpus, padded
from jaxintent.text.examples import Example
from jaxintent.text.features import hashed_features
from jaxintent.text.tags import slot_names, tag_count
from jaxintent.training.augmentation import augmented_examples, swap_slot_values
from jaxintent.training.batches import Batcher
from jaxintent.training.calibration import HeldOut, calibrated
from jaxintent.training.data import TrainingData
from jaxintent.training.loop import one_cycle
from jaxintent.training.steps import Trainer
from jaxintent.training.tagger import (
    Checkpoint,
    JointLoss,
    TaggerSettings,
    choose_epoch,
    initial_params,
    tagged_corpus,
    train_tagger,
)
from jaxintent.word_vectors.vocabularies import LEARNED_SIZE, open_vocabulary

DEFAULTS = TaggerSettings(batch_size=64, learning_rate=0.006, dropout=0.3)
_OPTIMISER = optax.chain(optax.clip_by_global_norm(5.0), optax.adamw(1.0, weight_decay=0.5))
_SLOT_SWAPPING, _WORD_DROPOUT = 0.3, 0.05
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
    augmented = list(augmented_examples(data.examples, data.definitions, rng))
    origins = np.array([*range(len(data.examples)), *(row for row, _ in augmented)])
    examples = [*data.examples, *(example for _, example in augmented)]
    untrained, tables, corpus = _prepare(
        data, settings, base or data.pipeline("joint"), examples, data.intents[origins]
    )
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
    masked = corpus._replace(intents=np.where(mask[origins], -1, corpus.intents))
    dealt = (batcher.epoch(_noisy(each, rng), rng) for each in [masked] * first + [corpus] * second)
    trainer = Trainer(JointLoss(tagger.padded_net, 3.0, label_smoothing=0.05), _OPTIMISER)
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


def _prepare(
    data: TrainingData,
    settings: TaggerSettings,
    pipeline: Pipeline,
    examples: list[Example],
    intents: np.ndarray,
) -> tuple[Pipeline, dict[str, np.ndarray], Corpus]:
    """The untrained pipeline, the inputs for each distinct word, and the numbered examples."""
    types, checkpoint = slot_names(examples), None
    if (source := settings.vectors) is None:
        with remedy_offline():
            source = checkpoint = default_checkpoint(data)
    words, corpus = tagged_corpus(examples, intents, pipeline.splitter, types, markers=False)
    table, vectors, enrichment = open_vocabulary(source, words, settings.lexicon)
    buckets = np.clip(2 ** np.ceil(np.log2(2 * len(words))), 2048, 8192 if table.width else 16384)
    net = JointNet(
        vector_size=table.width,
        hidden_size=int(settings.hidden_size),
        intents=int(intents.max()) + 1,
        tags=tag_count(len(types)),
        dropout=float(settings.dropout),
        buckets=int(buckets),
        feature_size=64 if table.width else LEARNED_SIZE,
        gazetteer_size=3 * len(pipeline.rules.names),
        normalise_vectors=True,
        max_pooling=True,
        crf=bool(types),
        intent_hints=bool(types),
        input_dropout=0.3,
    )
    tagger = Tagger(net, {}, table, types, markers=False, rounds_sizes=data.is_small)
    vectors, features, numbers, _ = with_gazetteer_features(
        Sentences(vectors, hashed_features(words, net.buckets), corpus.words, corpus.lengths),
        pipeline.messages([example.text for example in examples]),
        tagger.padded_net.gazetteer_size,
    )
    rows = rounded_up(len(vectors), 1024 if data.is_small else 1)
    tables = {"vectors": padded(vectors, rows), "features": padded(features, rows)}
    summary = Summary(checkpoint, revisions_of(source), enrichment=enrichment)
    return replace(pipeline, tagger=tagger, summary=summary), tables, corpus._replace(words=numbers)


def _holdout(data: TrainingData) -> np.ndarray:
    """20% of the rows, except those with a slot type so rare that it needs every epoch."""
    uses = Counter(entity.label for example in data.examples for entity in example.entities)
    rows = data.holdout_candidates[: min(len(data.holdout_candidates) // 5, _MAX_HOLDOUT)]
    return rows[[all(uses[e.label] > _RARE_SLOT for e in data.examples[r].entities) for r in rows]]


def _noisy(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """One epoch's version of the data, with slot values swapped and word dropout."""
    corpus = swap_slot_values(corpus, _SLOT_SWAPPING, rng)
    dropped = rng.random(len(corpus.words)) < _WORD_DROPOUT
    return corpus._replace(words=np.where(dropped, 0, corpus.words))


def _with_centroids(pipeline: Pipeline, data: TrainingData, rows: np.ndarray) -> Pipeline:
    tagger = pipeline.tagger
    assert tagger
    sentences = tagger.sentences(pipeline.messages([data.texts[row] for row in rows]))
    sizes = tagger.net.intents, tagger.net.buckets
    centroids = IntentCentroids.fit(sentences, data.intents[rows], *sizes)
    return replace(pipeline, tagger=replace(tagger, centroids=centroids))
