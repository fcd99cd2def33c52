"""A BiLSTM-max as a sentence encoder. Sentences with a common prefix share its LSTM states."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxintent import kernels
from jaxintent.encoders.base import Coverage
from jaxintent.encoders.bilstm_words import BiLSTMWords
from jaxintent.encoders.word_table import WordTable
from jaxintent.errors import InputError
from jaxintent.kernels.lstm import WAYS
from jaxintent.nets.bilstm_max import Weights
from jaxintent.runtime.compiling import jit
from jaxintent.runtime.devices import matmul_precision
from jaxintent.text.buckets import bucket_size, split_to_fit
from jaxintent.text.corpus import padded, ranges, starts_of
from jaxintent.text.trie import trie_steps

# The compiled sizes: how many sentences, and distinct words, one pass holds.
_SIZES = (64, 512, *range(2048, 16_385, 2048))


@dataclass(frozen=True, eq=False)
class BiLSTMMax:
    weights: Weights
    words: BiLSTMWords
    precision: str = "float32"

    layers = 0

    def __post_init__(self) -> None:
        wanted, given = len(self.weights["forward_vector"]), self.words.table.width
        if wanted != given:
            raise InputError(f"this encoder reads {wanted}-d vectors, and `vectors` has {given}-d")

    @property
    def width(self) -> int:
        return 2 * len(self.weights["forward_recurrent"])

    @property
    def word_table(self) -> WordTable:
        return self.words.table

    def encode_words(self, *arguments: Any, **named: Any) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError("the prefix tree keeps no token states")

    def coverage(self, texts: Sequence[str]) -> Coverage:
        return self.words.number(texts).coverage

    def truncated(self, texts: Sequence[str]) -> int:
        return 0

    def warm_up(self) -> None:
        for count in (1, _SIZES[0] + 1):
            self.encode(["a"] * count, lambda done: None)

    def encode(self, texts: Sequence[str], on_progress: Callable[[int], None]) -> np.ndarray:
        """[texts, 2 units]. A text with nothing to read gives zeros."""
        vectors, numbers, lengths, _ = self.words.number(texts)
        encoded, starts = np.empty((len(texts), self.width), np.float32), starts_of(lengths)

        def longest_first(group: np.ndarray) -> np.ndarray | None:
            distinct = np.count_nonzero(np.bincount(numbers[ranges(starts[group], lengths[group])]))
            fits = max(len(group), int(distinct)) <= _SIZES[-1]
            return group[np.argsort(-lengths[group], kind="stable")] if fits else None

        def encode_share(device: int, share: np.ndarray) -> None:
            with matmul_precision(self.precision):
                for _, group in split_to_fit(share, longest_first) if len(share) else ():
                    encode_group(self._on_devices[device], group)

        def encode_group(weights: Weights, group: np.ndarray) -> None:
            sizes = lengths[group]
            distinct, own = np.unique(numbers[ranges(starts[group], sizes)], return_inverse=True)
            backward = np.repeat(2 * starts_of(sizes) + sizes - 1, sizes) - np.arange(len(own))
            halves = np.split(encoded, 2, axis=1)
            for way, read, half in zip(WAYS, (own, own[backward]), halves, strict=True):
                half[group] = _max_pooled(weights, way, vectors[distinct], read, sizes)
            on_progress(len(group))

        # A prefix tree does not split, so each device takes a share of the sentences.
        devices = min(jax.local_device_count(), 1 + len(texts) // _SIZES[0])
        if devices == 1:
            encode_share(0, np.arange(len(texts)))
        else:
            with ThreadPoolExecutor(devices) as threads:
                shares = np.array_split(np.argsort(np.array(texts, object)), devices)
                list(threads.map(encode_share, range(devices), shares))
        encoded[lengths == 0] = 0
        return encoded

    @cached_property
    def _on_devices(self) -> list[Weights]:
        return [jax.device_put(self.weights, device) for device in jax.local_devices()]


def _max_pooled(
    weights: Weights, way: str, vectors: np.ndarray, numbers: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    size = bucket_size(max(len(vectors), len(lengths)), _SIZES)
    projections, states = _begin(
        weights[f"{way}_vector"], weights[f"{way}_bias"], padded(vectors, size)
    )
    for step in trie_steps(numbers, lengths):
        states.peak.block_until_ready()  # so that Ctrl-C interrupts promptly
        states = _extend(weights[f"{way}_recurrent"], projections, states, *step)
    return np.asarray(states.peak)[: len(lengths)]


@jit
def _begin(weights: jax.Array, bias: jax.Array, vectors: jax.Array) -> tuple[jax.Array, Any]:
    zeros = jnp.zeros((len(vectors), len(bias) // 4))
    # With the bias as one more row, the large result is written once.
    projections = jnp.hstack([vectors, jnp.ones_like(vectors[:, :1])]) @ jnp.vstack([weights, bias])
    return projections, kernels.TrieStates(zeros, zeros, zeros - jnp.inf)


_extend = partial(jit, donate_argnums=2)(kernels.extend_prefixes)
