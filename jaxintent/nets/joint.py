"""A BiLSTM with an intent head and a slot head (Kim et al. 2016, section 3)."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.linen.initializers import zeros
from jaxtyping import Array, Float, Int

from jaxintent import kernels
from jaxintent.kernels.lstm import WAYS
from jaxintent.kernels.segments import Segments, broadcast
from jaxintent.nets.initialisers import uniform

# Adam moves each row at the full rate however rare it is; this keeps rare words from memorising.
_FEATURE_SCALE = 0.05
# A gazetteer feature is one input beside hundreds, so it is scaled up.
_GAZETTEER_SCALE = 4.0


class JointNet(nn.Module):
    """`project` works on distinct words, and `__call__` on sentences. A `seed` turns on dropout."""

    vector_size: int
    hidden_size: int
    intents: int
    tags: int
    dropout: float
    # The defaults of the rest give the paper's net.
    buckets: int = 2048  # of hashed word features
    feature_size: int = 0
    gazetteer_size: int = 0  # columns after a word's vector, for its list and pattern matches
    normalise_vectors: bool = False
    max_pooling: bool = False
    crf: bool = False
    intent_hints: bool = False  # a bias on the tags, learned for each intent
    input_dropout: float = 0.0

    def declare_lstm(self) -> None:
        units, gates = self.hidden_size, 4 * self.hidden_size
        lstm = uniform(units**-0.5)
        # Vectors and features have weights apart, so that frozen vectors cost no gradient.
        widths = {"vector": self.vector_size, "feature": self.feature_size}
        widths["gazetteer"] = self.gazetteer_size
        self.inputs = [
            {k: self.param(f"{way}_{k}", lstm, (n, gates)) for k, n in widths.items() if n}
            for way in WAYS
        ]
        self.biases = [self.param(f"{way}_bias", zeros, (gates,)) for way in WAYS]
        self.recurrent = [self.param(f"{way}_recurrent", lstm, (units, gates)) for way in WAYS]

    def setup(self) -> None:
        self.declare_lstm()
        units, head = self.hidden_size, uniform((2 * self.hidden_size) ** -0.5)
        self.intent_weights = [
            self.param(f"{way}_intent", head, (units, self.intents)) for way in WAYS
        ]
        self.intent_bias = self.param("intent_bias", zeros, (self.intents,))
        self.tag_weights = [self.param(f"{way}_tag", head, (units, self.tags)) for way in WAYS]
        self.tag_bias = self.param("tag_bias", zeros, (self.tags,))
        if self.feature_size:
            # From zeros, so that a feature that training never met says nothing.
            self.features = self.param("features", zeros, (self.buckets, self.feature_size))
        if self.crf:
            self.transitions = self.param("transitions", zeros, (self.tags + 1, self.tags))
        if self.intent_hints:
            self.hints = self.param("hints", zeros, (self.intents, self.tags))

    def project(
        self,
        vectors: Float[Array, "words vector_size+gazetteer_size"],
        features: Int[Array, "words features"],
        seed: Array | None = None,
    ) -> list[Float[Array, "words gates"]]:
        """The LSTM's input projection, x @ W + b, of each word in each direction."""
        vectors, gazetteer = vectors[:, : self.vector_size], vectors[:, self.vector_size :]
        if self.normalise_vectors and self.vector_size:
            vectors *= jax.lax.rsqrt(jnp.mean(vectors**2, axis=-1, keepdims=True) + 1e-12)
        parts = {"vector": vectors}
        if self.feature_size:
            parts["feature"] = _FEATURE_SCALE * self.features[features].sum(axis=1)
        if seed is not None:
            for offset, (name, part) in enumerate(parts.items(), 4):
                parts[name] = kernels.dropout(part, self.input_dropout, seed + offset)
        parts["gazetteer"] = _GAZETTEER_SCALE * gazetteer
        return [
            sum((parts[name] @ weights for name, weights in way.items()), bias)
            for way, bias in zip(self.inputs, self.biases, strict=True)
        ]

    def __call__(
        self,
        projections: list[Float[Array, "steps lanes gates"]],
        segments: Segments,
        count: int,
        seed: Array | None = None,
    ) -> tuple[Float[Array, "count intents"], Float[Array, "steps lanes tags"]]:
        """The logits of each sentence's intent and of each word's tag."""
        intents, tags = self.intent_bias, self.tag_bias
        # The directions meet only in these sums, so that each can keep a core to itself.
        for way, states in enumerate(kernels.bilstm(self.recurrent, projections, segments)):
            if self.max_pooling:
                pooled = kernels.max_pool(states, segments, count)
            else:
                pooled = kernels.end_pool(states, segments, count, reverse=bool(way))
            if seed is not None:
                states = kernels.dropout(states, self.dropout, seed + way)
                pooled = kernels.dropout(pooled, self.dropout, seed + way + 2)
            intents += pooled @ self.intent_weights[way]
            tags += states.reshape(segments.size, -1) @ self.tag_weights[way]
        tags = tags.reshape(*segments.shape, -1)
        if self.intent_hints:
            tags += broadcast(jax.nn.softmax(intents) @ self.hints, segments)
        return intents, tags

    def masked_transitions(self, allowed: np.ndarray) -> Float[Array, "tags+1 tags"]:
        return jnp.where(allowed, self.transitions if self.crf else 0.0, -jnp.inf)

    def declare(self) -> None:
        """For `init`: `setup` has made every parameter."""


def resized_params(params: dict[str, Any], old: JointNet, new: JointNet) -> dict[str, Any]:
    """Pads or cuts a net's parameters to another number of intents, tags and gazetteer columns."""
    if old is new:
        return params
    gates, units, padding = 4 * new.hidden_size, new.hidden_size, padding_biases(old, new)
    shapes = {"intent": (units, new.intents), "tag": (units, new.tags)}
    shapes |= {"gazetteer": (new.gazetteer_size, gates), "hints": (new.intents, new.tags)}
    sizes = shapes | {"intent_bias": (new.intents,), "tag_bias": (new.tags,)}

    def resized(name: str, array: np.ndarray) -> np.ndarray:
        if name == "transitions":  # The last row is the start's.
            parts = fitted(array[:-1], (new.tags, new.tags)), fitted(array[-1:], (1, new.tags))
            return np.vstack(parts)
        shape = sizes.get(name.removeprefix("forward_").removeprefix("backward_"))
        return fitted(array, shape) + padding.get(name, np.float32(0)) if shape else array

    def fitted(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        cut = array[tuple(map(slice, shape))]
        return np.pad(cut, [(0, size - had) for size, had in zip(shape, cut.shape, strict=True)])

    return {name: resized(name, array) for name, array in jax.device_get(params).items()}


def padding_biases(net: JointNet, padded: JointNet) -> dict[str, np.ndarray]:
    """Biases that rule out the intents and tags that only `padded` has."""
    sizes = {"intent_bias": (net.intents, padded.intents), "tag_bias": (net.tags, padded.tags)}
    biases = {k: np.float32(-40) * (np.arange(new) >= old) for k, (old, new) in sizes.items()}
    return {} if padded is net else biases
