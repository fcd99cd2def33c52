"""A BERT or MPNet encoder: from subword ids to token states and sentence vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxintent import kernels


@dataclass(frozen=True)
class TransformerConfig:
    layers: int
    heads: int
    epsilon: float
    pooling: str  # "mean", "cls" or "max"


class Subwords(NamedTuple):
    """Sentences packed end to end. Each array is [lanes, steps]."""

    ids: Any
    positions: Any  # within the sentence
    segments: Any  # the sentence's number, or -1 for padding
    pooled: Any  # `segments`, with -1 also at subwords that pooling leaves out


class Output(NamedTuple):
    states: list[Float[Array, "lanes steps width"]]  # of the embeddings, then of each layer
    sentences: Float[Array, "count width"]  # the last layer, pooled
    middle: Float[Array, "count width"]  # the mean of the layer two thirds of the way up


def transformer(
    params: dict[str, Any],
    config: TransformerConfig,
    subwords: Subwords,
    count: int,
    jit: Callable[..., Any] = jax.jit,
) -> Output:
    """Encodes up to `count` sentences. `jit` compiles one block, which serves every layer."""
    norm, block, pool = _compiled(jit)
    summed = params["subwords"][subwords.ids] + params["positions"][subwords.positions]
    states = [norm(summed, *params["norm"], config.epsilon)]
    bias = np.zeros((config.heads, 1, 1), np.float32)
    if "distances" in params:
        bias = params["distances"].T[:, _distance_buckets(subwords.ids.shape[1])]
    for weights in params["blocks"]:
        weights = kernels.Block(**weights)
        states.append(block(weights, states[-1], subwords.segments, bias, config.epsilon))
    middle = states[2 * config.layers // 3]
    return Output(states, *pool(states[-1], middle, subwords, count, config.pooling))


def _pool(
    last: Array, middle: Array, subwords: Subwords, count: int, pooling: str
) -> tuple[Array, Array]:
    first = jnp.where(subwords.positions == 0, subwords.segments, -1)
    pool = kernels.max_pool if pooling == "max" else kernels.mean_pool
    sentences = pool(last, first if pooling == "cls" else subwords.pooled, count)
    return sentences, kernels.mean_pool(middle, subwords.pooled, count)


@cache
def _compiled(jit: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    norm = jit(kernels.layer_norm, static_argnums=3)
    return norm, jit(kernels.transformer_block, static_argnums=4), jit(_pool, static_argnums=(3, 4))


@cache
def _distance_buckets(steps: int) -> np.ndarray:
    """MPNet's relative positions: 16 buckets a direction, exact under 8, then wider up to 128."""
    distances = np.arange(steps) - np.arange(steps)[:, None]
    edges = [*range(1, 8), *np.ceil(8 * 2 ** (np.arange(8) / 2))]
    return np.searchsorted(edges, abs(distances), side="right") + 16 * (distances > 0)
