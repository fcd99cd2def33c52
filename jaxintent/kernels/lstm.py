"""The LSTM, with gates in the order i, f, g, o.

The caller computes the input projection, `x @ W + b`. It depends on the word alone, so it can be
computed once for each distinct word.
"""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from jaxintent.kernels.segments import Segments, begins, previous

WAYS = "forward", "backward"
GATE_SCALES = np.array([0.5, 0.5, 1, 0.5])
Weights = Float[Array, "units 4*units"]
Projection = Float[Array, "steps lanes 4*units"]
States = Float[Array, "steps lanes units"]


def lstm_cell(
    weights: Weights,
    projection: Float[Array, "... 4*units"],
    hidden: Float[Array, "... units"],
    cell: Float[Array, "... units"],
) -> tuple[Array, Array, Array]:
    """One step: the new hidden state, the new cell and the gates' activations."""
    gates = activate_gate(projection + hidden @ weights, np.repeat(GATE_SCALES, len(weights)))
    return *next_state(jnp.split(gates, 4, axis=-1), cell), gates


def activate_gate(sums: Array, scale: np.ndarray | np.floating) -> Array:
    """tanh at scale 1, and the sigmoid at scale 1/2, so one pass activates all four gates."""
    scale = scale.astype(sums.dtype)
    return jnp.tanh(sums * scale) * scale + (1 - scale)


def next_state(gates: Sequence[Array], cell: Array) -> tuple[Array, Array]:
    """c' = f * c + i * g,  h' = o * tanh(c')"""
    i, f, g, o = gates
    cell = f * cell + i * g
    return o * jnp.tanh(cell), cell


def lstm(
    weights: Weights, projection: Projection, segments: Segments, reverse: bool = False
) -> States:
    """The hidden state at each place. Every sentence starts from zeros, and padding gives zeros."""
    states = _scan(weights, projection, begins(segments, reverse)[..., None], reverse)
    return jnp.where(segments[..., None] >= 0, states, 0)


def bilstm(
    weights: Sequence[Weights], projections: Sequence[Projection], segments: Segments
) -> tuple[States, States]:
    """The forward and the backward states. A CPU runs the two loops on two cores at once."""
    forward = lstm(weights[0], projections[0], segments)
    return forward, lstm(weights[1], projections[1], segments, reverse=True)


def _at(array: Array, step: Array | int) -> Array:
    return lax.dynamic_index_in_dim(array, step, keepdims=False, allow_negative_indices=False)


def _put(array: Array, step: Array | int, value: Array) -> Array:
    return lax.dynamic_update_index_in_dim(array, value, step, 0, allow_negative_indices=False)


def _scan_forward(
    weights: Weights, projection: Projection, resets: Array, reverse: bool, record: bool = True
) -> tuple:
    """With `record`, the gates overwrite the projection, so one buffer stays in cache."""
    steps, lanes, _ = projection.shape

    def forward_step(count: Array, carried: tuple) -> tuple:
        state, buffer, hiddens, cells = carried
        step = steps - 1 - count if reverse else count
        old = (jnp.where(_at(resets, step), 0, part) for part in state)
        hidden, cell, gates = lstm_cell(weights, _at(buffer, step), *old)
        if record:
            buffer, cells = _put(buffer, step, gates), _put(cells, step, cell)
        return (hidden, cell), buffer, _put(hiddens, step, hidden), cells

    zeros = jnp.zeros((steps, lanes, len(weights)), projection.dtype)
    start = (zeros[0], zeros[0]), projection, zeros, zeros
    _, gates, hiddens, cells = lax.fori_loop(0, steps, forward_step, start)
    return hiddens, (weights, resets, hiddens, cells, gates)


def _scan_backward(reverse: bool, saved: tuple, d_states: States) -> tuple:
    """Written out so that the weights' gradient is one large product, not one for each step."""
    weights, resets, hiddens, cells, all_gates = saved
    transposed = weights.T
    last, back = (0, 1) if reverse else (len(cells) - 1, -1)

    def backward_step(count: Array, carried: tuple) -> tuple:
        d_hidden, d_cell, gates, buffer = carried
        step = last + back * count
        reset, squashed = _at(resets, step), jnp.tanh(_at(cells, step))
        old_cell = jnp.where(reset, 0, _at(cells, step + back))
        i, f, g, o = jnp.split(gates, 4, axis=-1)
        d_hidden += _at(d_states, step)
        d_cell += d_hidden * o * (1 - squashed * squashed)
        d_i, d_f = d_cell * g * i * (1 - i), d_cell * old_cell * f * (1 - f)
        d_g, d_o = d_cell * i * (1 - g * g), d_hidden * squashed * o * (1 - o)
        d_projection = jnp.concatenate([d_i, d_f, d_g, d_o], axis=-1)
        buffer = _put(buffer, step, d_projection)
        d_hidden, d_cell = (jnp.where(reset, 0, d) for d in (d_projection @ transposed, d_cell * f))
        # Gates are fetched a step ahead, since XLA does not vectorise a slice of a step's slice.
        return d_hidden, d_cell, _at(buffer, step + back), buffer

    zeros = jnp.zeros_like(d_states[0])
    start = zeros, zeros, all_gates[last], all_gates
    *_, d_projection = lax.fori_loop(0, len(cells), backward_step, start)
    old_hiddens = jnp.where(resets, 0, previous(hiddens, reverse))
    d_weights = old_hiddens.reshape(-1, len(weights)).T @ d_projection.reshape(-1, weights.shape[1])
    return d_weights, d_projection, None


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def _scan(weights: Weights, projection: Projection, resets: Array, reverse: bool) -> States:
    return _scan_forward(weights, projection, resets, reverse, record=False)[0]


_scan.defvjp(_scan_forward, _scan_backward)
