"""The one training loop."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxintent.training.compiling import jit
from jaxintent.training.optimisers import Params, Recipe

# loss(params, constants, batch). Equal losses share their compiled program.
Loss = Callable[[Params, Any, Any], jax.Array]

_STEPS_PER_CALL = 64


class State(NamedTuple):
    params: Params
    optimiser: optax.OptState


class Epoch(NamedTuple):
    number: int  # counted from 1
    params: Params
    loss: float  # the mean over the epoch's steps


def train(
    loss: Loss,
    recipe: Recipe,
    params: Params,
    constants: Any,
    epochs: Iterable[Iterable[Any]],
    rates: np.ndarray,
    on_steps: Callable[[int], None] = lambda count: None,
) -> Iterator[Epoch]:
    """Takes a step for each batch, and yields after each epoch.

    An epoch is a series of stacks: trees of arrays that have batches along their first axis.
    `rates` has the learning rate of every step.
    """
    state, constants = jax.device_put((_start(recipe, params), constants))
    taken = 0
    upcoming = (list(stacks) for stacks in epochs)
    stacks, number = next(upcoming, None), 0
    while stacks is not None:
        sums: list[jax.Array] = []
        first = taken
        for batches, count in (call for stack in stacks for call in _calls(stack)):
            step_rates = _padded(rates[taken : taken + count].astype(np.float32))
            state, total = _take_steps(loss, recipe, state, constants, batches, step_rates, count)
            if sums:  # Stay one call ahead of the device, no more, so that Ctrl-C is heard.
                sums[-1].block_until_ready()
            sums.append(total)
            taken += count
            on_steps(count)
        stacks, number = next(upcoming, None), number + 1  # dealt while the device works
        yield Epoch(number, state.params, float(np.sum(jax.device_get(sums))) / (taken - first))


def _start(recipe: Recipe, params: Params) -> State:
    # Optimisers start from zeros. Making them with NumPy saves compiling a program for each shape.
    shapes = jax.eval_shape(recipe.transformation().init, params)
    return State(params, jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes))


def _calls(stack: Any) -> Iterator[tuple[Any, int]]:
    """Cuts a stack into pieces of one size, so that the size of the data compiles nothing."""
    leaves, tree = jax.tree.flatten(stack)
    for first in range(0, len(leaves[0]), _STEPS_PER_CALL):
        pieces = [leaf[first : first + _STEPS_PER_CALL] for leaf in leaves]
        yield jax.tree.unflatten(tree, map(_padded, pieces)), len(pieces[0])


def _padded(array: np.ndarray) -> np.ndarray:
    return np.pad(array, [(0, _STEPS_PER_CALL - len(array))] + [(0, 0)] * (array.ndim - 1))


@partial(jit, static_argnums=(0, 1))
def _take_steps(
    loss: Loss,
    recipe: Recipe,
    state: State,
    constants: Any,
    batches: Any,
    rates: jax.Array,
    count: int,
) -> tuple[State, jax.Array]:
    def step(index: jax.Array, carried: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
        (params, optimiser), total = carried
        batch = jax.tree.map(lambda leaf: leaf[index], batches)
        value, gradients = jax.value_and_grad(loss)(params, constants, batch)
        directions, optimiser = recipe.transformation().update(gradients, optimiser, params)
        params = jax.tree.map(lambda old, way: old - rates[index] * way, params, directions)
        return State(recipe.constrain(params), optimiser), total + value

    return jax.lax.fori_loop(0, count, step, (state, jnp.zeros(())))
