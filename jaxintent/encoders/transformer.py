"""A sentence-transformers checkpoint, run on sentences packed end to end."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import numpy as np
from scipy import sparse

from jaxintent.encoders.base import Coverage
from jaxintent.encoders.word_table import SubwordTable, WordTable
from jaxintent.nets.transformer import Subwords, TransformerConfig, transformer
from jaxintent.runtime.compiling import jit
from jaxintent.runtime.devices import matmul_precision, shard
from jaxintent.text.buckets import bucket_size, buckets
from jaxintent.text.corpus import number_words, ranges, starts_of
from jaxintent.text.packing import fill
from jaxintent.text.subwords import SubwordTokenizer
from jaxintent.text.tokens import Splitter
from jaxintent.text.vectors import unit_rows

_STEPS = [2**power for power in range(4, 16)]
_BULK_SUBWORDS = 512
_TOKENIZED_AT_ONCE = 8192


class _Batch(NamedTuple):
    rows: np.ndarray  # its sentences
    seats: np.ndarray  # and their numbers in `segments`
    subwords: Subwords


@dataclass(frozen=True, eq=False)
class Transformer:
    """An `Encoder`. Subwords past `max_length` are not read.

    With `middle_layer`, the mean of a middle layer, which keeps more of the wording, is appended
    to each sentence vector. Both halves then have unit length.
    """

    config: TransformerConfig
    params: dict[str, Any]
    tokenizer: SubwordTokenizer
    max_length: int
    lower_case: bool
    normalise: bool
    prompt: str = ""  # put before each text
    pools_prompt: bool = True
    middle_layer: bool = False
    precision: str = "float32"

    @property
    def width(self) -> int:
        return self.params["subwords"].shape[1] * (1 + self.middle_layer)

    @property
    def layers(self) -> int:
        return self.config.layers

    @cached_property
    def word_table(self) -> WordTable:
        vectors = self.params["subwords"]
        return WordTable.empty(vectors.shape[1], SubwordTable(self.tokenizer, vectors))

    def coverage(self, texts: Sequence[str]) -> Coverage:
        words, numbers, lengths = number_words(list(map(Splitter().split, texts)))
        ids, counts = self.tokenizer.encode(words)
        unknown = np.arange(len(words)).repeat(counts)[ids == self.tokenizer.unknown_id]
        # A truncated text loses the same share of its words as of its subwords.
        limits = self.max_length / np.maximum(self._tokenized(texts, None)[1], 1) * lengths
        read = ranges(0 * lengths, lengths) + 1 <= limits.repeat(lengths)
        return Coverage(int((read & ~np.isin(numbers, unknown)).sum()), len(numbers))

    def truncated(self, texts: Sequence[str]) -> int:
        long = [text for text in texts if 3 * len(text) > self.max_length]
        return int((self._tokenized(long, None)[1] > self.max_length).sum())

    def encode(self, texts: Sequence[str], on_progress: Callable[[int], None]) -> np.ndarray:
        encoded = np.empty((len(texts), self.width), np.float32)
        for first in range(0, len(texts), _TOKENIZED_AT_ONCE):
            some = texts[first : first + _TOKENIZED_AT_ONCE]
            batches = list(self._batches(*self._tokenized(some, self.max_length)))
            for batch, (vectors, _) in zip(
                batches, _two_at_a_time(self._forward, batches), strict=True
            ):
                encoded[first + batch.rows] = vectors
                on_progress(len(batch.rows))
        return encoded

    def encode_words(
        self, texts: Sequence[str], words: Sequence[list[str]], layers: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """A word's state is the mean of its subwords'. Words past the length limit get zeros."""
        ids, lengths = self._tokenized(texts, self.max_length)
        starts, encoded = starts_of(lengths), np.empty((len(texts), self.width), np.float32)
        states = np.empty((len(ids), len(layers) * self.params["subwords"].shape[1]), np.float32)
        batches, forward = list(self._batches(ids, lengths)), partial(self._forward, layers=layers)
        for batch, (vectors, found) in zip(batches, _two_at_a_time(forward, batches), strict=True):
            encoded[batch.rows], (_, positions, segments, _) = vectors, batch.subwords
            start_of_seat = np.zeros(segments.max() + 1, int)
            start_of_seat[batch.seats] = starts[batch.rows]
            real = segments >= 0
            states[start_of_seat[segments[real]] + positions[real]] = np.hstack(
                [s[real] for s in found]
            )
        owners = np.arange(len(texts)).repeat(list(map(len, words)))
        firsts, stops = (edge + self._before_text for edge in self.tokenizer.align(texts, words))
        counts = np.maximum(np.minimum(stops, lengths[owners]) - firsts, 0)
        places = ranges(starts[owners] + firsts, counts)
        parts = 1 / counts.repeat(counts).astype(np.float32), places, np.append(0, counts.cumsum())
        return encoded, sparse.csr_array(parts, (len(owners), len(ids))) @ states

    def warm_up(self) -> None:
        for steps in _STEPS[: _STEPS.index(bucket_size(max(self.max_length, 32), _STEPS)) + 1]:
            for lanes in _lane_counts(steps):
                zeros, none = np.zeros((lanes, steps), np.int32), np.zeros(0, np.int32)
                self._forward(_Batch(none, none, Subwords(zeros, zeros, zeros, zeros)))

    def _tokenized(self, texts: Sequence[str], limit: int | None) -> tuple[np.ndarray, np.ndarray]:
        prompted = ((self.prompt + text).strip() for text in texts)
        cased = map(str.lower, prompted) if self.lower_case else prompted
        return self.tokenizer.encode(list(cased), special=True, limit=limit)

    @cached_property
    def _on_device(self) -> dict[str, Any]:
        """With one device, the embedding tables stay on the host, which looks up their rows."""
        names = self.params if jax.local_device_count() > 1 else ("norm", "blocks")
        return self.params | shard({name: self.params[name] for name in names})

    @cached_property
    def _before_text(self) -> int:
        """How many markers and subwords of the prompt come before a text's own."""
        own = self.tokenizer.encode(["a"])[0][0]
        return len(ids := self._tokenized(["a"], None)[0].tolist()) - 1 - ids[::-1].index(own)

    def _batches(self, ids: np.ndarray, lengths: np.ndarray) -> Iterator[_Batch]:
        starts, step_counts = starts_of(lengths), _STEPS[int(lengths.sum() > _STEPS[0]) :]
        for index, group in buckets(lengths, step_counts):
            sizes, steps = lengths[group], step_counts[index]
            total = int(sizes.sum())
            # A little more than would fill the lanes, in one batch or in a pair.
            wanted = 1 if total <= steps else 1.05 * total / steps / (1 + (total > 3 * steps))
            lanes = bucket_size(wanted, _lane_counts(steps))
            packing = fill(sizes, steps, lanes, seats=steps * lanes // 4)
            places = packing.places()
            own = packing.lay(places, ids[ranges(starts[group], sizes)])
            positions = packing.lay(places, ranges(0 * sizes, sizes))
            segments = packing.segments(places)
            pooled = (
                segments
                if self.pools_prompt
                else np.where(positions < self._before_text, -1, segments)
            )
            for batch, arrays in enumerate(zip(own, positions, segments, pooled, strict=True)):
                (rows,) = (packing.batch == batch).nonzero()
                yield _Batch(group[rows], packing.seat[rows], Subwords(*(a.T for a in arrays)))

    def _forward(self, batch: _Batch, layers: Sequence[int] = ()) -> tuple[np.ndarray, list]:
        subwords = batch.subwords
        if (devices := jax.local_device_count()) > 1:
            subwords = shard(subwords, None if len(subwords.ids) % devices else 0)
        with matmul_precision(self.precision):
            output = transformer(
                self._on_device, self.config, subwords, subwords.ids.size // 4, jit
            )
        vectors = np.asarray(output.sentences)[batch.seats]
        states = [np.asarray(output.states[layer]) for layer in layers]
        if self.middle_layer:
            middle = np.asarray(output.middle)[batch.seats]
            return np.hstack([unit_rows(vectors), unit_rows(middle)]), states
        return unit_rows(vectors) if self.normalise else vectors, states


def _two_at_a_time(forward: Callable[[_Batch], Any], batches: list[_Batch]) -> Iterator[Any]:
    """Keeps two batches in flight, so that one's matrix products fill the other's gaps."""
    if len(batches) == 1:
        yield forward(batches[0])
        return
    threads = ThreadPoolExecutor(2)
    try:
        yield from threads.map(forward, batches)
    finally:
        threads.shutdown(cancel_futures=True)


def _lane_counts(steps: int) -> list[int]:
    """The batch widths that are compiled for this many steps."""
    scale = jax.local_device_count() * (1 if jax.default_backend() == "cpu" else 32)
    bulk = max(_BULK_SUBWORDS // steps, 1) * scale
    return {16: [1], 32: sorted({1, 2, 4, 6, 8, 16, bulk}), 64: [1, 2, bulk]}.get(steps, [1, bulk])
