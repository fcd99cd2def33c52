"""Where packed sentences begin and end."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

Segments = Int[Array, "steps lanes"]


def padded_segments(lengths: Int[Array, " lanes"], steps: int) -> Segments:
    """The segments of a batch that has one sentence in each lane."""
    return jnp.where(jnp.arange(steps)[:, None] < lengths, jnp.arange(len(lengths)), -1)


def previous(values: Array, reverse: bool = False) -> Array:
    """What each place's predecessor holds, in reading order; zero at a lane's first step."""
    shift = [(-1, 1, 0) if reverse else (1, -1, 0)] + [(0, 0, 0)] * (values.ndim - 1)
    return jax.lax.pad(values, jnp.zeros_like(values, shape=()), shift)


def begins(segments: Segments, reverse: bool = False) -> Bool[Array, "steps lanes"]:
    """True at each sentence's first place in reading order, and at padding."""
    edge = jnp.arange(len(segments))[:, None] == (len(segments) - 1 if reverse else 0)
    return edge | (segments != previous(segments, reverse)) | (segments < 0)


def edges(segments: Segments) -> Bool[Array, "steps lanes"]:
    """True at each sentence's first and last place, and at padding."""
    return begins(segments) | begins(segments, reverse=True)


def segment_sum(
    values: Float[Array, "steps lanes ..."], segments: Segments, count: int
) -> Float[Array, "count ..."]:
    """The sum over each sentence. Padding is left out."""
    return jax.ops.segment_sum(values.reshape(-1, *values.shape[2:]), segments.ravel(), count)


def broadcast(values: Float[Array, "count ..."], segments: Segments) -> Array:
    """Each sentence's value at each of its places, and zero at padding."""
    at_places = jnp.asarray(values).at[segments]
    return at_places.get(mode="fill", fill_value=0, wrap_negative_indices=False)
