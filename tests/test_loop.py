import jax.numpy as jnp
import numpy as np

from jaxintent.training.loop import train
from jaxintent.training.optimisers import Recipe


def squared_distance(params, constants, batch):
    return jnp.sum((params["w"] - batch) ** 2)


def test_takes_adams_steps_and_keeps_rows_at_unit_length():
    rng = np.random.default_rng(0)
    start, targets = rng.normal(size=(2, 3)), rng.normal(size=(2, 70, 2, 3)).astype(np.float32)
    rates = np.linspace(0.05, 0.01, 140)
    epochs = [[stack] for stack in targets]
    *_, last = train(squared_distance, Recipe(unit_rows=("w",)), {"w": start}, {}, epochs, rates)

    weights, mean, square = start, 0, 0
    for step, (target, rate) in enumerate(zip(np.concatenate(targets), rates, strict=True), 1):
        gradient = 2 * (weights - target)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        way = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        weights = weights - rate * way
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    assert last.number == 2
    np.testing.assert_allclose(last.params["w"], weights, atol=1e-4)


def test_more_data_compiles_nothing():
    traces = []

    def loss(params, constants, batch):
        traces.append(batch.shape)
        return squared_distance(params, constants, batch)

    epochs = [[np.ones((size, 3), np.float32)] for size in (1, 200, 7)]
    results = list(
        train(loss, Recipe(), {"w": np.zeros(3, np.float32)}, {}, epochs, np.full(208, 0.1))
    )
    assert results[-1].loss < 1e-3 < results[0].loss
    assert traces == [(3,)]
