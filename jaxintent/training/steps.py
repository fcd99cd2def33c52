"""A stretch of optimiser steps, as one pure function."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from jaxintent.training.compiling import jit
from jaxintent.training.optimisers import Params, Recipe

# loss(params, constants, batch). Equal losses share their compiled program.
Loss = Callable[[Params, Any, Any], jax.Array]


class State(NamedTuple):
    params: Params
    optimiser: optax.OptState


class Call(NamedTuple):
    """The first `count` batches are real. The rest keep the shape."""

    batches: Any
    rates: Any
    count: Any


def take_steps(
    loss: Loss, recipe: Recipe, state: State, constants: Any, call: Call
) -> tuple[State, jax.Array]:
    """The new state, and the sum of the steps' losses."""

    def step(index: jax.Array, carried: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
        (params, optimiser), total = carried
        batch = jax.tree.map(lambda leaf: leaf[index], call.batches)
        value, gradients = jax.value_and_grad(loss)(params, constants, batch)
        directions, optimiser = recipe.transformation().update(gradients, optimiser, params)
        params = jax.tree.map(lambda old, way: old - call.rates[index] * way, params, directions)
        return State(recipe.constrain(params), optimiser), total + value

    return jax.lax.fori_loop(0, call.count, step, (state, jnp.zeros(())))


take_steps_alone = jit(take_steps, static_argnums=(0, 1))
# How this thread's trainings take their steps: see `replicas`.
STEPPER: ContextVar[Callable[..., Any]] = ContextVar("stepper", default=take_steps_alone)
