"""InferSent's classifier of sentence pairs."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxintent.nets.initialisers import uniform


class PairClassifier(nn.Module):
    """Linear layers, with nothing between them, on (u, v, |u - v|, u * v)."""

    sizes: tuple[int, ...] = (512, 512, 3)

    @nn.compact
    def __call__(
        self, u: Float[Array, "pairs width"], v: Float[Array, "pairs width"]
    ) -> Float[Array, "pairs 3"]:
        values = jnp.concatenate([u, v, jnp.abs(u - v), u * v], axis=-1)
        for size in self.sizes:
            start = uniform(values.shape[-1] ** -0.5)
            values = nn.Dense(size, kernel_init=start, bias_init=start)(values)
        return values
