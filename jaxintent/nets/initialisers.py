"""Parameter initialisers."""

from typing import Any

import jax


def uniform(bound: float) -> Any:
    return lambda key, shape, dtype=float: jax.random.uniform(key, shape, dtype, -bound, bound)
