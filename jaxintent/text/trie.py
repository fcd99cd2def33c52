"""Sentences as a tree of prefixes, cut into steps of a few fixed shapes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxintent.text.corpus import starts_of

# Parents in a step. A step has room for a quarter more children.
_SIZES = (512, 128, 32, 4)
_NOWHERE = np.iinfo(np.int32).max


class Step(NamedTuple):
    """The arguments of `kernels.extend_prefixes`."""

    parents: np.ndarray
    which: np.ndarray
    words: np.ndarray
    rows: np.ndarray


def trie_steps(numbers: np.ndarray, lengths: np.ndarray) -> Iterator[Step]:
    """Steps that leave each sentence's result in its own row. The root is in row 0.

    The sentences come longest first. A prefix lives in the row of the first one that has it.
    """
    starts = starts_of(lengths)
    stride = int(numbers.max(initial=0)) + 2
    live, homes = np.arange(len(lengths)), np.zeros(len(lengths), np.int64)
    for depth in range(lengths.max() + 1):
        # A sentence that has ended in another's row takes one step more, to its own.
        staying = (lengths[live] > depth) | (homes != live)
        live, homes = live[staying], homes[staying]
        going = lengths[live] > depth
        words = np.full(len(live), -1)
        words[going] = numbers[starts[live[going]] + depth]
        keys = np.where(going, homes * stride + words, -1 - live)
        _, firsts, child = np.unique(keys, return_index=True, return_inverse=True)
        # The child that takes over its parent's row comes after its siblings.
        order = firsts[np.lexsort([-firsts, homes[firsts]])]
        yield from _cut(homes[order], words[order], live[order])
        homes = live[firsts][child]


def _cut(sources: np.ndarray, words: np.ndarray, rows: np.ndarray) -> Iterator[Step]:
    parents, which = np.unique(sources, return_inverse=True)
    first = 0
    while first < len(rows):
        lead = which[first]
        # A step costs a pass over the weights however small it is, so it may be part empty.
        size = next((n for n in _SIZES if 3 * (len(rows) - first) > 2 * n), _SIZES[-1])
        room = size + size // 4
        stop = min(first + room, int(np.searchsorted(which, lead + size)))
        yield Step(
            _filled(parents[lead : lead + size], size, 0),
            _filled(which[first:stop] - lead, room, 0),
            _filled(words[first:stop], room, 0),
            _filled(rows[first:stop], room, _NOWHERE),
        )
        first = stop


def _filled(values: np.ndarray, size: int, filler: int) -> np.ndarray:
    filled = np.full(size, filler, np.int32)
    filled[: len(values)] = values
    return filled
