"""Sentences as a tree of prefixes, cut into steps of a few fixed shapes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxintent.text.corpus import starts_of

# Room in a step for parents and for their children.
_SHAPES = (1024, 1152), (256, 640), (128, 144), (32, 40), (4, 5)
_PASS = 16  # What any step costs for its pass over the weights, counted in parents.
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
        options = []
        for size, room in _SHAPES:
            stop = min(first + room, int(np.searchsorted(which, lead + size)))
            useful = _work(which[stop - 1] + 1 - lead, stop - first)
            options.append((useful / (_PASS + _work(size, room)), size, room, stop))
        _, size, room, stop = max(options)
        yield Step(
            _filled(parents[lead : lead + size], size, 0),
            _filled(which[first:stop] - lead, room, 0),
            _filled(words[first:stop], room, 0),
            _filled(rows[first:stop], room, _NOWHERE),
        )
        first = stop


def _work(parents: int, children: int) -> float:
    return parents + children / 8


def _filled(values: np.ndarray, size: int, filler: int) -> np.ndarray:
    filled = np.full(size, filler, np.int32)
    filled[: len(values)] = values
    return filled
