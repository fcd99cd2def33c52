"""Trains a BiLSTM tagger on the one loop. The recipes choose its inputs, loss and optimiser."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxintent import kernels
from jaxintent.errors import InputError, check_whole
from jaxintent.kernels.segments import edges
from jaxintent.nets.joint import JointNet, padding_biases, resized_params
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.pipeline.tagger_inputs import number_sentences
from jaxintent.progress import progress_bar
from jaxintent.runtime.compiling import jit_once
from jaxintent.text.corpus import Corpus
from jaxintent.text.examples import Example
from jaxintent.text.lexicon import Lexicon
from jaxintent.text.tags import OUTSIDE, allowed_transitions, tags_of
from jaxintent.text.tokens import Splitter, offsets
from jaxintent.text.vectors import WordVectors
from jaxintent.training.batches import Batch
from jaxintent.training.loop import train
from jaxintent.training.steps import Params, Trainer


@dataclass(frozen=True)
class TaggerSettings:
    """What a user can choose, checked as it is made. `JointClassifier` describes each."""

    batch_size: int
    learning_rate: float
    dropout: float
    hidden_size: int = 128
    epochs: int | None = None
    patience: int | None = None
    vectors: Any = None
    lexicon: Lexicon | None = None
    update_vectors: bool = False
    seed: int = 0
    progress: bool = False

    def __post_init__(self) -> None:
        sizes = "hidden_size", "batch_size", "epochs", "patience"
        check_whole(1, **{name: getattr(self, name) for name in sizes})
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate < math.inf):
            raise InputError(f"`learning_rate` must be above 0, not {self.learning_rate!r}")
        if not (isinstance(self.dropout, Real) and 0 <= self.dropout < 1):
            raise InputError(f"`dropout` must be at least 0 and under 1, not {self.dropout!r}")


@dataclass(frozen=True)
class JointLoss:
    """The mean over a batch's sentences of the intent's cross-entropy plus the slots' loss."""

    net: JointNet
    intent_weight: float = 1.0
    label_smoothing: float = 0.0

    def __call__(self, params: Params, tables: dict[str, Any], batch: Batch) -> jax.Array:
        padding = {name: params["net"][name] + bias for name, bias in tables["padding"].items()}
        net = self.net.bind({"params": params["net"] | padding})
        vectors = (tables | params)["vectors"][batch.vocabulary]
        projected = net.project(vectors, tables["features"][batch.vocabulary], batch.seed)
        projected = [way[batch.words.ravel()].reshape(*batch.words.shape, -1) for way in projected]
        intents, tags = net(projected, batch.segments, len(batch.intents), batch.seed)
        real = tables["padding"]["intent_bias"] == 0 if padding else jnp.ones(net.intents)
        targets = (1 - self.label_smoothing) * jax.nn.one_hot(batch.intents, net.intents)
        targets += self.label_smoothing * real / real.sum()
        losses = self.intent_weight * optax.softmax_cross_entropy(intents, targets)
        if net.tags > 1:
            losses += _slot_losses(net, tags, batch)
        counted = batch.intents >= 0
        return jnp.sum(losses, where=counted) / jnp.maximum(counted.sum(), 1)


def _slot_losses(net: JointNet, logits: jax.Array, batch: Batch) -> jax.Array:
    """The CRF's negative log-likelihood, or else the mean cross-entropy between the markers."""
    segments, count = batch.segments, len(batch.intents)
    if net.crf:
        transitions = net.masked_transitions(allowed_transitions(net.tags))
        return -kernels.crf_log_likelihood(logits, transitions, batch.tags, segments, count)
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.tags)
    words = jnp.where(edges(segments), -1, segments)
    return kernels.mean_pool(losses[..., None], words, count)[:, 0]


class Checkpoint(NamedTuple):
    """The uncalibrated model after an epoch, and each epoch's figures so far."""

    pipeline: Pipeline
    history: Sequence[dict[str, float]]


def train_tagger(
    untrained: Pipeline,
    trainer: Trainer,
    params: Params,
    tables: dict[str, Any],
    epochs: Iterable[Iterable[Batch]],
    schedule: optax.Schedule,
    steps: int,
    progress: bool = False,
) -> Iterator[Checkpoint]:
    """Yields after each epoch. Word `vectors` are trained if they are in `params`, not `tables`."""
    tagger = untrained.tagger
    assert tagger
    tables = tables | {"padding": padding_biases(tagger.net, tagger.padded_net)}
    with progress_bar("Training", steps, progress) as update:
        for epoch in train(trainer, params, tables, epochs, schedule, lambda n: update(advance=n)):
            number, loss, trained = (
                len(epoch.history),
                epoch.history[-1]["loss"],
                epoch.state.params,
            )
            if not np.isfinite(loss):
                raise InputError(f"training diverged in epoch {number}; lower `learning_rate`")
            update(description=f"Epoch {number}, loss {loss:.3f}")
            stages: Any = {"params": resized_params(trained["net"], tagger.padded_net, tagger.net)}
            if "vectors" in trained:
                whole = WordVectors(tagger.table.whole.words, np.asarray(trained["vectors"]))
                stages["table"] = replace(tagger.table, whole=whole)
            yield Checkpoint(replace(untrained, tagger=replace(tagger, **stages)), epoch.history)


def choose_epoch(
    checkpoints: Iterable[Checkpoint],
    valid: Sequence[Example],
    patience: int | None,
    first_scored: float = 0,
    tolerance: Callable[[float], float] = lambda accuracy: -1,
) -> Pipeline:
    """Early stopping on intent accuracy. With no validation rows, the last epoch is kept.

    An epoch replaces the one kept if it beats the best, or is within `tolerance` of it.
    """
    best, texts, intents = -1.0, [e.text for e in valid], [e.intent for e in valid]
    for pipeline, history in checkpoints:
        if not valid or len(history) < first_scored:
            kept = pipeline, len(history)
            continue
        guesses = pipeline.classes_.astype(str)[pipeline.predict_proba(texts).argmax(axis=1)]
        history[-1]["valid_accuracy"] = accuracy = float(np.mean(guesses == intents))
        if accuracy > best or best - accuracy <= tolerance(accuracy):
            kept = pipeline, len(history)
        if accuracy > best:
            best, best_epoch = accuracy, len(history)
        if patience and len(history) - best_epoch >= patience:
            break
    return replace(kept[0], summary=replace(kept[0].summary, epoch=kept[1], history=list(history)))


def tagged_corpus(
    examples: Sequence[Example],
    intents: np.ndarray,
    splitter: Splitter,
    types: Sequence[str],
    markers: bool,
) -> tuple[list[str], Corpus]:
    """The distinct words, and the examples as word numbers and BIO tags."""
    sentences = [splitter.split(example.text) for example in examples]
    type_numbers = {name: number for number, name in enumerate(types)}
    edge = [OUTSIDE] * markers

    def tags(example: Example, words: list[str]) -> list[int]:
        if not example.entities:
            return [OUTSIDE] * (len(words) + 2 * markers)
        return edge + tags_of(example, offsets(example.text, words), type_numbers) + edge

    words, numbers, lengths = number_sentences(sentences, markers)
    all_tags = chain.from_iterable(map(tags, examples, sentences, strict=True))
    return words, Corpus(numbers, np.fromiter(all_tags, np.int32), lengths, intents)


@partial(jit_once, static_argnums=0)
def initial_params(net: JointNet, seed: jax.Array) -> Params:
    return net.init(jax.random.key(seed, impl="threefry2x32"), method="declare")["params"]
