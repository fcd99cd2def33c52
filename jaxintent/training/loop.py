"""The one training loop, for any optax optimiser and schedule."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from jaxintent.runtime.compiling import jit_once
from jaxintent.runtime.devices import shard
from jaxintent.text.corpus import padded
from jaxintent.training.steps import STEPPER, Call, Params, State, Trainer

_STEPS_PER_CALL, _RATES_AT_ONCE = 64, 4096


class Epoch(NamedTuple):
    """The training state after an epoch. `train` can resume from it."""

    state: State
    steps: int = 0
    history: tuple[dict[str, float], ...] = ()  # each epoch's mean `loss` and last `rate`


def train(
    trainer: Trainer,
    start: Params | Epoch,
    constants: Any,
    epochs: Iterable[Iterable[Any]],
    schedule: optax.Schedule = lambda step: 1.0,
    on_steps: Callable[[int], None] = lambda count: None,
    split: Callable[[Any], Any] | None = None,
) -> Iterator[Epoch]:
    """Takes a step for each batch, and yields after each epoch.

    An epoch is a series of stacks: trees of arrays with batches along their first axis.
    `schedule` scales the optimiser's updates. Its values reach the device as data, so an optimiser
    with a learning rate of 1 is compiled once for every rate and length of training.
    `split` shards a stack's batches over all hosts' devices; everything else is then replicated.
    """

    def put(tree: Any) -> Any:
        return shard(tree, all_hosts=True) if split else jax.device_put(tree)

    def placed(stacks: Iterable[Any]) -> list[tuple[Call, list[float]]]:
        calls = []
        for batches, size in (chunk for stack in stacks for chunk in _chunks(stack)):
            used = list(islice(rates, size))
            sent = put((padded(np.array(used, np.float32), _STEPS_PER_CALL), np.int32(size)))
            calls.append((Call((split or put)(batches), *sent), used))
        return calls

    if not isinstance(start, Epoch):
        start = Epoch(State(start, jit_once(trainer.optimiser.init)(jax.device_put(start))))
    (state, constants), steps, history = put((start.state, constants)), start.steps, start.history
    rates, take_steps, upcoming = _rates(schedule, steps), STEPPER.get(), map(placed, epochs)
    calls = next(upcoming, None)
    while calls is not None:
        sums: list[jax.Array] = []
        for call, used in calls:
            state, total = take_steps(trainer, state, constants, call)
            if sums:  # Queue only one call ahead, so that Ctrl-C interrupts promptly.
                sums[-1].block_until_ready()
            sums.append(total)
            on_steps(len(used))
        taken = sum(len(used) for _, used in calls)
        calls = next(upcoming, None)  # The next epoch is batched while the device works.
        history += ({"loss": float(np.sum(jax.device_get(sums))) / taken, "rate": used[-1]},)
        yield Epoch(state, steps := steps + taken, history)


def one_cycle(peak: float, steps: int) -> optax.Schedule:
    """A linear warm-up to `peak` over the first tenth of the steps, then a linear decay to zero."""
    warmup = steps // 10
    rise = optax.linear_schedule(peak / (warmup + 1), peak, warmup)
    return optax.join_schedules([rise, optax.linear_schedule(peak, 0, steps - warmup)], [warmup])


def _rates(schedule: optax.Schedule, first: int) -> Iterator[float]:
    for start in count(first, _RATES_AT_ONCE):
        with jax.transfer_guard("allow"):
            rates = np.asarray(schedule(np.arange(start, start + _RATES_AT_ONCE)))
        yield from np.broadcast_to(rates, _RATES_AT_ONCE).tolist()


def _chunks(stack: Any) -> Iterator[tuple[Any, int]]:
    """Cuts a stack into padded chunks of one size, so that more data compiles nothing new."""
    leaves, tree = jax.tree.flatten(stack)
    for first in range(0, len(leaves[0]), _STEPS_PER_CALL):
        parts = [leaf[first : first + _STEPS_PER_CALL] for leaf in leaves]
        yield jax.tree.unflatten(tree, [padded(p, _STEPS_PER_CALL) for p in parts]), len(parts[0])
