"""A max-pooled LSTM over sentences that share their beginnings, and so their states."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxintent.kernels.lstm import GATE_SCALES, Weights, activate_gate, next_state


class TrieStates(NamedTuple):
    """A row for each sentence. A prefix lives in the row of one sentence that has it."""

    hidden: Float[Array, "rows units"]
    cell: Float[Array, "rows units"]
    peak: Float[Array, "rows units"]  # the maximum of the hidden states so far


def extend_prefixes(
    weights: Weights,
    projections: Float[Array, "words 4*units"],
    states: TrieStates,
    parents: Int[Array, " parents"],
    which: Int[Array, " children"],
    words: Int[Array, " children"],
    rows: Int[Array, " children"],
) -> TrieStates:
    """Child k is the prefix in row `parents[which[k]]` plus `words[k]`, and goes to `rows[k]`.

    The recurrent product is taken once for each parent. The word -1 only copies the maximum, and a
    row past the end is dropped.
    """
    sources = parents[which]
    recurrent = states.hidden[parents] @ weights
    # Gate by gate, so that XLA fuses each lookup into the cell and stores none of them.
    parts = (slice(k * len(weights), (k + 1) * len(weights)) for k in range(4))
    sums = (recurrent[which, part] + projections[words, part] for part in parts)
    gates = list(map(activate_gate, sums, GATE_SCALES, strict=True))
    hidden, cell = next_state(gates, states.cell[sources])
    peak = jnp.maximum(states.peak[sources], jnp.where(words[:, None] < 0, -jnp.inf, hidden))
    pairs = zip(states, (hidden, cell, peak), strict=True)
    return TrieStates(*(old.at[rows].set(new, mode="drop") for old, new in pairs))
