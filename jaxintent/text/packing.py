"""Sentences laid end to end in the lanes of `[steps, lanes]` batches.

Batches of one shape then hold sentences of any lengths with almost no padding, so one compiled
program serves them all.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from jaxintent.text.corpus import ranges


class Packing(NamedTuple):
    """Sequence packing: where each sentence lies. `seat` is its segment id within its batch."""

    lengths: np.ndarray
    batch: np.ndarray
    lane: np.ndarray
    start: np.ndarray
    seat: np.ndarray
    steps: int
    lanes: int

    @property
    def batches(self) -> int:
        return int(self.batch.max()) + 1

    def places(self) -> np.ndarray:
        """Where each word lies in the flattened `[batches, steps, lanes]` array."""
        step = ranges(self.batch * self.steps + self.start, self.lengths)
        return step * self.lanes + self.lane.repeat(self.lengths)

    def lay(self, places: np.ndarray, values: np.ndarray, padding: int = 0) -> np.ndarray:
        """A value for each word, as `[batches, steps, lanes]`."""
        laid = np.full(self.batches * self.steps * self.lanes, padding, np.int32)
        laid[places] = values
        return laid.reshape(-1, self.steps, self.lanes)

    def segments(self, places: np.ndarray) -> np.ndarray:
        return self.lay(places, self.seat.repeat(self.lengths), padding=-1)


def deal(lengths: np.ndarray, batch_size: int, lanes: int, rng: np.random.Generator) -> Packing:
    """Random batches of `batch_size` sentences at most, with lanes as even as can be.

    Sentences go out longest first, one to each batch a round, each into its batch's shortest lane.
    """
    count = len(lengths)
    order = rng.permutation(count)
    order = order[np.argsort(-lengths[order], kind="stable")]
    loads = np.zeros((-(-count // batch_size), lanes), np.int64)
    batch, lane, start, seat = np.empty((4, count), np.int64)
    for turn, first in enumerate(range(0, count, len(loads))):
        dealt = order[first : first + len(loads)]
        takers = np.argsort(loads.sum(axis=1), kind="stable")[: len(dealt)]
        shortest = loads[takers].argmin(axis=1)
        batch[dealt], lane[dealt], seat[dealt] = takers, shortest, turn
        start[dealt] = loads[takers, shortest]
        loads[takers, shortest] += lengths[dealt]
    shuffled = rng.permutation(len(loads))
    return Packing(lengths, shuffled[batch], lane, start, seat, int(loads.max()), lanes)


def fill(lengths: np.ndarray, steps: int, lanes: int, seats: int) -> Packing:
    """Each lane takes the longest sentence that fits, until none does. None is over `steps`."""
    waiting = np.argsort(lengths, kind="stable").tolist()
    sizes = lengths[waiting].tolist()
    spots: list[tuple[int, ...]] = [()] * len(sizes)
    batch = lane = used = seat = 0
    while sizes:
        if seat == seats or lane == lanes:
            batch, lane, used, seat = batch + 1, 0, 0, 0
        if fitting := bisect_right(sizes, steps - used):
            spots[waiting.pop(fitting - 1)] = batch, lane, used, seat
            used, seat = used + sizes.pop(fitting - 1), seat + 1
        else:
            lane, used = lane + 1, 0
    in_batch, in_lane, start, in_seat = np.array(spots).T
    return Packing(lengths, in_batch, in_lane, start, in_seat, steps, lanes)
