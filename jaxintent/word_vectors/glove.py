"""GloVe (Pennington et al. 2014), trained on one's own text."""

from collections.abc import Iterable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy import sparse

from jaxintent.errors import InputError
from jaxintent.progress import progress_bar
from jaxintent.text.corpus import number_words
from jaxintent.text.tokens import Splitter, fold
from jaxintent.text.vectors import WordVectors
from jaxintent.training.loop import train
from jaxintent.training.steps import Params, Trainer

_RATE, _POWER, _FULL_WEIGHT_COUNT = 0.05, 0.75, 10.0
_ADAGRAD = optax.adagrad(_RATE, initial_accumulator_value=1, eps=0)


def train_glove(
    texts: Iterable[str],
    *,
    size: int = 200,
    window: int = 10,
    min_count: int = 2,
    epochs: int = 50,
    on_spaces: bool = False,
    seed: int = 0,
    progress: bool = False,
) -> WordVectors:
    """Vectors of the lower-cased words seen `min_count` times or more, most frequent first.

    `on_spaces` splits words as the paper's preset does.
    """
    split = Splitter(on_spaces).split
    words, counts = cooccurrences([list(map(fold, split(t))) for t in texts], window, min_count)
    if not counts.nnz:
        raise InputError(f"no two words seen {min_count} times or more share a line")
    rng = np.random.default_rng(seed)
    shapes = {"vectors": (2, len(words), size), "biases": (2, len(words))}
    params = {k: (rng.random(shape, np.float32) - 0.5) / size for k, shape in shapes.items()}
    # Each step touches the whole table, so batches grow with it.
    batch_size = min(max(1024, len(words)), counts.nnz)
    steps = epochs * -(-counts.nnz // batch_size)
    batches = (_epoch(counts, batch_size, rng) for _ in range(epochs))
    with progress_bar("Training GloVe", steps, progress) as update:
        trainer = Trainer(glove_loss, _ADAGRAD)
        for epoch in train(trainer, params, {}, batches, on_steps=lambda n: update(advance=n)):
            params = epoch.state.params
    return WordVectors(words, np.asarray(params["vectors"]).sum(axis=0))


def cooccurrences(
    sentences: list[list[str]], window: int, min_count: int
) -> tuple[list[str], sparse.coo_array]:
    """The frequent words, and how often two share a sentence: 1 / d for each time at distance d."""
    words, numbers, lengths = number_words(sentences)
    seen = np.bincount(numbers, minlength=len(words))
    order = np.argsort(-seen, kind="stable")
    kept = seen[numbers] >= min_count
    numbers = np.argsort(order)[numbers[kept]]
    owners = np.repeat(range(len(lengths)), lengths)[kept]
    size = int(np.sum(seen >= min_count))
    counts = sparse.csr_array((size, size), dtype=np.float32)
    for distance in range(1, window + 1):
        same = np.flatnonzero(owners[distance:] == owners[:-distance])
        weights = np.full(len(same), 1 / distance, np.float32)
        pairs = numbers[same], numbers[same + distance]
        counts += sparse.coo_array((weights, pairs), (size, size))
    return [words[row] for row in order[:size]], (counts + counts.T).tocoo()


def glove_loss(params: Params, constants: Any, batch: tuple) -> jax.Array:
    """sum f(X_ij) (w_i . c_j + b_i + d_j - log X_ij)^2 / 2, with f(x) = min(x / x_max, 1)^0.75."""
    rows, columns, counts = batch
    vectors, biases = params["vectors"], params["biases"]
    guesses = jnp.sum(vectors[0, rows] * vectors[1, columns], axis=-1)
    errors = guesses + biases[0, rows] + biases[1, columns] - jnp.log(jnp.maximum(counts, 1e-9))
    return jnp.sum(jnp.minimum(counts / _FULL_WEIGHT_COUNT, 1) ** _POWER * errors**2) / 2


def _epoch(counts: sparse.coo_array, size: int, rng: np.random.Generator) -> Iterator[tuple]:
    order = rng.permutation(counts.nnz)
    columns = counts.row.astype(np.int32), counts.col.astype(np.int32), counts.data
    yield tuple(np.pad(c[order], (0, -len(order) % size)).reshape(-1, size) for c in columns)
