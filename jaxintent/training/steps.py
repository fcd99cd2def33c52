"""A run of optimiser steps, as one pure function."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

from jaxintent.runtime.compiling import jit

Params = dict[str, Any]


class Trainer(NamedTuple):
    """What a step computes. Equal trainers share their compiled program."""

    loss: Callable[[Params, Any, Any], jax.Array]  # of the parameters, constants and a batch
    optimiser: optax.GradientTransformation
    project: Callable[[Params], Params] | None = None  # a constraint, applied after each update


class State(NamedTuple):
    params: Params
    optimiser: optax.OptState


class Call(NamedTuple):
    """The first `count` batches and rates are real. The rest are padding."""

    batches: Any
    rates: Any
    count: Any


def take_steps(trainer: Trainer, state: State, constants: Any, call: Call) -> tuple[State, Any]:
    """The new state, and the sum of the steps' losses."""

    def step(index: jax.Array, carried: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
        (params, optimiser), total = carried
        batch = jax.tree.map(lambda leaf: leaf[index], call.batches)
        value, gradients = jax.value_and_grad(trainer.loss)(params, constants, batch)
        updates, optimiser = trainer.optimiser.update(gradients, optimiser, params)
        params = optax.apply_updates(params, optax.tree.scale(call.rates[index], updates))
        params = trainer.project(params) if trainer.project else params
        return State(params, optimiser), total + value

    return jax.lax.fori_loop(0, call.count, step, (state, jnp.zeros(())))


take_steps_alone = jit(take_steps, static_argnums=0)
# `replicas` sets this in each of its threads, so that several trainings step together.
STEPPER: ContextVar[Callable[..., Any]] = ContextVar("stepper", default=take_steps_alone)
