"""A sentence-transformers checkpoint, run in JAX on sentences packed end to end."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxintent import kernels
from jaxintent.embeddings.sentences.encoder_words import Coverage
from jaxintent.io.checkpoints.transformers import Layout
from jaxintent.io.model_folder import SavedModel
from jaxintent.text.corpus import number_words, ranges, starts_of
from jaxintent.text.packing import fill
from jaxintent.text.subwords import SubwordTokenizer
from jaxintent.text.tokens import Splitter
from jaxintent.text.vectors import unit_rows
from jaxintent.training.compiling import jit
from jaxintent.training.devices import products_in, spread

_BULK_PLACES = 512
_TOKENIZED_AT_ONCE = 8192


class _Batch(NamedTuple):
    rows: np.ndarray  # its sentences
    seats: np.ndarray  # and their numbers in `segments`
    pieces: np.ndarray
    positions: np.ndarray
    segments: np.ndarray


@dataclass(frozen=True, eq=False)
class Transformer:
    layout: Layout
    weights: dict[str, np.ndarray]
    tokenizer_json: str
    precision: str = "float32"

    kind = "transformer"

    @property
    def width(self) -> int:
        return self.weights["pieces"].shape[1]

    def coverage(self, texts: Sequence[str]) -> Coverage:
        words, numbers, _ = number_words(list(map(Splitter().split, texts)))
        ids, counts = self._tokenizer.encode(words)
        lost = np.arange(len(words)).repeat(counts)[ids == self._tokenizer.unknown_id]
        return Coverage(int((~np.isin(numbers, lost)).sum()), len(numbers))

    def encode(
        self,
        texts: Sequence[str],
        on_share: Callable[[float], None] = lambda share: None,
        middle: bool = False,
    ) -> np.ndarray:
        """[texts, width]. Pieces past the checkpoint's length limit are not read.

        With `middle` it is twice as wide: beside the vector lies the mean of the layer two thirds
        of the way up, which keeps more of the wording. Each then has a length of 1.
        """
        encoded, first = np.empty((len(texts), 1 + middle, self.width), np.float32), 0
        for pieces, lengths in self._tokenized(texts):
            batches = list(self._batches(pieces, lengths))
            for batch, layers in zip(batches, _in_pairs(self._forward, batches), strict=True):
                for index, vectors in enumerate(layers[: 1 + middle]):
                    unit = middle or self.layout.normalise
                    encoded[first + batch.rows, index] = unit_rows(vectors) if unit else vectors
                on_share(len(batch.rows) / len(texts))
            first += len(lengths)
        return encoded.reshape(len(texts), (1 + middle) * self.width)

    def warm_up(self) -> None:
        """Compiles every shape."""
        for power in range(4, max(self.layout.max_length - 1, 31).bit_length() + 1):
            for lanes in _lane_choices(2**power):
                zeros, none = np.zeros((lanes, 2**power), np.int32), np.zeros(0, np.int32)
                self._forward(_Batch(none, none, zeros, zeros, zeros))

    def to_saved(self) -> SavedModel:
        files = {"tokenizer.json": self.tokenizer_json.encode()}
        return SavedModel(self.kind, self.layout._asdict(), self.weights, files)

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Transformer:
        tokenizer_json = saved.files["tokenizer.json"].decode()
        return cls(Layout(**saved.description), saved.arrays, tokenizer_json)

    @cached_property
    def _tokenizer(self) -> SubwordTokenizer:
        return SubwordTokenizer(self.tokenizer_json)

    def _tokenized(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(texts), _TOKENIZED_AT_ONCE):
            some = map(str.strip, texts[first : first + _TOKENIZED_AT_ONCE])
            cased = map(str.lower, some) if self.layout.lower_case else some
            yield self._tokenizer.encode(list(cased), True, self.layout.max_length)

    @cached_property
    def _on_device(self) -> tuple[Any, list[kernels.Block]]:
        def part(name: str) -> Any:
            return self.weights[f"{name}/weight"], self.weights[f"{name}/bias"]

        layers, names = range(self.layout.layers), kernels.Block._fields
        blocks = [kernels.Block(*(part(f"{layer}/{name}") for name in names)) for layer in layers]
        return spread((part("norm"), blocks))

    def _batches(self, pieces: np.ndarray, lengths: np.ndarray) -> Iterator[_Batch]:
        starts = starts_of(lengths)
        for group, steps, lanes in _groups(lengths):
            sizes = lengths[group]
            packing = fill(sizes, steps, lanes, seats=steps * lanes // 4)
            places, positions = packing.places(), ranges(np.zeros_like(sizes), sizes)
            laid = (
                packing.lay(places, v) for v in (pieces[ranges(starts[group], sizes)], positions)
            )
            for batch, arrays in enumerate(zip(*laid, packing.segments(places), strict=True)):
                (rows,) = (packing.batch == batch).nonzero()
                yield _Batch(group[rows], packing.seat[rows], *(array.T for array in arrays))

    def _forward(self, batch: _Batch) -> list[np.ndarray]:
        """The sentences' vectors, and their means in the middle layer."""
        (norm, blocks), epsilon = self._on_device, self.layout.epsilon
        summed = self.weights["pieces"][batch.pieces] + self.weights["positions"][batch.positions]
        lanes, steps = batch.pieces.shape
        axis = None if lanes % jax.local_device_count() else 0
        hidden, segments = spread((summed, batch.segments), axis)
        hidden = middle = _norm(hidden, *norm, epsilon)
        with products_in(self.precision):
            for number, block in enumerate(blocks, 1):  # One program serves all.
                hidden = _block(block, hidden, segments, self._offsets(steps), epsilon)
                if number == 2 * len(blocks) // 3:
                    middle = hidden
        pooled = _pool(hidden, middle, segments, batch.positions, self.layout.pooling)
        return [np.asarray(layer)[batch.seats] for layer in pooled]

    def _offsets(self, steps: int) -> jax.Array:
        if steps not in self._known_offsets:
            table = self.weights.get("distances")
            zeros = np.zeros((self.layout.heads, 1, 1), np.float32)
            offsets = zeros if table is None else table.T[:, _distance_buckets(steps)]
            self._known_offsets[steps] = spread(offsets)
        return self._known_offsets[steps]

    @cached_property
    def _known_offsets(self) -> dict[int, jax.Array]:
        return {}


