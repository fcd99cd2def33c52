"""A sentence-transformers checkpoint, run in JAX on sentences packed end to end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from tokenizers import Encoding, Tokenizer

from jaxintent import kernels
from jaxintent.embeddings.encoder_words import Coverage
from jaxintent.io.model_folder import SavedModel
from jaxintent.io.transformers import Layout
from jaxintent.text.corpus import ranges, starts_of
from jaxintent.text.packing import fill
from jaxintent.text.vectors import unit_rows
from jaxintent.training.compiling import jit

_BULK_PLACES = 512
_TOKENIZED_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Transformer:
    layout: Layout
    weights: dict[str, np.ndarray]
    tokenizer_json: str

    kind = "transformer"

    @property
    def width(self) -> int:
        return self.weights["pieces"].shape[1]

    def coverage(self, texts: Sequence[str]) -> Coverage:
        name = getattr(self._tokenizer.model, "unk_token", None) or "<unk>"
        unknown, words, lost = self._tokenizer.token_to_id(name), 0, 0
        for encoding in chain.from_iterable(self._tokenized(texts)):
            owners = encoding.word_ids
            words += len(set(owners) - {None})
            lost += len({w for w, n in zip(owners, encoding.ids, strict=True) if n == unknown})
        return Coverage(words - lost, words)

    def encode(
        self, texts: Sequence[str], on_share: Callable[[float], None] = lambda share: None
    ) -> np.ndarray:
        """[texts, width]. Pieces past the checkpoint's length limit are not read."""
        encoded, first = np.empty((len(texts), self.width), np.float32), 0
        for encodings in self._tokenized(texts):
            for rows, vectors in self._batches([encoding.ids for encoding in encodings]):
                encoded[first + rows] = unit_rows(vectors) if self.layout.normalise else vectors
                on_share(len(rows) / len(texts))
            first += len(encodings)
        return encoded

    def to_saved(self) -> SavedModel:
        files = {"tokenizer.json": self.tokenizer_json.encode()}
        return SavedModel(self.kind, self.layout._asdict(), self.weights, files)

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "Transformer":
        tokenizer_json = saved.files["tokenizer.json"].decode()
        return cls(Layout(**saved.description), saved.arrays, tokenizer_json)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.layout.max_length)
        return tokenizer

    def _tokenized(self, texts: Sequence[str]) -> Iterator[list[Encoding]]:
        for first in range(0, len(texts), _TOKENIZED_AT_ONCE):
            some = map(str.strip, texts[first : first + _TOKENIZED_AT_ONCE])
            cased = map(str.lower, some) if self.layout.lower_case else some
            yield self._tokenizer.encode_batch(list(cased))

    @cached_property
    def _on_device(self) -> tuple[Any, list[kernels.Block]]:
        def part(name: str) -> Any:
            return self.weights[f"{name}/weight"], self.weights[f"{name}/bias"]

        layers, names = range(self.layout.layers), kernels.Block._fields
        blocks = [kernels.Block(*(part(f"{layer}/{name}") for name in names)) for layer in layers]
        return jax.device_put((part("norm"), blocks))

    def _batches(self, sentences: list[list[int]]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each batch's sentences and their vectors."""
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        pieces, starts = np.fromiter(chain.from_iterable(sentences), np.int32), starts_of(lengths)
        for group, steps, lanes in _groups(lengths):
            sizes, seats = lengths[group], steps * lanes // 4
            packing = fill(sizes, steps, lanes, seats)
            places, positions = packing.places(), ranges(np.zeros_like(sizes), sizes)
            laid = (
                packing.lay(places, v) for v in (pieces[ranges(starts[group], sizes)], positions)
            )
            offsets = self._offsets(steps)
            for batch, arrays in enumerate(zip(*laid, packing.segments(places), strict=True)):
                (rows,) = (packing.batch == batch).nonzero()
                pooled = self._forward(offsets, seats, *(array.T for array in arrays))
                yield group[rows], np.asarray(pooled)[packing.seat[rows]]

    def _forward(
        self, offsets: Any, seats: int, pieces: np.ndarray, positions: np.ndarray, segments: Any
    ) -> jax.Array:
        (norm, blocks), epsilon = self._on_device, self.layout.epsilon
        summed = self.weights["pieces"][pieces] + self.weights["positions"][positions]
        hidden = _norm(summed, *norm, epsilon)
        read = np.where(positions == 0, segments, -1) if self.layout.pooling == "cls" else segments
        segments = jnp.asarray(segments)
        for block in blocks:  # One block's program serves them all, and compiles quickly.
            hidden = _block(block, hidden, segments, offsets, epsilon)
        return (_max if self.layout.pooling == "max" else _mean)(hidden, read, seats)

    def _offsets(self, steps: int) -> jax.Array:
        if "distances" not in self.weights:
            return jnp.asarray(np.zeros((self.layout.heads, 1, 1), np.float32))
        return jnp.asarray(self.weights["distances"].T[:, _distance_buckets(steps)])


def _groups(lengths: np.ndarray) -> Iterator[tuple[np.ndarray, int, int]]:
    """Sentences with the steps and lanes of their batches. Steps are powers of two."""
    needed = 2 ** np.ceil(np.log2(np.maximum(lengths, 16))).astype(int)
    if lengths.sum() > 128:
        needed = np.where(needed <= 32, 32, np.maximum(needed, 128))
    for steps in np.unique(needed).tolist():
        (group,) = (needed == steps).nonzero()
        bulk = lengths[group].sum() > _BULK_PLACES // 2
        yield group, steps, max(_BULK_PLACES // steps, 1) if bulk else 1


@lru_cache(8)
def _distance_buckets(steps: int) -> np.ndarray:
    """MPNet's: 16 for each direction, one for each distance under 8, then wider up to 128."""
    distances = np.arange(steps) - np.arange(steps)[:, None]
    edges = [*range(1, 8), *np.ceil(8 * 2 ** (np.arange(8) / 2))]
    return np.searchsorted(edges, abs(distances), side="right") + 16 * (distances > 0)


_norm = partial(jit, static_argnums=3)(kernels.layer_norm)
_block = partial(jit, static_argnums=4)(kernels.transformer_block)
_mean, _max = map(partial(jit, static_argnums=2), (kernels.mean_pool, kernels.max_pool))
