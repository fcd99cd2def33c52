"""One tile of a search for close vectors."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt32


def reaching_bits(
    rows: Float[Array, "32*groups width"], columns: Float[Array, "columns width"], threshold: float
) -> UInt32[Array, "groups columns"]:
    """Bit b of entry (g, c) says whether `rows[32 * g + b] . columns[c] >= threshold`."""
    products = jnp.matmul(rows, columns.T, precision="highest").reshape(-1, 32, len(columns))
    bits = jnp.zeros(products[:, 0].shape, jnp.uint32)
    for bit in range(32):
        bits |= jnp.where(products[:, bit] >= threshold, np.uint32(1 << bit), np.uint32(0))
    return bits
