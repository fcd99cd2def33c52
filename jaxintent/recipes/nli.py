"""Trains a BiLSTM-max on natural language inference, by InferSent's recipe."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.traverse_util import flatten_dict, unflatten_dict

from jaxintent.encoders.bilstm_max import BiLSTMMax
from jaxintent.encoders.bilstm_words import BiLSTMWords, Numbered
from jaxintent.errors import InputError
from jaxintent.io import model_folder
from jaxintent.io.model_folder import ENCODER, SavedModel
from jaxintent.io.nli import SentencePair
from jaxintent.nets.bilstm_max import PAPER_UNITS, bilstm_max, random_weights
from jaxintent.nets.nli import PairClassifier
from jaxintent.progress import progress_bar
from jaxintent.runtime.devices import agreed, shard
from jaxintent.text.corpus import Corpus, numbered
from jaxintent.training.batches import Batch, Batcher
from jaxintent.training.loop import train
from jaxintent.training.steps import Params, Trainer

EPOCHS = 20
_SGD = optax.chain(optax.clip_by_global_norm(5.0), optax.sgd(1.0))
_DECAY, _SHRINK, _LEAST_RATE = 0.99, 5, 1e-5
_STEPS_PER_CHECKPOINT = 512
_SCORED_AT_ONCE = 8192


@dataclass(frozen=True)
class NliSettings:
    hidden_size: int = PAPER_UNITS
    batch_size: int = 64
    learning_rate: float = 0.1
    seed: int = 0


@dataclass
class Position:
    """How far a training has come."""

    rate: float
    chunks: int = 0  # done in the current epoch
    history: list[dict[str, float]] = field(default_factory=list)

    def end_epoch(self, accuracy: float) -> bool:
        """Sets the next rate, and says whether this epoch is the best so far."""
        best = all(accuracy > epoch["valid_accuracy"] for epoch in self.history)
        self.history.append({"rate": self.rate, "valid_accuracy": accuracy})
        self.rate, self.chunks = self.rate * _DECAY / (1 if best else _SHRINK), 0
        return best


def train_encoder(
    pairs: Sequence[SentencePair],
    valid: Sequence[SentencePair],
    words: BiLSTMWords,
    out: Path,
    settings: NliSettings,
    epochs: int = EPOCHS,
    progress: bool = False,
) -> Iterator[dict[str, float]]:
    """Trains into the folder `out`, or resumes from it. Yields every epoch's figures."""
    sentences = words.number(texts_of(pairs))
    if not sentences.coverage.known:
        raise InputError("none of the training words has a vector")
    corpus = _corpus(sentences, pairs)
    job = {"settings": asdict(settings), "data": _digest(corpus, sentences.vectors, valid)}
    kept, position = _resume(out, job) or _begin(words.table.width, settings)
    yield from list(position.history)

    def save() -> None:
        if jax.process_index():
            return
        arrays = flatten_dict(jax.device_get(kept), sep="/")
        description = job | {"position": asdict(position)}
        model_folder.write_model(out, SavedModel(ENCODER, description, arrays, {}))

    # The longest pairs get batches of their own, which leaves the rest many short lanes.
    longest = int(np.percentile(corpus.lengths, 98))
    batcher = Batcher(corpus.lengths, settings.batch_size, lengths_vary=False, cut=longest)
    trainer, vectors = Trainer(pair_loss, _SGD), shard(sentences.vectors, all_hosts=True)
    while (epoch := len(position.history) + 1) <= epochs and position.rate >= _LEAST_RATE:
        chunks = list(_chunks(batcher.epoch(corpus, np.random.default_rng([settings.seed, epoch]))))
        with progress_bar(f"Epoch {epoch}", len(batcher), progress) as update:

            def advance(steps: int) -> None:
                update(advance=steps)

            advance(sum(len(chunk.seed) for chunk in chunks[: position.chunks]))
            for chunk in chunks[position.chunks :]:
                rate, params = optax.constant_schedule(position.rate), kept["latest"]
                [done] = train(trainer, params, vectors, [[chunk]], rate, advance, _split_lanes)
                if not np.isfinite(done.history[-1]["loss"]):
                    raise InputError(f"training diverged in epoch {epoch}; lower the learning rate")
                kept["latest"] = jax.device_get(done.state.params)
                position.chunks += 1
                save()
        if position.end_epoch(agreed(accuracy(kept["latest"], words, valid))):
            kept["best"] = kept["latest"]
        save()
        yield position.history[-1]


