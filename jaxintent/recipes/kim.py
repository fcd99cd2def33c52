"""The joint model of Kim et al. (2016, section 3). BUILD_NOTES.md has our reading of it."""

from collections.abc import Iterator
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import optax

from jaxintent.io.checkpoints.hub import revisions_of
from jaxintent.nets.joint import JointNet
from jaxintent.pipeline.pipeline import Pipeline, Summary
from jaxintent.pipeline.tagger import Tagger
from jaxintent.text.corpus import Corpus
from jaxintent.text.features import hashed_features
from jaxintent.text.tags import slot_names, tag_count
from jaxintent.training.batches import Batcher
from jaxintent.training.calibration import calibrated
from jaxintent.training.data import TrainingData
from jaxintent.training.steps import Params, Trainer
from jaxintent.training.tagger import (
    Checkpoint,
    JointLoss,
    TaggerSettings,
    choose_epoch,
    initial_params,
    tagged_corpus,
    train_tagger,
)
from jaxintent.word_vectors.vocabularies import LEARNED, closed_vocabulary

DEFAULTS = TaggerSettings(batch_size=32, learning_rate=0.001, dropout=0.5, epochs=100)
_ADAM = optax.adam(1.0)


def train_kim(data: TrainingData, settings: TaggerSettings) -> Pipeline:
    """Keeps the first epoch with the best validation accuracy, and fits no threshold."""
    pipeline = choose_epoch(checkpoints(data, settings), data.valid, settings.patience)
    return calibrated(pipeline, data, refuses=False)


def checkpoints(data: TrainingData, settings: TaggerSettings) -> Iterator[Checkpoint]:
    rng, types = np.random.default_rng(settings.seed), slot_names(data.examples)
    pipeline, source = data.pipeline("joint", on_spaces=True), settings.vectors
    words, corpus = _without_singletons(
        *tagged_corpus(data.examples, data.intents, pipeline.splitter, types, markers=True)
    )
    table, vectors, enrichment = closed_vocabulary(source, words, settings.lexicon, rng.spawn(1)[0])
    sizes = int(settings.hidden_size), int(data.intents.max()) + 1, tag_count(len(types))
    net = JointNet(table.width, *sizes, float(settings.dropout))
    summary = Summary(revisions=revisions_of(source), enrichment=enrichment)
    pipeline = replace(pipeline, tagger=Tagger(net, {}, table, types, True), summary=summary)

    params = {"net": initial_params(net, np.uint32(rng.integers(2**32)))}
    tables = {"features": hashed_features(words, net.buckets)}
    updates = settings.update_vectors or source == LEARNED
    (params if updates else tables)["vectors"] = vectors
    trainer = Trainer(JointLoss(net), _ADAM, unit_length_vectors if updates else None)
    batcher, epochs = Batcher(corpus.lengths, settings.batch_size, False), settings.epochs or 0
    batcher.settle(corpus)
    batches, steps = (batcher.epoch(corpus, rng) for _ in range(epochs)), epochs * len(batcher)
    rate = optax.constant_schedule(settings.learning_rate)
    return train_tagger(pipeline, trainer, params, tables, batches, rate, steps, settings.progress)


def unit_length_vectors(params: Params) -> Params:
    lengths = jnp.linalg.norm(params["vectors"], axis=-1, keepdims=True)
    return params | {"vectors": params["vectors"] / jnp.maximum(lengths, 1e-12)}


def _without_singletons(words: list[str], corpus: Corpus) -> tuple[list[str], Corpus]:
    """Words that occur once become the unknown word, which is number 0."""
    kept = np.bincount(corpus.words, minlength=len(words)) > 1
    kept[0] = True
    numbers = np.where(kept, np.cumsum(kept) - 1, 0)[corpus.words]
    return [words[row] for row in np.flatnonzero(kept)], corpus._replace(words=numbers)
