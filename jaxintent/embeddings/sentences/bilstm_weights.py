"""The weights of a BiLSTM-max."""

from typing import Any

import numpy as np

PAPER_UNITS = 2048
# {way}_vector [width, 4 units], {way}_bias [4 units] and {way}_recurrent [units, 4 units]
Weights = dict[str, Any]


def random_weights(width: int, units: int, seed: int) -> Weights:
    """Uniform within 1 / sqrt(units), as PyTorch starts an LSTM."""
    rng, bound = np.random.default_rng(seed), np.float32(units**-0.5)
    shapes = {"vector": (width, 4 * units), "bias": (4 * units,), "recurrent": (units, 4 * units)}
    return {
        f"{way}_{name}": (rng.random(shape, np.float32) - 0.5) * (2 * bound)
        for way in ("forward", "backward")
        for name, shape in shapes.items()
    }
