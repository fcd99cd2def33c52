from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from scipy.special import logsumexp

from jaxintent import kernels
from jaxintent.text.tags import allowed_transitions

TAGS = 5
SEGMENTS = np.array([[0, 0, 0, 1, -1], [2, 3, 3, 3, 3]]).T


def inputs(seed, scale=2.0):
    rng = np.random.default_rng(seed)
    emissions = scale * rng.normal(size=(*SEGMENTS.shape, TAGS))
    moves = np.where(allowed_transitions(TAGS), rng.normal(size=(TAGS + 1, TAGS)), -np.inf)
    return emissions.astype(np.float32), moves.astype(np.float32)


def every_path(emissions, moves):
    paths = np.array(list(product(range(TAGS), repeat=len(emissions))))
    scores = [emissions[range(len(p)), p].sum() + moves[[TAGS, *p[:-1]], p].sum() for p in paths]
    return paths, np.array(scores)


@pytest.mark.parametrize("seed", range(4))
def test_against_every_path(seed):
    emissions, moves = inputs(seed)
    tags = np.asarray(jax.jit(kernels.viterbi)(emissions, moves, SEGMENTS))
    marginals = np.asarray(jax.jit(kernels.crf_marginals)(emissions, moves, SEGMENTS))
    likelihood = jax.jit(kernels.crf_log_likelihood, static_argnums=4)
    likelihoods = likelihood(emissions, moves, tags, SEGMENTS, 4)
    for sentence in range(4):
        here = sentence == SEGMENTS
        paths, scores = every_path(emissions[here], moves)
        chances = np.exp(scores - logsumexp(scores))
        assert tags[here].tolist() == paths[scores.argmax()].tolist()
        assert likelihoods[sentence] == pytest.approx(np.log(chances.max()), abs=1e-4)
        expected = np.einsum("p,ptk->tk", chances, np.eye(TAGS)[paths])
        np.testing.assert_allclose(marginals[here], expected, atol=1e-5)


def test_gradient_matches_finite_differences():
    def likelihood(emissions, moves):
        moves = jnp.where(allowed_transitions(TAGS), moves, -jnp.inf)
        return kernels.crf_log_likelihood(emissions, moves, np.ones_like(SEGMENTS), SEGMENTS, 4)

    with jax.enable_x64():
        arguments = [jnp.nan_to_num(jnp.asarray(a, jnp.float64), neginf=0) for a in inputs(0)]
        check_grads(jax.jit(likelihood), tuple(arguments), order=1, modes=["rev"])


def test_extreme_scores_give_valid_paths_and_finite_numbers():
    emissions, moves = (np.stack(a) for a in zip(*(inputs(s, 1e4) for s in range(50)), strict=True))
    tags = np.asarray(jax.vmap(kernels.viterbi, (0, 0, None))(emissions, moves, SEGMENTS))
    for run, sentence in product(tags, range(4)):
        path = run[sentence == SEGMENTS]
        assert allowed_transitions(TAGS)[[TAGS, *path[:-1]], path].all()
    marginals = jax.vmap(kernels.crf_marginals, (0, 0, None))(emissions, moves, SEGMENTS)
    np.testing.assert_allclose(marginals.sum(axis=-1), 1, atol=1e-4)
