import jax.numpy as jnp
import numpy as np
import optax
import pytest

from jaxintent.recipes.kim import unit_length_vectors
from jaxintent.training.loop import one_cycle, train
from jaxintent.training.steps import Trainer


def squared_distance(params, constants, batch):
    return jnp.sum((params["vectors"] - batch) ** 2)


def test_takes_adams_steps_and_keeps_rows_at_unit_length():
    rng = np.random.default_rng(0)
    start, targets = rng.normal(size=(2, 3)), rng.normal(size=(2, 70, 2, 3)).astype(np.float32)
    rates = np.linspace(0.05, 0.01, 140)
    epochs = [[stack] for stack in targets]
    trainer = Trainer(squared_distance, optax.adam(1.0), unit_length_vectors)
    *_, last = train(
        trainer, {"vectors": start}, {}, epochs, optax.linear_schedule(0.05, 0.01, 139)
    )

    weights, mean, square = start, 0, 0
    for step, (target, rate) in enumerate(zip(np.concatenate(targets), rates, strict=True), 1):
        gradient = 2 * (weights - target)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        way = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        weights = weights - rate * way
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    assert len(last.history) == 2
    np.testing.assert_allclose(last.state.params["vectors"], weights, atol=1e-4)


def test_more_data_compiles_nothing():
    traces = []

    def loss(params, constants, batch):
        traces.append(batch.shape)
        return squared_distance(params, constants, batch)

    epochs = [[np.ones((size, 3), np.float32)] for size in (1, 200, 7)]
    start = {"vectors": np.zeros(3, np.float32)}
    *_, last = train(Trainer(loss, optax.adam(0.1)), start, {}, epochs)
    assert last.history[-1]["loss"] < 1e-3 < last.history[0]["loss"]
    assert traces == [(3,)]


@pytest.mark.parametrize(
    "optimiser", [optax.lion(0.1), optax.adagrad(optax.cosine_decay_schedule(0.5, 9), 2.0)]
)
def test_any_optimiser_takes_optaxs_steps_and_goes_on_from_its_state(optimiser):
    targets = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)
    params, schedule = {"vectors": np.ones(3, np.float32)}, one_cycle(1.0, 20)
    trainer = Trainer(squared_distance, optimiser)
    [first] = train(trainer, params, {}, [[targets[:5]]], schedule)
    [second] = train(trainer, first, {}, [[targets[5:]]], schedule)

    state = optimiser.init(params)
    for step, target in enumerate(targets):
        gradients = {"vectors": 2 * (params["vectors"] - target)}
        updates, state = optimiser.update(gradients, state, params)
        params = {"vectors": params["vectors"] + schedule(step) * updates["vectors"]}
    assert second.steps == 8 and len(second.history) == 2
    np.testing.assert_allclose(second.state.params["vectors"], params["vectors"], atol=1e-5)
