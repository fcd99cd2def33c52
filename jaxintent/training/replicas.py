"""Trainings that share a device by taking their steps together, under `vmap`.

Each runs as it would alone, in a thread of its own. Whenever all are waiting to take steps, those
whose programs and shapes are equal go in one call, with the run axis split among the devices.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from jaxintent.runtime.compiling import jit
from jaxintent.runtime.devices import sharding
from jaxintent.training.steps import STEPPER, Call, State, Trainer, take_steps, take_steps_alone


def run_together[Result](jobs: Sequence[Callable[[], Result]]) -> list[Future[Result]]:
    """Calls each job, and returns when all have ended. One that fails does not stop the rest."""
    barrier, results = _Barrier(len(jobs)), [Future[Result]() for _ in jobs]

    def work(job: Callable[[], Result], result: Future[Result]) -> None:
        STEPPER.set(barrier.take_steps)
        try:
            result.set_result(job())
        except BaseException as error:
            result.set_exception(error)
        finally:
            barrier.leave()

    for job, result in zip(jobs, results, strict=True):
        threading.Thread(target=work, args=(job, result), daemon=True).start()
    for result in results:
        result.exception()
    return results


class _Barrier:
    def __init__(self, members: int) -> None:
        self._members, self._lock = members, threading.Lock()
        self._waiting: list[tuple[Any, tuple[Any, ...], Future[Any]]] = []

    def take_steps(self, trainer: Trainer, state: State, constants: Any, call: Call) -> Any:
        leaves, tree = jax.tree.flatten(inputs := (state, constants, call))
        shapes = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
        key = trainer, jax.default_matmul_precision.value, tree, shapes
        with self._lock:
            self._waiting.append((key, inputs, answer := Future[Any]()))
            self._step_if_all_wait()
        return answer.result()

    def leave(self) -> None:
        with self._lock:
            self._members -= 1
            self._step_if_all_wait()

    def _step_if_all_wait(self) -> None:
        if len(self._waiting) < self._members:
            return
        groups = defaultdict(list)
        while self._waiting:
            key, inputs, answer = self._waiting.pop()
            groups[key].append((inputs, answer))
        for (trainer, precision, *_), group in groups.items():
            try:
                with jax.default_matmul_precision(precision):
                    results = _steps(trainer, [inputs for inputs, _ in group])
                for (_, answer), result in zip(group, results, strict=False):
                    answer.set_result(result)
            except Exception as error:
                for _, answer in group:
                    answer.set_exception(error)


def _steps(trainer: Trainer, runs: list[tuple[Any, ...]]) -> list[Any]:
    if len(runs) == 1:
        return [take_steps_alone(trainer, *runs[0])]
    # Copies fill the group up to a power of two a device, so that few sizes are compiled.
    devices = jax.local_device_count()
    size = devices << (-(-len(runs) // devices) - 1).bit_length()
    return _stacked_steps(trainer, runs + runs[:1] * (size - len(runs)))


def stacked_steps(trainer: Trainer, runs: list[tuple[Any, ...]]) -> list[Any]:
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *runs)
    if jax.local_device_count() > 1:
        stacked = jax.lax.with_sharding_constraint(stacked, sharding(axis=0))
    results = jax.vmap(partial(take_steps, trainer))(*stacked)
    return [jax.tree.map(lambda leaf, run=run: leaf[run], results) for run in range(len(runs))]


_stacked_steps = jit(stacked_steps, static_argnums=0)
