"""Trains the neural baselines, all with the settings of Goo et al. (2018)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import optax

from experiments.backends import Scorer
from experiments.baseline_nets import NETS
from jaxintent.encoders.word_table import WordTable
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.pipeline.tagger import Tagger
from jaxintent.text.corpus import numbered
from jaxintent.text.examples import Example
from jaxintent.text.features import hashed_features
from jaxintent.text.tags import slot_names, tag_count
from jaxintent.text.tokens import Splitter
from jaxintent.text.vectors import WordVectors
from jaxintent.training.batches import Batcher
from jaxintent.training.data import TrainingData
from jaxintent.training.steps import Trainer
from jaxintent.training.tagger import (
    JointLoss,
    choose_epoch,
    initial_params,
    tagged_corpus,
    train_tagger,
)

_WIDTH, _BATCH_SIZE, _EPOCHS, _PATIENCE = 64, 16, 20, 5
_ADAM = optax.chain(optax.clip_by_global_norm(5.0), optax.adam(0.001))


def as_zero(word: str) -> str:
    return "0" if word.isdigit() else word


class DigitsAsZero(WordTable):
    def lookup(self, words: Sequence[str]) -> np.ndarray:
        return super().lookup(list(map(as_zero, words)))


def fit_baseline(
    name: str, data: list[Example], valid: list[Example], seed: int, epochs: int | None
) -> Scorer:
    rows, rng, splitter = TrainingData.of(data), np.random.default_rng(seed), Splitter(True)
    types, epochs = slot_names(rows.examples), epochs or _EPOCHS
    typed, corpus = tagged_corpus(rows.examples, rows.intents, splitter, types, markers=True)
    words, numbers = numbered(list(map(as_zero, typed)))
    corpus = corpus._replace(words=numbers[corpus.words])

    sizes = int(rows.intents.max()) + 1, tag_count(len(types))
    net = NETS[name](_WIDTH, _WIDTH, *sizes, dropout=0.5, input_dropout=0.5)
    bound = (6 / (len(words) + _WIDTH)) ** 0.5  # Glorot's, TensorFlow's default
    vectors = rng.uniform(-bound, bound, (len(words), _WIDTH)).astype(np.float32)
    tagger = Tagger(net, {}, DigitsAsZero(WordVectors(words, vectors)), types, markers=True)
    batcher = Batcher(corpus.lengths, _BATCH_SIZE, lengths_vary=False)
    checkpoints = train_tagger(
        Pipeline(name, rows.classes.tolist(), splitter, tagger=tagger),
        Trainer(JointLoss(net), _ADAM),
        {"net": initial_params(net, np.uint32(seed)), "vectors": vectors},
        {"features": hashed_features(words, net.buckets)},
        (batcher.epoch(corpus, rng) for _ in range(epochs)),
        optax.constant_schedule(1.0),
        epochs * len(batcher),
    )
    kept = choose_epoch(checkpoints, valid, _PATIENCE)
    return Scorer(partial(kept.analyse, slots=True), rows.classes, kept.summary.epoch)
