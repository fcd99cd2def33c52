"""The heads of SSN's four neural baselines, on the joint model's BiLSTM."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxintent import kernels
from jaxintent.kernels.segments import Segments, broadcast, segment_sum
from jaxintent.nets.joint import JointNet

_ATTENTION_SIZE = 32


class BaselineNet(JointNet):
    """Each subclass has a `read` that gives the features of the intent and of the tags."""

    def setup(self) -> None:
        self.declare_lstm()
        self.intent_layer, self.tag_layer = nn.Dense(self.intents), nn.Dense(self.tags)
        self.intent_attention, self.slot_attention = Scores(), Scores()
        self.gate = Gate()

    def __call__(
        self,
        projections: list[jax.Array],
        segments: Segments,
        count: int,
        seed: jax.Array | None = None,
    ) -> tuple[jax.Array, jax.Array]:
        states = jnp.concatenate(kernels.bilstm(self.recurrent, projections, segments), axis=-1)
        if seed is not None:
            states = kernels.dropout(states, self.dropout, seed)
        intents, tags = self.read(states, segments, count)
        return self.intent_layer(intents), self.tag_layer(tags)

    def declare(self) -> None:
        self([jnp.zeros((1, 1, 4 * self.hidden_size))] * 2, jnp.zeros((1, 1), int), 1)

    def read(self, states: jax.Array, segments: Segments, count: int) -> tuple[jax.Array, ...]:
        raise NotImplementedError

    def sentence_context(
        self, states: jax.Array, segments: Segments, count: int
    ) -> tuple[jax.Array, jax.Array]:
        """Each direction's last state, and the mean of the states that they attend to."""
        halves = enumerate(jnp.split(states, 2, axis=-1))
        last = jnp.hstack([kernels.end_pool(h, segments, count, bool(way)) for way, h in halves])
        scores = self.intent_attention(broadcast(last, segments), states)[..., None]
        weights = jnp.exp(scores - broadcast(kernels.max_pool(scores, segments, count), segments))
        totals = jnp.maximum(segment_sum(weights, segments, count), 1)
        return last, segment_sum(weights * states, segments, count) / totals

    def word_contexts(self, states: jax.Array, segments: Segments) -> jax.Array:
        """For each word, the mean of its sentence's states that it attends to."""
        lanes, owners = states.swapaxes(0, 1), segments.T
        scores = self.slot_attention(lanes[:, :, None], lanes[:, None])
        weights = jax.nn.softmax(scores, where=owners[:, :, None] == owners[:, None])
        return (weights @ lanes).swapaxes(0, 1)


class Scores(nn.Module):
    """Additive attention: v . tanh(W query + U key)."""

    @nn.compact
    def __call__(self, queries: jax.Array, keys: jax.Array) -> jax.Array:
        hidden = jnp.tanh(nn.Dense(_ATTENTION_SIZE)(queries) + nn.Dense(_ATTENTION_SIZE)(keys))
        return nn.Dense(1, use_bias=False)(hidden)[..., 0]


class Gate(nn.Module):
    """The slot gate: v . tanh(slot context + W intent context)."""

    @nn.compact
    def __call__(self, slots: jax.Array, intents: jax.Array, segments: Segments) -> jax.Array:
        hidden = jnp.tanh(slots + broadcast(nn.Dense(slots.shape[-1])(intents), segments))
        return nn.Dense(1, use_bias=False)(hidden)


class JointSequence(BaselineNet):
    """Hakkani-Tür et al. (2016): the intent is the label of the end marker."""

    def read(self, states: jax.Array, segments: Segments, count: int) -> tuple[jax.Array, ...]:
        return kernels.end_pool(states, segments, count), states


class AttentionBiRNN(BaselineNet):
    """Liu and Lane (2016), without feeding the last tag back into the forward LSTM."""

    def read(self, states: jax.Array, segments: Segments, count: int) -> tuple[jax.Array, ...]:
        tags = jnp.concatenate([states, self.word_contexts(states, segments)], axis=-1)
        return self.sentence_context(states, segments, count)[1], tags


class SlotGatedFull(BaselineNet):
    """Goo et al. (2018), with attention for slots and for the intent."""

    def read(self, states: jax.Array, segments: Segments, count: int) -> tuple[jax.Array, ...]:
        last, context = self.sentence_context(states, segments, count)
        slots = self.word_contexts(states, segments)
        return last + context, states + slots * self.gate(slots, context, segments)


class SlotGatedIntent(SlotGatedFull):
    """Goo et al. (2018), with attention for the intent alone."""

    def word_contexts(self, states: jax.Array, segments: Segments) -> jax.Array:
        return states


NETS = {
    "joint-seq": JointSequence,
    "attention": AttentionBiRNN,
    "slot-gated-full": SlotGatedFull,
    "slot-gated-intent": SlotGatedIntent,
}
