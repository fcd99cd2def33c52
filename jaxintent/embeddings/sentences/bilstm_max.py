"""BiLSTM-max (Conneau et al. 2017): the maximum over time of both directions' states."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxintent import kernels
from jaxintent.embeddings.sentences.bilstm_weights import Weights
from jaxintent.embeddings.sentences.encoder_words import Coverage, EncoderWords
from jaxintent.embeddings.words.table import WordTable
from jaxintent.errors import InputError
from jaxintent.io.model_folder import SavedModel, prefixed, under
from jaxintent.kernels.lstm import WAYS
from jaxintent.text.corpus import padded, ranges, starts_of
from jaxintent.text.trie import trie_steps
from jaxintent.training.compiling import jit
from jaxintent.training.devices import products_in

# Room for sentences, and for their distinct words, in one pass. No other size is compiled.
_ROOMS = (64, 512, *range(2048, 16_385, 2048))


@dataclass(frozen=True, eq=False)
class BiLSTMMax:
    weights: Weights
    words: EncoderWords
    precision: str = "float32"

    kind = "bilstm-max"

    def __post_init__(self) -> None:
        wanted, given = len(self.weights["forward_vector"]), self.words.table.width
        if wanted != given:
            raise InputError(f"this encoder reads {wanted}-d vectors, and --vectors has {given}-d")

    @property
    def width(self) -> int:
        return 2 * len(self.weights["forward_recurrent"])

    def coverage(self, texts: Sequence[str]) -> Coverage:
        return self.words.number(texts).coverage

    def encode(
        self, texts: Sequence[str], on_share: Callable[[float], None] = lambda share: None
    ) -> np.ndarray:
        """[texts, 2 units]. A text with nothing to read gives zeros."""
        vectors, numbers, lengths, _ = self.words.number(texts)
        encoded, starts = np.empty((len(texts), self.width), np.float32), starts_of(lengths)

        def encode_share(device: int, share: np.ndarray) -> None:
            with products_in(self.precision):
                for group in _groups(share, numbers, starts, lengths):
                    encode_group(self._on_devices[device], group)

        def encode_group(weights: Weights, group: np.ndarray) -> None:
            sizes = lengths[group]
            distinct, own = np.unique(numbers[ranges(starts[group], sizes)], return_inverse=True)
            backward = np.repeat(2 * starts_of(sizes) + sizes - 1, sizes) - np.arange(len(own))
            halves = np.split(encoded, 2, axis=1)
            for way, read, half in zip(WAYS, (own, own[backward]), halves, strict=True):
                half[group] = _peaks(weights, way, vectors[distinct], read, sizes)
                on_share(len(group) / len(texts) / 2)

        # A tree of prefixes does not split, so each device takes a share of the sentences.
        devices = min(jax.local_device_count(), 1 + len(texts) // _ROOMS[0])
        if devices == 1:
            encode_share(0, np.arange(len(texts)))
        else:
            with ThreadPoolExecutor(devices) as threads:
                shares = np.array_split(np.argsort(np.array(texts, object)), devices)
                list(threads.map(encode_share, range(devices), shares))
        encoded[lengths == 0] = 0
        return encoded

    def to_saved(self) -> SavedModel:
        arrays, files = self.words.table.to_saved()
        return SavedModel(self.kind, {}, arrays | prefixed("lstm", self.weights), files)

    @classmethod
    def from_saved(cls, saved: SavedModel) -> BiLSTMMax:
        table = WordTable.from_saved(saved.arrays, saved.files)
        return cls(under("lstm", saved.arrays), EncoderWords(table))

    @cached_property
    def _on_devices(self) -> list[Weights]:
        return [jax.device_put(self.weights, device) for device in jax.local_devices()]


def _peaks(
    weights: Weights, way: str, vectors: np.ndarray, numbers: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    room = next(room for room in _ROOMS if room >= max(len(vectors), len(lengths)))
    drives, states = _begin(weights[f"{way}_vector"], weights[f"{way}_bias"], padded(vectors, room))
    for step in trie_steps(numbers, lengths):
        states.peak.block_until_ready()  # so that Ctrl-C is heard
        states = _extend(weights[f"{way}_recurrent"], drives, states, *step)
    return np.asarray(states.peak)[: len(lengths)]


def _groups(
    group: np.ndarray, numbers: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> Iterator[np.ndarray]:
    """Sentences that fit one pass, longest first."""
    distinct = np.count_nonzero(np.bincount(numbers[ranges(starts[group], lengths[group])]))
    if max(len(group), int(distinct)) > _ROOMS[-1]:
        for half in np.array_split(group, 2):
            yield from _groups(half, numbers, starts, lengths)
    elif len(group):
        yield group[np.argsort(-lengths[group], kind="stable")]


@jit
def _begin(weights: jax.Array, bias: jax.Array, vectors: jax.Array) -> tuple[jax.Array, Any]:
    zeros = jnp.zeros((len(vectors), len(bias) // 4))
    # With the bias as one more row, the large result is written once.
    drives = jnp.hstack([vectors, jnp.ones_like(vectors[:, :1])]) @ jnp.vstack([weights, bias])
    return drives, kernels.TrieStates(zeros, zeros, zeros - jnp.inf)


_extend = partial(jit, donate_argnums=2)(kernels.extend_prefixes)
