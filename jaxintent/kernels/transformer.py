"""The transformer block of BERT and MPNet, which normalises after each residual sum."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

Hidden = Float[Array, "lanes steps width"]


class Block(NamedTuple):
    """Each part is a weight and a bias."""

    query_key_value: tuple[Array, Array]
    attention_output: tuple[Array, Array]
    first_norm: tuple[Array, Array]
    up_projection: tuple[Array, Array]
    down_projection: tuple[Array, Array]
    second_norm: tuple[Array, Array]


def layer_norm(values: Array, gain: Array, bias: Array, epsilon: float) -> Array:
    """(x - mean) / sqrt(variance + epsilon) * gain + bias, over the last axis."""
    centred = values - values.mean(axis=-1, keepdims=True)
    variance = jnp.mean(centred * centred, axis=-1, keepdims=True)
    return centred * jax.lax.rsqrt(variance + epsilon) * gain + bias


def transformer_block(
    block: Block,
    hidden: Hidden,
    segments: Int[Array, "lanes steps"],
    offsets: Float[Array, "heads steps steps"],
    epsilon: float,
) -> Hidden:
    """x = norm(x + attention(x)), then norm(x + down(gelu(up(x)))).

    A token attends only to its own sentence. `offsets` is added to the attention scores.
    """
    lanes, steps, width = hidden.shape
    flat = hidden.reshape(-1, width)
    parts = _dense(flat, *block.query_key_value).reshape(lanes, steps, 3, len(offsets), -1)
    queries, keys, values = parts.transpose(2, 0, 3, 1, 4)
    scores = queries @ keys.mT * keys.shape[-1] ** -0.5 + offsets
    together = segments[:, None, :, None] == segments[:, None, None, :]
    mixed = jax.nn.softmax(jnp.where(together, scores, -jnp.inf)) @ values
    attended = _dense(mixed.transpose(0, 2, 1, 3).reshape(-1, width), *block.attention_output)
    flat = layer_norm(flat + attended, *block.first_norm, epsilon)
    wide = _dense(flat, *block.up_projection)
    fed = _dense(wide * (0.5 + 0.5 * jax.lax.erf(wide * 0.5**0.5)), *block.down_projection)
    return layer_norm(flat + fed, *block.second_norm, epsilon).reshape(hidden.shape)


def _dense(values: Array, weight: Array, bias: Array) -> Array:
    return values @ weight + bias