def _in_pairs(forward: Callable[[_Batch], Any], batches: list[_Batch]) -> Iterator[Any]:
    """Two batches at a time, so that one's products fill the gaps in the other's."""
    if len(batches) == 1:
        yield forward(batches[0])
        return
    threads = ThreadPoolExecutor(2)
    try:
        yield from threads.map(forward, batches)
    finally:
        threads.shutdown(cancel_futures=True)


def _groups(lengths: np.ndarray) -> Iterator[tuple[np.ndarray, int, int]]:
    """Sentences with the steps and lanes of their batches. Steps are powers of two."""
    least = 16 if lengths.sum() <= 16 else 32
    needed = 2 ** np.ceil(np.log2(np.maximum(lengths, least))).astype(int)
    for steps in np.unique(needed).tolist():
        (group,) = (needed == steps).nonzero()
        total, choices = int(lengths[group].sum()), _lane_choices(steps)
        # A little more than would fill the lanes, in one batch or in a pair.
        wanted = 1 if total <= steps else 1.05 * total / steps / (1 + (total > 3 * steps))
        fitting = (lanes for lanes in choices if lanes >= wanted)
        yield group, steps, next(fitting, choices[-1])


def _lane_choices(steps: int) -> list[int]:
    """No other shape is compiled."""
    scale = jax.local_device_count() * (1 if jax.default_backend() == "cpu" else 32)
    bulk = max(_BULK_PLACES // steps, 1) * scale
    return {16: [1], 32: sorted({1, 2, 4, 6, 8, 16, bulk}), 64: [1, 2, bulk]}.get(steps, [1, bulk])


def _distance_buckets(steps: int) -> np.ndarray:
    """MPNet's: 16 for each direction, one for each distance under 8, then wider up to 128."""
    distances = np.arange(steps) - np.arange(steps)[:, None]
    edges = [*range(1, 8), *np.ceil(8 * 2 ** (np.arange(8) / 2))]
    return np.searchsorted(edges, abs(distances), side="right") + 16 * (distances > 0)


_norm = partial(jit, static_argnums=3)(kernels.layer_norm)
_block = partial(jit, static_argnums=4)(kernels.transformer_block)


@partial(jit, static_argnums=4)
def _pool(
    last: jax.Array, middle: jax.Array, segments: jax.Array, positions: jax.Array, pooling: str
) -> tuple[jax.Array, jax.Array]:
    seats = segments.size // 4
    read = jnp.where(positions == 0, segments, -1) if pooling == "cls" else segments
    pool = kernels.max_pool if pooling == "max" else kernels.mean_pool
    return pool(last, read, seats), kernels.mean_pool(middle, segments, seats)
