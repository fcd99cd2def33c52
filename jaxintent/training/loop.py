"""The one training loop."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxintent.training.devices import spread
from jaxintent.training.optimisers import Params, Recipe
from jaxintent.training.steps import STEPPER, Call, Loss, State

_STEPS_PER_CALL = 64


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
    split: Callable[[Any], Any] | None = None,
) -> Iterator[Epoch]:
    """Takes a step for each batch, and yields after each epoch.

    An epoch is a series of stacks: trees of arrays that have batches along their first axis. It
    goes to the device whole, before its first step. `rates` has the learning rate of every step.
    `split` divides a stack's batches among all hosts' devices; everything else is then copied.
    """

    def put(tree: Any) -> Any:
        return spread(tree, all_hosts=True) if split else jax.device_put(tree)

    def placed() -> Iterator[list[tuple[Call, int]]]:
        taken = 0
        for stacks in epochs:
            calls = []
            for batches, count in (piece for stack in stacks for piece in _pieces(stack)):
                step_rates = _padded(rates[taken : taken + count].astype(np.float32))
                call = Call((split or put)(batches), *put((step_rates, np.int32(count))))
                calls.append((call, count))
                taken += count
            yield calls

    (state, constants), take_steps = put((_start(recipe, params), constants)), STEPPER.get()
    upcoming = placed()
    calls, number = next(upcoming, None), 0
    while calls is not None:
        sums: list[jax.Array] = []
        for call, count in calls:
            state, total = take_steps(loss, recipe, state, constants, call)
            if sums:  # Stay one call ahead of the device, no more, so that Ctrl-C is heard.
                sums[-1].block_until_ready()
            sums.append(total)
            on_steps(count)
        steps = sum(count for _, count in calls)
        calls, number = next(upcoming, None), number + 1  # dealt while the device works
        yield Epoch(number, state.params, float(np.sum(jax.device_get(sums))) / steps)


def _start(recipe: Recipe, params: Params) -> State:
    # Optimisers start from zeros. Making them with NumPy saves compiling a program for each shape.
    shapes = jax.eval_shape(recipe.transformation().init, params)
    return State(params, jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes))


def _pieces(stack: Any) -> Iterator[tuple[Any, int]]:
    """Cuts a stack into pieces of one size, so that the size of the data compiles nothing."""
    leaves, tree = jax.tree.flatten(stack)
    for first in range(0, len(leaves[0]), _STEPS_PER_CALL):
        pieces = [leaf[first : first + _STEPS_PER_CALL] for leaf in leaves]
        yield jax.tree.unflatten(tree, map(_padded, pieces)), len(pieces[0])


def _padded(array: np.ndarray) -> np.ndarray:
    return np.pad(array, [(0, _STEPS_PER_CALL - len(array))] + [(0, 0)] * (array.ndim - 1))
