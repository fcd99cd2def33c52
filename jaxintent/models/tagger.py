"""A trained joint net with its vocabulary: texts in, intent probabilities and slots out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import jax
import numpy as np

from jaxintent.embeddings.table import WordTable
from jaxintent.io.model_folder import SavedModel, prefixed, under
from jaxintent.models.inference import Sentences, infer
from jaxintent.models.joint_inputs import number_sentences
from jaxintent.nets.joint import JointNet
from jaxintent.text.corpus import starts_of
from jaxintent.text.features import hashed_features
from jaxintent.text.predictions import Analysis, FoundEntity
from jaxintent.text.tags import chunks
from jaxintent.text.tokens import Splitter, offsets
from jaxintent.training.optimisers import Params


@dataclass(frozen=True, eq=False)
class Tagger:
    net: JointNet
    params: Params
    splitter: Splitter
    table: WordTable
    types: Sequence[str]
    markers: bool

    def analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        sentences = list(map(self.splitter.split, texts))
        words, numbers, lengths = number_sentences(sentences, self.markers)
        inputs = self.table.lookup(words), hashed_features(words, self.net.buckets)
        probabilities, tags, confidences = infer(
            self.net,
            self.params,
            Sentences(*inputs, numbers, lengths),
            self.markers,
            slots and bool(self.types),
        )
        entities = self._entities(texts, sentences, starts_of(lengths), tags, confidences)
        return Analysis(probabilities, entities, [not sentence for sentence in sentences])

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
            c[types >= 0].tolist() for c in (owners, firsts - base, stops - base, types, least)
        )
        for owner, first, stop, kind, confidence in zip(*columns, strict=True):
            if not found[owner]:
                text = texts[owner]
                spans = offsets(text, sentences[owner])
            start, end = spans[first][0], spans[stop - 1][1]
            found[owner].append(
                FoundEntity(self.types[kind], start, end, text[start:end], confidence)
            )
        return found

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
        return description, arrays, files

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "Tagger":
        description = saved.description
        return cls(
            JointNet(**description["net"]),
            jax.device_put(under("net", saved.arrays)),
            Splitter(**description["splitter"]),
            WordTable.from_saved(saved.arrays, saved.files),
            description["entity_types"],
            description["markers"],
        )
