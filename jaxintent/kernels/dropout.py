"""Dropout from a counter and a seed."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, UInt32


def dropout(values: Array, rate: float, seed: UInt32[Array, ""]) -> Array:
    """Zeroes each value with probability `rate`, and scales the rest by 1 / (1 - rate).

    The mask is a hash of each value's position and `seed`. That fuses into one pass, where
    `jax.random` is a loop on a CPU, and it is the same on every back end.
    """
    if rate == 0:
        return values
    positions = jnp.arange(values.size, dtype=jnp.uint32).reshape(values.shape)
    bits = _scramble(positions + _scramble(jnp.asarray(seed, jnp.uint32)))
    return jnp.where(bits >= np.uint32(rate * 2**32), values * (1 / (1 - rate)), 0)


def _scramble(bits: Array) -> Array:
    """MurmurHash3's 32-bit finaliser."""
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return bits ^ (bits >> 16)
