"""A linear-chain conditional random field.

    score(y) = sum_t emissions[t, y_t] + transitions[y_(t-1), y_t]

The last row of `transitions` scores a sentence's first tag. A transition of -inf is forbidden: it
has no probability and is never decoded.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from jaxintent.kernels.segments import Segments, begins, broadcast, previous, segment_sum

Emissions = Float[Array, "steps lanes tags"]
Transitions = Float[Array, "tags+1 tags"]
Tags = Int[Array, "steps lanes"]

# The sums run on probabilities, as matrix products. So that they cannot underflow, no tag counts
# as more than this far below the best one at its place.
_WIDEST_GAP = 30.0
_exact_matmul = partial(jnp.matmul, precision="highest")  # A CPU is exact by default, and faster.


def crf_log_likelihood(
    emissions: Emissions, transitions: Transitions, tags: Tags, segments: Segments, count: int
) -> Float[Array, " count"]:
    """log p(tags) = score(tags) - log_partition, for each sentence."""
    before = jnp.where(begins(segments), len(transitions) - 1, previous(tags))
    emitted = jnp.take_along_axis(emissions, tags[..., None], axis=-1, mode="clip")[..., 0]
    score = segment_sum(emitted + transitions[before, tags], segments, count)
    return score - log_partition(emissions, transitions, segments, count)


def crf_marginals(emissions: Emissions, transitions: Transitions, segments: Segments) -> Emissions:
    """p(y_t = tag) at each place."""
    _, _, incoming, outgoing = _forward_backward(emissions, transitions, segments)
    return incoming * outgoing


def viterbi(emissions: Emissions, transitions: Transitions, segments: Segments) -> Tags:
    """The tags of the best path through each sentence."""
    pairwise, start = transitions[:-1], transitions[-1]

    def advance(best: Array, inputs: tuple) -> tuple[Array, Array]:
        emission, first = inputs
        reached = jnp.max(best[:, :, None] + pairwise, axis=1)
        best = jnp.where(first[:, None], start, reached) + emission
        return best, best

    # No back-pointers are stored: finding the one that is needed again costs far less.
    def backtrack(following: Array, inputs: tuple) -> tuple[Array, Array]:
        best, last = inputs
        tag = jnp.argmax(best + jnp.where(last[:, None], 0, pairwise.T[following]), axis=-1)
        return tag, tag

    _, best = lax.scan(advance, jnp.zeros_like(emissions[0]), (emissions, begins(segments)))
    unused = jnp.zeros(segments.shape[1], int)
    return lax.scan(backtrack, unused, (best, begins(segments, True)), reverse=True)[1]


def _sweep(odds: Array, pairwise: Array, start: Array, segments: Segments, reverse: bool) -> tuple:
    """Messages into each place, and the beliefs they give there, normalised."""

    def step(belief: Array, inputs: tuple) -> tuple:
        odds, first = inputs
        passed = lax.platform_dependent(belief, pairwise, cpu=jnp.matmul, default=_exact_matmul)
        message = jnp.where(first[:, None], start, passed)
        belief = message * odds
        belief /= belief.sum(axis=-1, keepdims=True)
        return belief, (message, belief)

    inputs = odds, begins(segments, reverse)
    return lax.scan(step, jnp.zeros_like(odds[0]), inputs, reverse=reverse)[1]


def _forward_backward(emissions: Emissions, transitions: Transitions, segments: Segments) -> tuple:
    """Each place's term of log Z, its forward belief, and two factors of its marginals."""
    peak = emissions.max(axis=-1, keepdims=True)
    odds = jnp.exp(jnp.maximum(emissions - peak, -_WIDEST_GAP))
    pairwise, start = jnp.exp(transitions[:-1]), jnp.exp(transitions[-1])
    incoming, beliefs = _sweep(odds, pairwise, start, segments, reverse=False)
    _, outgoing = _sweep(odds, pairwise.T, jnp.ones_like(start), segments, reverse=True)
    log_terms = jnp.log((incoming * odds).sum(axis=-1)) + peak[..., 0]
    return log_terms, beliefs, incoming, outgoing / (incoming * outgoing).sum(-1, keepdims=True)


def _partition_forward(
    emissions: Emissions, transitions: Transitions, segments: Segments, count: int
) -> tuple:
    log_terms, *factors = _forward_backward(emissions, transitions, segments)
    return segment_sum(log_terms, segments, count), (transitions, segments, *factors)


def _partition_backward(count: int, saved: tuple, d_partition: Array) -> tuple:
    """The gradient of log Z is the expected count of each tag and transition."""
    transitions, segments, beliefs, incoming, outgoing = saved
    outgoing = outgoing * broadcast(d_partition, segments)[..., None]
    first = begins(segments)[..., None]
    before = jnp.concatenate([jnp.where(first, 0, previous(beliefs)), first], axis=-1)
    counts = before.reshape(segments.size, -1).T @ outgoing.reshape(segments.size, -1)
    return incoming * outgoing, jnp.exp(transitions) * counts, None


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def log_partition(
    emissions: Emissions, transitions: Transitions, segments: Segments, count: int
) -> Float[Array, " count"]:
    """log Z = log sum_y exp(score(y)), for each sentence."""
    return _partition_forward(emissions, transitions, segments, count)[0]


log_partition.defvjp(_partition_forward, _partition_backward)
