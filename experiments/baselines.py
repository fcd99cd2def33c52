"""Trains the neural baselines, all with the settings of Goo et al. (2018)."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from experiments.backends import Scorer
from experiments.baseline_nets import NETS
from jaxintent.embeddings.words.table import WordTable
from jaxintent.models.joint.estimator import choose_epoch
from jaxintent.models.joint.inputs import tagged_corpus
from jaxintent.models.joint.settings import resolve
from jaxintent.models.joint.tagger import Tagger
from jaxintent.models.joint.training import Checkpoint, JointLoss, initial_params, joint_net
from jaxintent.models.training_data import TrainingData
from jaxintent.text.batches import Batcher
from jaxintent.text.corpus import numbered
from jaxintent.text.examples import Example
from jaxintent.text.features import hashed_features
from jaxintent.text.tags import slot_names
from jaxintent.text.tokens import Splitter
from jaxintent.text.vectors import WordVectors
from jaxintent.training.loop import train
from jaxintent.training.optimisers import Recipe

_WIDTH = 64
_SETTINGS = resolve(
    "paper", hidden_size=64, batch_size=16, input_dropout=0.5, epochs=20, patience=5
)


def as_zero(word: str) -> str:
    return "0" if word.isdigit() else word


class DigitsAsZero(WordTable):
    def lookup(self, words: Sequence[str]) -> np.ndarray:
        return super().lookup(list(map(as_zero, words)))


def fit_baseline(
    name: str, data: list[Example], valid: list[Example], seed: int, epochs: int | None
) -> Scorer:
    rows = TrainingData.of(data)
    points = _checkpoints(name, rows.examples, rows.intents, seed, epochs or _SETTINGS.epochs or 0)
    kept, _ = choose_epoch(points, valid, rows.classes, _SETTINGS)
    return Scorer(partial(kept.tagger.analyse, slots=True), rows.classes, kept.epoch)


def _checkpoints(
    name: str, examples: list[Example], intents: np.ndarray, seed: int, epochs: int
) -> Iterator[Checkpoint]:
    rng, splitter = np.random.default_rng(seed), Splitter(on_spaces=True)
    types = slot_names(examples)
    typed, corpus = tagged_corpus(examples, intents, splitter, types, markers=True)
    words, rows = numbered(list(map(as_zero, typed)))
    corpus = corpus._replace(words=rows[corpus.words])

    net = joint_net(_SETTINGS, _WIDTH, len(words), int(intents.max()) + 1, len(types), NETS[name])
    bound = (6 / (len(words) + _WIDTH)) ** 0.5  # Glorot's, TensorFlow's default
    vectors = rng.uniform(-bound, bound, (len(words), _WIDTH)).astype(np.float32)
    params = {"net": initial_params(net, np.uint32(seed)), "vectors": vectors}
    tables = {"features": hashed_features(words, net.buckets)}
    batcher = Batcher(corpus.lengths, _SETTINGS.batch_size, lengths_vary=False)
    dealt = (batcher.epoch(corpus, rng) for _ in range(epochs))
    rates = np.full(epochs * len(batcher), _SETTINGS.learning_rate)
    loss = JointLoss(net, _SETTINGS)
    for epoch in train(loss, Recipe(clip_norm=5.0), params, tables, dealt, rates):
        table = DigitsAsZero(WordVectors(words, np.asarray(epoch.params["vectors"])))
        tagger = Tagger(net, epoch.params["net"], splitter, table, types, markers=True)
        yield Checkpoint(epoch.number, epochs, epoch.loss, tagger, None)
