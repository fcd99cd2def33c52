"""The LSTM, with gates in the order i, f, g, o.

The input's share of the gates, `drive = x @ W + b`, is the caller's: it depends on the word alone,
so it can be computed once for each distinct word.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxintent.kernels.segments import Segments, begins

Weights = Float[Array, "units 4*units"]
Drive = Float[Array, "steps lanes 4*units"]
States = Float[Array, "steps lanes units"]


def lstm_cell(
    weights: Weights,
    drive: Float[Array, "... 4*units"],
    hidden: Float[Array, "... units"],
    cell: Float[Array, "... units"],
) -> tuple[Array, Array, tuple[Array, ...]]:
    """One step: the new hidden state, the new cell and the opened gates.

    i, f, g, o = sigmoid, sigmoid, tanh, sigmoid of (drive + h @ weights)
    c' = f * c + i * g,  h' = o * tanh(c')
    """
    # sigmoid(x) = tanh(x / 2) / 2 + 1 / 2, so one vectorised pass opens all four gates.
    scale = np.repeat(np.array([0.5, 0.5, 1, 0.5], drive.dtype), len(weights))
    gates = jnp.tanh((drive + hidden @ weights) * scale) * scale + (1 - scale)
    i, f, g, o = jnp.split(gates, 4, axis=-1)
    cell = f * cell + i * g
    return o * jnp.tanh(cell), cell, (i, f, g, o)


def lstm(weights: Weights, drive: Drive, segments: Segments, reverse: bool = False) -> States:
    """The hidden state at each place. Every sentence starts from zeros, and padding gives zeros."""
    states = _scan(weights, drive, begins(segments, reverse)[..., None], reverse)
    return jnp.where(segments[..., None] >= 0, states, 0)


def bilstm(
    weights: tuple[Weights, Weights], drives: tuple[Drive, Drive], segments: Segments
) -> Float[Array, "steps lanes 2*units"]:
    """The forward and the backward states, side by side."""
    # Two loops rather than one: a CPU runs them on two cores at once.
    forward = lstm(weights[0], drives[0], segments)
    backward = lstm(weights[1], drives[1], segments, reverse=True)
    return jnp.concatenate([forward, backward], axis=-1)


def _scan_forward(weights: Weights, drive: Drive, resets: Array, reverse: bool) -> tuple:
    def step(state: tuple, inputs: tuple) -> tuple:
        drive, reset = inputs
        old_hidden, old_cell = (jnp.where(reset, 0, part) for part in state)
        hidden, cell, gates = lstm_cell(weights, drive, old_hidden, old_cell)
        # Each gate is stored apart: XLA does not vectorise a slice of a step's slice.
        return (hidden, cell), (hidden, old_hidden, (old_cell, jnp.tanh(cell), *gates))

    zeros = jnp.zeros((drive.shape[1], len(weights)), drive.dtype)
    _, (hidden, *saved) = lax.scan(step, (zeros, zeros), (drive, resets), reverse=reverse)
    return hidden, (weights, resets, *saved)


def _scan_backward(reverse: bool, saved: tuple, d_states: States) -> tuple:
    """Written out so that the weights' gradient is one large product, not one for each step."""
    weights, resets, old_hidden, activations = saved
    transposed = weights.T

    def step(carried: tuple, inputs: tuple) -> tuple:
        d_state, reset, (old_cell, squashed, i, f, g, o) = inputs
        d_hidden = carried[0] + d_state
        d_cell = carried[1] + d_hidden * o * (1 - squashed * squashed)
        d_i, d_f = d_cell * g * i * (1 - i), d_cell * old_cell * f * (1 - f)
        d_g, d_o = d_cell * i * (1 - g * g), d_hidden * squashed * o * (1 - o)
        d_drive = jnp.concatenate([d_i, d_f, d_g, d_o], axis=-1)
        return (jnp.where(reset, 0, d_drive @ transposed), jnp.where(reset, 0, d_cell * f)), d_drive

    zeros = jnp.zeros_like(d_states[0])
    _, d_drive = lax.scan(
        step, (zeros, zeros), (d_states, resets, activations), reverse=not reverse
    )
    d_weights = old_hidden.reshape(-1, len(weights)).T @ d_drive.reshape(-1, weights.shape[1])
    return d_weights, d_drive, None


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def _scan(weights: Weights, drive: Drive, resets: Array, reverse: bool) -> States:
    return _scan_forward(weights, drive, resets, reverse)[0]


_scan.defvjp(_scan_forward, _scan_backward)
