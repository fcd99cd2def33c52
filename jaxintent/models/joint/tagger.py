"""A trained joint net with its vocabulary: texts in, intent probabilities and slots out."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np

from jaxintent.embeddings.words.table import WordTable
from jaxintent.io.model_folder import SavedModel, prefixed, under
from jaxintent.models.calibration import in_scope, logarithm, softmax
from jaxintent.models.joint.inference import Sentences, infer
from jaxintent.models.joint.inputs import marked, number_sentences, rule_matches
from jaxintent.models.joint.likeness import Likeness, weighted_means
from jaxintent.nets.joint import JointNet
from jaxintent.text.corpus import starts_of
from jaxintent.text.features import hashed_features
from jaxintent.text.predictions import Analysis, FoundEntity
from jaxintent.text.rules import Rules
from jaxintent.text.tags import chunks, slot_kinds
from jaxintent.text.tokens import Splitter, offsets
from jaxintent.text.vectors import unit_rows
from jaxintent.training.optimisers import Params

_HASH_WIDTH = 512


@dataclass(frozen=True, eq=False)
class Tagger:
    net: JointNet
    params: Params
    splitter: Splitter
    table: WordTable
    types: Sequence[str]
    markers: bool
    rules: Rules = field(default_factory=Rules)
    likeness: Likeness | None = None

    def analyse(self, texts: Sequence[str], slots: bool, classes: int | None = None) -> Analysis:
        """An intent past the first `classes` stands for text that is out of scope."""
        typed = list(map(self.splitter.split, texts))
        sentences, matches = self._sentences(typed), rule_matches(self.rules, texts, typed)
        inputs = marked(sentences, matches, self.net.marks) if self.net.marks else sentences
        probabilities, tags, confidences = infer(
            self.net, self.params, inputs, self.markers, slots and bool(self.types)
        )
        entities = self._entities(texts, typed, starts_of(sentences.lengths), tags, confidences)
        if slots and (self.rules.closed or self.rules.direct or self.rules.values):
            entities = list(map(self.rules.resolve, texts, typed, matches, entities, strict=True))
        real, familiarity = in_scope(probabilities, classes or self.net.intents)
        if self.likeness:
            familiarity = familiarity / 2 + self.likeness.of(sentences, real.argmax(axis=1))
        if real.shape != probabilities.shape:
            real = softmax(logarithm(real))
        return Analysis(real, entities, [not words for words in typed], familiarity)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of the words' vectors beside their hashes, with more weight for rare words."""
        vectors, features, numbers, lengths = self._sentences(list(map(self.splitter.split, texts)))
        hashes = np.eye(_HASH_WIDTH, dtype=np.float32)[features[:, 0] % _HASH_WIDTH]
        words = Sentences(np.hstack([unit_rows(vectors), hashes / 2]), features, numbers, lengths)
        weights = self.likeness.weights if self.likeness else np.ones(self.net.buckets, np.float32)
        return weighted_means(words, weights[features[numbers, 0]])

    def likened_to(self, texts: Sequence[str], intents: np.ndarray) -> Tagger:
        """This tagger, with a test of how like these examples a text is."""
        sentences = self._sentences(list(map(self.splitter.split, texts)))
        likeness = Likeness.fit(sentences, intents, self.net.intents, self.net.buckets)
        return replace(self, likeness=likeness)

    def _sentences(self, typed: list[list[str]]) -> Sentences:
        words, numbers, lengths = number_sentences(typed, self.markers)
        features = hashed_features(words, self.net.buckets)
        return Sentences(self.table.lookup(words), features, numbers, lengths)

    def _entities(
        self,
        texts: Sequence[str],
        sentences: list[list[str]],
        starts: np.ndarray,
        tags: np.ndarray,
        confidences: np.ndarray,
    ) -> list[list[FoundEntity]]:
        found: list[list[FoundEntity]] = [[] for _ in texts]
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
                text = texts[owner]
                spans = offsets(text, sentences[owner])
            start, end = spans[first][0], spans[stop - 1][1]
            for name, role, group in self._kinds[kind]:
                entity = FoundEntity(name, start, end, text[start:end], confidence, role, group)
                found[owner].append(entity)
        return found

    @cached_property
    def _kinds(self) -> list[list[tuple[str, str | None, str | None]]]:
        return list(map(slot_kinds, self.types))

    def to_saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray], dict[str, bytes]]:
        sizes = [field.name for field in fields(self.net) if field.name not in ("parent", "name")]
        description = {
            "net": {name: getattr(self.net, name) for name in sizes},
            "splitter": asdict(self.splitter),
            "entity_types": list(self.types),
            "markers": self.markers,
        }
        arrays, files = self.table.to_saved()
        arrays |= prefixed("net", self.params)
        arrays |= prefixed("likeness", vars(self.likeness) if self.likeness else {})
        rules = {field.name: getattr(self.rules, field.name) for field in fields(Rules)}
        files["rules.json"] = json.dumps(rules).encode()
        return description, arrays, files

    @classmethod
    def from_saved(cls, saved: SavedModel) -> Tagger:
        description, likeness = saved.description, under("likeness", saved.arrays)
        return cls(
            JointNet(**description["net"]),
            jax.device_put(under("net", saved.arrays)),
            Splitter(**description["splitter"]),
            WordTable.from_saved(saved.arrays, saved.files),
            description["entity_types"],
            description["markers"],
            Rules(**json.loads(saved.files.get("rules.json", b"{}"))),
            Likeness(**likeness) if likeness else None,
        )
