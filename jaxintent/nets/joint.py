"""A BiLSTM with an intent head and a slot head (Kim et al. 2016, section 3)."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.linen.initializers import zeros
from jaxtyping import Array, Float, Int

from jaxintent import kernels
from jaxintent.kernels.lstm import WAYS
from jaxintent.kernels.segments import Segments, spread
from jaxintent.nets.initialisers import uniform

# Adam moves each row at the full rate however rare it is; this keeps rare words from memorising.
_FEATURE_SCALE = 0.05
# A mark is one input beside hundreds.
_MARK_SCALE = 4.0


class JointNet(nn.Module):
    """`project` works on distinct words, and `__call__` on sentences. A `seed` turns on dropout."""

    vector_size: int
    hidden_size: int
    intents: int
    tags: int
    buckets: int
    feature_size: int
    normalise_vectors: bool
    max_pooling: bool
    crf: bool
    intent_hints: bool
    dropout: float
    input_dropout: float
    marks: int = 0  # columns after a word's vector, which say what lists and patterns it is in

    def declare_lstm(self) -> None:
        units, gates = self.hidden_size, 4 * self.hidden_size
        lstm = uniform(units**-0.5)
        # Vectors and features have weights apart, so that frozen vectors cost no gradient.
        widths = {"vector": self.vector_size, "feature": self.feature_size, "mark": self.marks}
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
            self.moves = self.param("moves", zeros, (self.tags + 1, self.tags))
        if self.intent_hints:
            self.hints = self.param("hints", zeros, (self.intents, self.tags))

    def project(
        self,
        vectors: Float[Array, "words vector_size+marks"],
        features: Int[Array, "words features"],
        seed: Array | None = None,
    ) -> list[Float[Array, "words gates"]]:
        """Each word's share of the gates, for each direction."""
        vectors, marks = vectors[:, : self.vector_size], vectors[:, self.vector_size :]
        if self.normalise_vectors and self.vector_size:
            vectors *= jax.lax.rsqrt(jnp.mean(vectors**2, axis=-1, keepdims=True) + 1e-12)
        parts = {"vector": vectors}
        if self.feature_size:
            parts["feature"] = _FEATURE_SCALE * self.features[features].sum(axis=1)
        if seed is not None:
            for offset, (name, part) in enumerate(parts.items(), 4):
                parts[name] = kernels.dropout(part, self.input_dropout, seed + offset)
        parts["mark"] = _MARK_SCALE * marks
        return [
            sum((parts[name] @ weights for name, weights in way.items()), bias)
            for way, bias in zip(self.inputs, self.biases, strict=True)
        ]

    def __call__(
        self,
        drives: list[Float[Array, "steps lanes gates"]],
        segments: Segments,
        count: int,
        seed: Array | None = None,
    ) -> tuple[Float[Array, "count intents"], Float[Array, "steps lanes tags"]]:
        """The logits of each sentence's intent and of each word's tag."""
        intents, tags = self.intent_bias, self.tag_bias
        # The directions meet only in these sums, so that each can keep a core to itself.
        for way, states in enumerate(kernels.bilstm(self.recurrent, drives, segments)):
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
            tags += spread(jax.nn.softmax(intents) @ self.hints, segments)
        return intents, tags

    def transitions(self, allowed: np.ndarray) -> Float[Array, "tags+1 tags"]:
        return jnp.where(allowed, self.moves if self.crf else 0.0, -jnp.inf)

    def declare(self) -> None:
        """For `init`: `setup` has made every parameter."""
