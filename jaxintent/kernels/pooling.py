"""One vector for each of `count` packed sentences. A sentence that is absent gives zeros."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxintent.kernels.segments import Segments, begins, broadcast, segment_sum

States = Float[Array, "steps lanes width"]
Pooled = Float[Array, "count width"]


@partial(jax.custom_jvp, nondiff_argnums=(2,))
def max_pool(states: States, segments: Segments, count: int) -> Pooled:
    """The maximum over time of each unit."""
    peaks = jax.ops.segment_max(states.reshape(-1, states.shape[-1]), segments.ravel(), count)
    return jnp.where(peaks == -jnp.inf, 0, peaks)


@max_pool.defjvp
def _max_pool_jvp(count: int, primals: tuple, tangents: tuple) -> tuple[Pooled, Pooled]:
    # The same derivative as JAX's for a scattered maximum (ties share it), in fewer passes.
    states, segments = primals
    peaks = max_pool(states, segments, count)
    at_peak = (states == broadcast(peaks, segments)).astype(states.dtype)
    ties = jnp.maximum(segment_sum(at_peak, segments, count), 1)
    return peaks, segment_sum(tangents[0] * at_peak, segments, count) / ties


def mean_pool(states: States, segments: Segments, count: int) -> Pooled:
    """The mean over time of each unit."""
    lengths = segment_sum(jnp.ones_like(states[..., :1]), segments, count)
    return segment_sum(states, segments, count) / jnp.maximum(lengths, 1)


def end_pool(states: States, segments: Segments, count: int, reverse: bool = False) -> Pooled:
    """The state that is read last: at a sentence's end or, with `reverse`, at its start."""
    places = jnp.arange(1, segments.size + 1).reshape(segments.shape)
    ends = segment_sum(places * begins(segments, not reverse), segments, count) - 1
    return broadcast(states.reshape(segments.size, -1), ends)
