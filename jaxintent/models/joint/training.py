"""From examples to a trained tagger."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxintent import kernels
from jaxintent.embeddings.words.enrichment import Report
from jaxintent.embeddings.words.table import TableSource
from jaxintent.errors import InputError
from jaxintent.kernels.segments import edges, segment_sum
from jaxintent.models.joint import inputs
from jaxintent.models.joint.inference import Sentences
from jaxintent.models.joint.settings import LEARNED, LEARNED_SIZE, JointSettings
from jaxintent.models.joint.tagger import Tagger
from jaxintent.models.joint.vectors import closed_vocabulary, open_vocabulary
from jaxintent.models.training_data import TrainingData
from jaxintent.nets.joint import JointNet
from jaxintent.progress import progress_bar
from jaxintent.text.batches import Batch, Batcher, rounded_up
from jaxintent.text.corpus import Corpus, padded, swap_slot_values
from jaxintent.text.features import hashed_features
from jaxintent.text.lexicon import Lexicon
from jaxintent.text.made_examples import made_examples
from jaxintent.text.rules import Rules
from jaxintent.text.tags import allowed_moves, slot_names, tag_count
from jaxintent.text.tokens import Splitter
from jaxintent.training.compiling import jit_once
from jaxintent.training.loop import train
from jaxintent.training.optimisers import Params, Recipe, one_cycle

_SECOND_CYCLE = 0.25  # of the epochs


class Checkpoint(NamedTuple):
    epoch: int
    epochs: int
    loss: float
    tagger: Tagger
    enrichment: Report | None
    last_hidden: bool = False  # the next epoch learns the hidden rows too


@dataclass(frozen=True)
class JointLoss:
    """The mean over a batch's sentences of the intent's cross-entropy plus the slots'."""

    net: JointNet
    settings: JointSettings

    def __call__(self, params: Params, tables: dict[str, Any], batch: Batch) -> jax.Array:
        net = self.net.bind({"params": params["net"]})
        vectors = (tables | params)["vectors"][batch.vocabulary]
        drives = net.project(vectors, tables["features"][batch.vocabulary], batch.seed)
        drives = [drive[batch.words.ravel()].reshape(*batch.words.shape, -1) for drive in drives]
        intents, tags = net(drives, batch.segments, len(batch.intents), batch.seed)
        targets = jax.nn.one_hot(batch.intents, net.intents)
        targets = optax.smooth_labels(targets, self.settings.label_smoothing)
        losses = self.settings.intent_weight * optax.softmax_cross_entropy(intents, targets)
        if net.tags > 1:
            losses += self._slot_losses(net, tags, batch)
        counted = batch.intents >= 0
        return jnp.sum(losses, where=counted) / jnp.maximum(counted.sum(), 1)

    def _slot_losses(self, net: JointNet, logits: jax.Array, batch: Batch) -> jax.Array:
        segments, count = batch.segments, len(batch.intents)
        if net.crf:
            moves = net.transitions(allowed_moves(net.tags))
            return -kernels.crf_log_likelihood(logits, moves, batch.tags, segments, count)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.tags)
        if not self.settings.as_paper:
            return segment_sum(losses, segments, count)
        words = jnp.where(edges(segments), -1, segments)
        return kernels.mean_pool(losses[..., None], words, count)[:, 0]


