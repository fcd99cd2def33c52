from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

from jaxintent import kernels

UNITS = 3
SEGMENTS = np.array([[0, 0, 0, 1, 1, -1], [2, 3, 3, 3, 3, 3], [4, 4, -1, -1, -1, -1]]).T


def slow_lstm(weights, projections):
    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    hidden, cell, states = np.zeros(UNITS), np.zeros(UNITS), []
    for projection in projections:
        i, f, g, o = np.split(projection + hidden @ weights, 4)
        cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
        hidden = sigmoid(o) * np.tanh(cell)
        states.append(hidden)
    return np.array(states)


def inputs(seed=0):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(2, UNITS, 4 * UNITS)).astype(np.float32)
    return weights, rng.normal(size=(2, *SEGMENTS.shape, 4 * UNITS)).astype(np.float32)


def test_each_packed_sentence_follows_the_equations_alone():
    weights, projections = inputs()
    projections[:, SEGMENTS < 0] = np.nan
    states = np.concatenate(jax.jit(kernels.bilstm)(weights, projections, SEGMENTS), axis=-1)
    for sentence in range(5):
        here = sentence == SEGMENTS
        forward = slow_lstm(weights[0], projections[0][here])
        backward = slow_lstm(weights[1], projections[1][here][::-1])[::-1]
        np.testing.assert_allclose(states[here], np.hstack([forward, backward]), atol=1e-5)
    assert not states[SEGMENTS < 0].any()


@pytest.mark.parametrize("reverse", [False, True])
def test_gradient_matches_finite_differences(reverse):
    with jax.enable_x64():
        weights, projections = (jnp.asarray(array[0], jnp.float64) for array in inputs())
        run = jax.jit(lambda w, d: kernels.lstm(w, d, SEGMENTS, reverse))
        check_grads(run, (weights, projections), order=1, modes=["rev"])


def test_vmap_gives_what_each_gives_alone():
    weights, projections = inputs()
    gradient = jax.grad(lambda w, d: kernels.lstm(w, d, SEGMENTS).sum())
    together = jax.vmap(gradient)(weights, projections)
    np.testing.assert_allclose(together[1], gradient(weights[1], projections[1]), atol=1e-5)


def test_padded_segments():
    assert kernels.padded_segments(np.array([2, 0, 1]), 2).tolist() == [[0, -1, 2], [0, -1, -1]]


@pytest.mark.parametrize(
    ("pool", "slow"),
    [
        (kernels.max_pool, lambda states: states.max(axis=0)),
        (kernels.mean_pool, lambda states: states.mean(axis=0)),
        (kernels.end_pool, lambda states: states[-1]),
        (partial(kernels.end_pool, reverse=True), lambda states: states[0]),
    ],
)
def test_pooling_ignores_padding_and_other_sentences(pool, slow):
    states = inputs()[1][0] - 5
    states[SEGMENTS < 0] = 100
    expected = [slow(states[sentence == SEGMENTS]) for sentence in range(5)] + [np.zeros(12)]
    np.testing.assert_allclose(pool(states, SEGMENTS, 6), expected, atol=1e-5)


def test_max_pool_has_the_gradient_of_a_maximum():
    states = inputs()[1][0].round()  # with ties
    ours = jax.grad(lambda s: (kernels.max_pool(s, SEGMENTS, 5) ** 2).sum())(states)
    plain = jax.grad(lambda s: sum((s[n == SEGMENTS].max(0) ** 2).sum() for n in range(5)))
    np.testing.assert_allclose(ours, plain(jnp.asarray(states)), atol=1e-6)


def test_dropout_masks_are_fair_and_independent():
    first, second = (np.asarray(kernels.dropout(np.ones(100_000), 0.3, seed)) for seed in (1, 2))
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01
    assert abs(np.corrcoef(first[1:], second[:-1])[0, 1]) < 0.01
