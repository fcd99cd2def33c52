"""The BiLSTM stage: words in; intent probabilities and slots out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np

from jaxintent.encoders.word_table import WordTable
from jaxintent.entities.boundaries import Boundaries
from jaxintent.nets.joint import JointNet, resized_params
from jaxintent.pipeline.calibration import in_scope, logarithm, softmax
from jaxintent.pipeline.centroids import IntentCentroids, weighted_means
from jaxintent.pipeline.stages import Messages
from jaxintent.pipeline.tagger_batches import infer
from jaxintent.pipeline.tagger_inputs import Sentences, number_sentences, with_gazetteer_features
from jaxintent.pipeline.token_features import Context, per_token
from jaxintent.text.buckets import rounded_up
from jaxintent.text.corpus import starts_of
from jaxintent.text.features import hashed_features
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.tags import chunks, slot_kinds, tag_count
from jaxintent.text.tokens import offsets
from jaxintent.text.vectors import unit_rows

_HASH_WIDTH = 512


@dataclass(frozen=True, eq=False)
class Tagger:
    net: JointNet
    params: dict[str, Any]
    table: WordTable
    types: Sequence[str]
    markers: bool  # whether each sentence gets a begin and an end marker
    centroids: IntentCentroids | None = None
    rounds_sizes: bool = False
    boundaries: Boundaries | None = None
    reads_shapes: bool = False  # whether each running word has inputs of its own
    cased: bool = False
    context: Context | None = None

    @cached_property
    def padded_net(self) -> JointNet:
        """The net that is run. Rounding its sizes up lets small bots share compiled programs."""
        if not self.rounds_sizes:
            return self.net
        return self.net.clone(
            intents=rounded_up(self.net.intents, 8),
            tags=tag_count(rounded_up(len(self.types), 4)),
            gazetteer_size=rounded_up(self.net.gazetteer_size, 24),
        )

    def tag(
        self,
        messages: Messages,
        classes: int,
        slots: bool,
        states: np.ndarray | None = None,
        intents: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray, list[list[FoundEntity]]]:
        """Each text's intent probabilities, its in-scope score and, with `slots`, its entities.

        A tagger with a `context` needs the token `states` and the head's probabilities, `intents`.
        """
        net, sentences = self.padded_net, self.sentences(messages)
        context = self.context.project(states) if self.context and states is not None else None
        inputs = self.inputs(sentences, messages, context, intents)
        probabilities, tags, confidences = infer(
            net, self._on_device, inputs, self.markers, slots and bool(self.types)
        )
        real, familiarity = in_scope(probabilities, classes)
        if self.centroids:
            familiarity = familiarity / 2 + self.centroids.similarity(sentences, real.argmax(1))
        if real.shape != probabilities.shape:
            real = softmax(logarithm(real))
        starts = starts_of(sentences.lengths)
        entities = self._entities(messages, starts, tags, confidences)
        if self.boundaries:
            entities = list(map(self.boundaries.mend, messages.texts, entities, strict=True))
        return real, familiarity, entities

    def inputs(
        self,
        sentences: Sentences,
        messages: Messages,
        context: np.ndarray | None,
        intents: np.ndarray | None,
    ) -> Sentences:
        """The words with all their columns, as the net reads them."""
        if self.reads_shapes:
            sentences = per_token(sentences, messages, self.cased, context, intents)
        width = self.net.vector_size + self.padded_net.gazetteer_size
        return with_gazetteer_features(sentences, messages, width)

    def embed(self, messages: Messages) -> np.ndarray:
        """The IDF-weighted mean of each text's word vectors and hashed words."""
        sentences = vectors, features, numbers, _ = self.sentences(messages)
        hashes = np.eye(_HASH_WIDTH, dtype=np.float32)[features[:, 0] % _HASH_WIDTH]
        words = sentences._replace(vectors=np.hstack([unit_rows(vectors), hashes / 2]))
        idf = self.centroids.weights if self.centroids else np.ones(self.net.buckets, np.float32)
        return weighted_means(words, idf[features[numbers, 0]])

    def sentences(self, messages: Messages) -> Sentences:
        words, numbers, lengths = number_sentences(
            [r.tagger_words for r in messages.readings], self.markers
        )
        features = hashed_features(words, self.net.buckets)
        return Sentences(self.table.lookup(words), features, numbers, lengths)

    def _entities(
        self, messages: Messages, starts: np.ndarray, tags: np.ndarray, confidences: np.ndarray
    ) -> list[list[FoundEntity]]:
        found: list[list[FoundEntity]] = [[] for _ in starts]
        if not tags.any():
            return found
        firsts, stops, types = chunks(tags)
        owners = np.searchsorted(starts, firsts, side="right") - 1
        base = starts[owners] + self.markers
        least = np.minimum.reduceat(confidences, firsts)
        columns = (
            c[(types >= 0) & (types < len(self.types))].tolist()
            for c in (owners, firsts - base, stops - base, types, least)
        )
        for owner, first, stop, kind, confidence in zip(*columns, strict=True):
            if not found[owner]:
                text = messages.texts[owner]
                spans = offsets(text, messages.words[owner])
            start, end = spans[first][0], spans[stop - 1][1]
            for name, role, group in self._kinds[kind]:
                entity = FoundEntity(name, start, end, text[start:end], confidence, role, group)
                found[owner].append(entity)
        return found

    @cached_property
    def _kinds(self) -> list[list[tuple[str, str | None, str | None]]]:
        return list(map(slot_kinds, self.types))

    @cached_property
    def _on_device(self) -> dict[str, Any]:
        return jax.device_put(resized_params(self.params, self.net, self.padded_net))