def train_tagger(
    data: TrainingData,
    source: TableSource | None,
    settings: JointSettings,
    seed: int,
    lexicon: Lexicon | None = None,
    hidden: np.ndarray | None = None,
    progress: bool = False,
) -> Iterator[Checkpoint]:
    """Yields after each epoch. Rows that are `hidden` join only a second, shorter, cycle."""
    rng, paper = np.random.default_rng(seed), settings.as_paper
    splitter = Splitter.learn(data.examples, on_spaces=paper)
    rules = Rules.learn(data.definitions, data.examples, splitter)
    made = [] if paper else list(made_examples(data.examples, data.definitions, rng))
    examples = [*data.examples, *(example for _, example in made)]
    origins = np.array([*range(len(data.examples)), *(row for row, _ in made)])
    intents = data.intents[origins]
    types = slot_names(examples)
    words, corpus = inputs.tagged_corpus(examples, intents, splitter, types, markers=paper)
    if paper:
        words, corpus = inputs.without_rare_words(words, corpus)
        table, vectors, report = closed_vocabulary(source, words, lexicon, rng.spawn(1)[0])
    else:
        table, vectors, report = open_vocabulary(
            LEARNED if source is None else source, words, lexicon
        )

    # A small bot gets spare intents, types and words, so that it shares compiled programs.
    small = not paper and data.is_small
    sizes = int(intents.max()) + 1, len(types), 3 * len(rules.names) * (not paper)
    outputs, kinds, marks = map(rounded_up, sizes, (8, 4, 24), strict=True) if small else sizes
    net = joint_net(settings, table.width, len(words), outputs, kinds)
    features = hashed_features(words, net.buckets)
    if marks:
        net, texts = net.clone(marks=marks), [example.text for example in examples]
        matches = inputs.rule_matches(rules, texts, list(map(splitter.split, texts)))
        plain = Sentences(vectors, features, corpus.words, corpus.lengths)
        vectors, features, numbers, _ = inputs.marked(plain, matches, net.marks)
        corpus = corpus._replace(words=numbers)
    params = {"net": initial_params(net, np.uint32(rng.integers(2**32)))}
    spare_tags = np.arange(net.tags) >= tag_count(len(types))
    params["net"]["tag_bias"] = np.where(spare_tags, np.float32(-30), np.float32(0))
    rows = rounded_up(len(vectors), 1024 if small else 1)
    tables = {"vectors": padded(vectors, rows), "features": padded(features, rows)}
    updated = ("vectors",) if settings.update_vectors or (paper and source == LEARNED) else ()
    params |= {name: tables.pop(name) for name in updated}
    recipe = Recipe(
        clip_norm=settings.clip_norm, weight_decay=settings.weight_decay, unit_rows=updated
    )

    swaps = bool(types and settings.slot_swapping)
    batcher = Batcher(corpus.lengths, settings.batch_size, swaps, coarse=small)
    batcher.settle(corpus)
    epochs = settings.epochs_for(len(data.examples), len(batcher))
    first_cycle, first_corpus = epochs, corpus
    if hidden is not None and hidden.any() and epochs > 1:
        first_cycle = epochs - math.ceil(_SECOND_CYCLE * epochs)
        first_corpus = corpus._replace(intents=np.where(hidden[origins], -1, intents))
    steps, peak = epochs * len(batcher), settings.learning_rate
    rates = np.full(steps, peak) if paper else one_cycle(peak, first_cycle * len(batcher))
    if len(rates) < steps:
        rates = np.append(rates, one_cycle(peak / 2, steps - len(rates)))
    corpora = [first_corpus] * first_cycle + [corpus] * (epochs - first_cycle)
    dealt = (batcher.epoch(_varied(each, settings, rng), rng) for each in corpora)
    loss = JointLoss(net, replace(settings, epochs=None, patience=None))
    with progress_bar("Training", steps, progress) as update:
        for epoch in train(loss, recipe, params, tables, dealt, rates, lambda n: update(advance=n)):
            if not np.isfinite(epoch.loss):
                raise InputError(f"training diverged in epoch {epoch.number}; lower learning_rate")
            update(description=f"Epoch {epoch.number}/{epochs}, loss {epoch.loss:.3f}")
            if updated:
                table = table.with_rows(np.asarray(epoch.params["vectors"]))
            tagger = Tagger(net, epoch.params["net"], splitter, table, types, paper, rules)
            last_hidden = epoch.number == first_cycle < epochs
            yield Checkpoint(epoch.number, epochs, epoch.loss, tagger, report, last_hidden)


def joint_net(
    settings: JointSettings,
    width: int,
    words: int,
    intents: int,
    types: int,
    kind: type[JointNet] = JointNet,
) -> JointNet:
    return kind(
        vector_size=width,
        hidden_size=int(settings.hidden_size),
        intents=intents,
        tags=tag_count(types),
        buckets=int(np.clip(2 ** np.ceil(np.log2(2 * words)), 2048, 8192 if width else 16384)),
        feature_size=settings.feature_size if width else LEARNED_SIZE,
        normalise_vectors=not settings.as_paper,
        max_pooling=not settings.as_paper,
        crf=settings.crf and types > 0,
        intent_hints=settings.intent_hints and types > 0,
        dropout=float(settings.dropout),
        input_dropout=settings.input_dropout,
    )


@partial(jit_once, static_argnums=0)
def initial_params(net: JointNet, seed: jax.Array) -> Params:
    return net.init(jax.random.key(seed, impl="threefry2x32"), method="declare")["params"]


def _varied(corpus: Corpus, settings: JointSettings, rng: np.random.Generator) -> Corpus:
    """One epoch's version of the data: some slots trade values, and some words are unknown."""
    if settings.slot_swapping:
        corpus = swap_slot_values(corpus, settings.slot_swapping, rng)
    hidden = rng.random(len(corpus.words)) < settings.word_dropout
    return corpus._replace(words=np.where(hidden, 0, corpus.words))