def pair_loss(params: Params, vectors: jax.Array, batch: Batch) -> jax.Array:
    """The mean cross-entropy. A pair is packed as one sequence, whose tags tell its two sides."""
    segments = jnp.where(batch.segments < 0, -1, 2 * batch.segments + batch.tags)
    read, count = vectors[batch.vocabulary], 2 * len(batch.intents)
    pooled = bilstm_max(params["encoder"], read, batch.words, segments, count)
    logits = PairClassifier().apply({"params": params["head"]}, pooled[::2], pooled[1::2])
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.intents)
    return jnp.mean(losses, where=batch.intents >= 0)


def accuracy(params: Params, words: BiLSTMWords, pairs: Sequence[SentencePair]) -> float:
    encoder, right = BiLSTMMax(params["encoder"], words), 0
    for first in range(0, len(pairs), _SCORED_AT_ONCE):
        some = pairs[first : first + _SCORED_AT_ONCE]
        texts, rows = numbered(texts_of(some))
        encoded = encoder.encode(texts, lambda done: None)[rows]
        logits = PairClassifier().apply({"params": params["head"]}, encoded[::2], encoded[1::2])
        right += np.sum(np.argmax(np.asarray(logits), axis=1) == [pair.label for pair in some])
    return float(right / len(pairs))


def best_params(folder: Path) -> Params:
    """The encoder and the classifier of a training's best epoch."""
    saved = model_folder.read_model(folder)
    if saved.kind != ENCODER:
        raise InputError(f"this is a model of the kind {saved.kind!r}, not an encoder", folder)
    if not saved.description["position"]["history"]:
        raise InputError("this training has not finished an epoch yet", folder)
    return unflatten_dict(saved.arrays, sep="/")["best"]


def texts_of(pairs: Sequence[SentencePair]) -> list[str]:
    return [text for pair in pairs for text in pair[:2]]


def _corpus(sentences: Numbered, pairs: Sequence[SentencePair]) -> Corpus:
    sides = np.repeat(np.arange(len(sentences.lengths)) % 2, sentences.lengths)
    lengths, labels = sentences.lengths.reshape(-1, 2).sum(axis=1), [p.label for p in pairs]
    return Corpus(sentences.numbers, sides, lengths, np.array(labels))


def _chunks(stacks: Iterator[Batch]) -> Iterator[Batch]:
    for stack in stacks:
        for first in range(0, len(stack.seed), _STEPS_PER_CHECKPOINT):
            yield Batch(*(array[first : first + _STEPS_PER_CHECKPOINT] for array in stack))


def _split_lanes(stack: Batch) -> Batch:
    """Each device gets as many lanes of every batch; empty ones make up the number."""
    extra = [(0, 0), (0, 0), (0, -stack.words.shape[2] % jax.device_count())]
    lanes = np.pad(stack.words, extra), np.pad(stack.segments, extra, constant_values=-1)
    words, segments, tags = shard((*lanes, np.pad(stack.tags, extra)), axis=2, all_hosts=True)
    vocabulary, intents, seed = shard((stack.vocabulary, stack.intents, stack.seed), None, True)
    return Batch(vocabulary, words, segments, tags, intents, seed)


def _digest(corpus: Corpus, vectors: np.ndarray, valid: Sequence[SentencePair]) -> str:
    digest = hashlib.sha256(json.dumps(valid).encode())
    for array in (*corpus, vectors):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _begin(width: int, settings: NliSettings) -> tuple[Params, Position]:
    sample = np.zeros((1, 2 * settings.hidden_size), np.float32)
    head = PairClassifier().init(jax.random.key(settings.seed), sample, sample)["params"]
    encoder = random_weights(width, settings.hidden_size, settings.seed)
    return {"latest": {"encoder": encoder, "head": head}}, Position(settings.learning_rate)


def _resume(out: Path, job: dict[str, Any]) -> tuple[Params, Position] | None:
    if not model_folder.check_destination(out, ENCODER):
        return None
    saved = model_folder.read_model(out)
    if differing := [name for name in job if saved.description[name] != job[name]]:
        cause = f"this holds a training with other {' and '.join(differing)}; choose another --out"
        raise InputError(cause, out)
    return unflatten_dict(saved.arrays, sep="/"), Position(*saved.description["position"].values())
