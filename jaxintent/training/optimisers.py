"""How gradients become updates."""

from dataclasses import dataclass
from typing import Any, Literal

import jax.numpy as jnp
import numpy as np
import optax

Params = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """The learning rate is no part of it: it comes with each step, as data."""

    method: Literal["adam", "adagrad", "sgd"] = "adam"
    clip_norm: float | None = None
    weight_decay: float = 0.0
    unit_rows: tuple[str, ...] = ()  # tables whose rows return to length 1 after each update

    def transformation(self) -> optax.GradientTransformation:
        clipping = [optax.clip_by_global_norm(self.clip_norm)] if self.clip_norm else []
        decay = [optax.add_decayed_weights(self.weight_decay)] if self.weight_decay else []
        scale = {
            "adam": optax.scale_by_adam(),
            "adagrad": optax.scale_by_rss(0, eps=1),  # Its sums start at 1, as GloVe's do.
            "sgd": optax.identity(),
        }[self.method]
        return optax.chain(*clipping, scale, *decay)

    def constrain(self, params: Params) -> Params:
        def unit(table: Any) -> Any:
            return table / jnp.maximum(jnp.linalg.norm(table, axis=-1, keepdims=True), 1e-12)

        return params | {name: unit(params[name]) for name in self.unit_rows}


def one_cycle(peak: float, steps: int) -> np.ndarray:
    """A rate for each step: up to the peak over the first tenth, then straight down to zero."""
    return np.interp(np.arange(1, steps + 1), [0, 0.1 * steps, steps + 1], [0, peak, 0])
