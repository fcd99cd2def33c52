"""Training batches that keep their shape from one epoch to the next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from jaxintent.text.buckets import buckets, rounded_up
from jaxintent.text.corpus import Corpus, select, starts_of
from jaxintent.text.packing import deal


class Batch(NamedTuple):
    """Packed sentences. `words` points into `vocabulary`, the batch's distinct word numbers."""

    vocabulary: Any  # [distinct]
    words: Any  # [steps, lanes]
    segments: Any  # [steps, lanes]
    tags: Any  # [steps, lanes]
    intents: Any  # [batch size], -1 where there is no sentence
    seed: Any  # for dropout


@dataclass
class _Shape:
    batch_size: int
    lanes: int
    steps: int = 0
    distinct: int = 0


class Batcher:
    """Shuffles and packs each epoch. Very long sentences, and any over `cut`, are batched apart.

    `coarse` rounds the shapes up, so that small data sets share compiled programs.
    """

    def __init__(
        self,
        lengths: np.ndarray,
        batch_size: int,
        lengths_vary: bool,
        cut: int = 0,
        coarse: bool = False,
    ) -> None:
        usual = max(64, int(batch_size * np.median(lengths) / 3))
        limits = sorted([usual, 8 * usual, cut or usual])
        self._groups = [rows for _, rows in buckets(lengths, limits)]
        self._spare_steps = 0.06 if lengths_vary else 0
        self._step_unit, self._word_unit = (4, 64) if coarse else (1, 8)
        self._shapes = []
        for group in self._groups:
            mean, longest = lengths[group].mean(), lengths[group].max()
            size = int(np.clip(8 * usual // mean, 1, batch_size))
            filled = len(group) / -(-len(group) // size)
            lanes = max(1, int(filled * mean / longest + 0.25))
            if coarse and size >= 32:
                size, lanes = batch_size, 16 if filled * mean > 256 else 8
            self._shapes.append(_Shape(size, lanes))

    def settle(self, corpus: Corpus) -> None:
        """Sets the shapes by a trial epoch, so that they are the same for every seed."""
        list(self.epoch(corpus, np.random.default_rng(0)))

    def __len__(self) -> int:
        """Batches in an epoch."""
        pairs = zip(self._groups, self._shapes, strict=True)
        return sum(-(-len(group) // shape.batch_size) for group, shape in pairs)

    def epoch(self, corpus: Corpus, rng: np.random.Generator) -> Iterator[Batch]:
        """Stacks of batches: every array has the batches along its first axis."""
        for group, shape in reversed(list(zip(self._groups, self._shapes, strict=True))):
            yield self._stack(select(corpus, group), shape, rng)

    def _stack(self, corpus: Corpus, shape: _Shape, rng: np.random.Generator) -> Batch:
        packing = deal(corpus.lengths, shape.batch_size, shape.lanes, rng)
        count = packing.batches
        needed = _grown(shape.steps, packing.steps, self._spare_steps)
        shape.steps = rounded_up(needed, self._step_unit)
        packing = packing._replace(steps=shape.steps)

        stride = int(corpus.words.max()) + 1
        keys = np.repeat(packing.batch, corpus.lengths) * stride + corpus.words
        distinct, which = np.unique(keys, return_inverse=True)
        owners, word_numbers = np.divmod(distinct, stride)
        sizes = np.bincount(owners)
        rows = np.arange(len(distinct)) - starts_of(sizes)[owners]
        # Five deviations are rarely passed; when they are, the shape grows and compiles again.
        likely = max(sizes.max(), sizes.mean() + 5 * max(sizes.std(), sizes.mean() ** 0.5 / 2))
        if sizes.max() > shape.distinct:
            shape.distinct = rounded_up(int(likely), self._word_unit)
        vocabulary = np.zeros((count, shape.distinct), np.int32)
        vocabulary[owners, rows] = word_numbers

        intents = np.full((count, shape.batch_size), -1, np.int32)
        intents[packing.batch, packing.seat] = corpus.intents
        places = packing.places()
        words, tags = packing.lay(places, rows[which]), packing.lay(places, corpus.tags)
        seeds = rng.integers(2**32, size=count, dtype=np.uint32)
        return Batch(vocabulary, words, packing.segments(places), tags, intents, seeds)


def _grown(have: int, need: int, spare: float) -> int:
    return have if need <= have else need + (int(need * spare) + 2 if spare else 0)
