"""BiLSTM-max (Conneau et al. 2017): a BiLSTM whose states are max-pooled over time."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxintent import kernels
from jaxintent.kernels.lstm import WAYS

PAPER_UNITS = 2048
# {way}_vector [width, 4 units], {way}_bias [4 units] and {way}_recurrent [units, 4 units]
Weights = dict[str, Any]


def bilstm_max(
    weights: Weights, vectors: jax.Array, words: jax.Array, segments: jax.Array, count: int
) -> jax.Array:
    """[count, 2 units]: a vector for each packed sentence. `words` points into `vectors`."""
    projections = [(vectors @ weights[f"{w}_vector"] + weights[f"{w}_bias"])[words] for w in WAYS]
    states = kernels.bilstm([weights[f"{way}_recurrent"] for way in WAYS], projections, segments)
    return jnp.hstack([kernels.max_pool(half, segments, count) for half in states])


def random_weights(width: int, units: int, seed: int) -> Weights:
    """Uniform within 1 / sqrt(units), as PyTorch initialises an LSTM."""
    rng, bound = np.random.default_rng(seed), np.float32(units**-0.5)
    shapes = {"vector": (width, 4 * units), "bias": (4 * units,), "recurrent": (units, 4 * units)}
    return {
        f"{way}_{name}": (rng.random(shape, np.float32) - 0.5) * (2 * bound)
        for way in WAYS
        for name, shape in shapes.items()
    }
