"""A trained joint net with its vocabulary: texts in, intent probabilities and slots out."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxintent import kernels
from jaxintent.embeddings.table import WordTable
from jaxintent.io.model_folder import SavedModel
from jaxintent.kernels.segments import begins
from jaxintent.models.joint_inputs import number_sentences
from jaxintent.nets.joint import JointNet
from jaxintent.text.corpus import ranges, starts_of
from jaxintent.text.examples import MAX_CHARACTERS
from jaxintent.text.features import hashed_features
from jaxintent.text.packing import fill
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.tags import OUTSIDE, allowed_moves, chunks
from jaxintent.text.tokens import Splitter, offsets
from jaxintent.training.compiling import jit
from jaxintent.training.optimisers import Params

# The only shapes that are ever compiled: blocks of distinct words, and (steps, lanes) of batches.
_FEW_WORDS, _MANY_WORDS = 16, 256
_ONE_SHORT, _SEVERAL, _BULK = (16, 1), (64, 2), (64, 32)
_LONG, _LONGEST = (512, 2), (MAX_CHARACTERS + 2, 1)


class Analysis(NamedTuple):
    probabilities: np.ndarray
    entities: list[list[FoundEntity]]
    blank: list[bool]  # texts with no words; their probabilities are even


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
        blank = [not sentence for sentence in sentences]
        slots = slots and bool(self.types)
        probabilities = np.full((len(texts), self.net.intents), 1 / self.net.intents, np.float32)
        tags, confidences = np.zeros(len(numbers), np.int32), np.zeros(len(numbers), np.float32)
        drives, starts = self._drives(words), starts_of(lengths)
        for group, shape in _groups(np.where(blank, 0, lengths)):
            members = ranges(starts[group], lengths[group])
            probabilities[group], *tagged = self._run(
                drives, numbers[members], lengths[group], shape, slots
            )
            if slots:
                tags[members], confidences[members] = tagged
        return Analysis(
            probabilities, self._entities(texts, sentences, starts, tags, confidences), blank
        )

    def _drives(self, words: list[str]) -> list[np.ndarray]:
        size = _FEW_WORDS if len(words) <= 4 * _FEW_WORDS else _MANY_WORDS
        inputs = self.table.lookup(words), hashed_features(words, self.net.buckets)
        blocks = [
            _project(self.net, self.params, *(_block(array, first, size) for array in inputs))
            for first in range(0, len(words), size)
        ]
        return [np.concatenate(way) for way in zip(*blocks, strict=True)]

    def _run(
        self,
        drives: list[np.ndarray],
        numbers: np.ndarray,
        lengths: np.ndarray,
        shape: tuple[int, int],
        slots: bool,
    ) -> list[np.ndarray]:
        """Each sentence's probabilities and, with `slots`, each word's tag and confidence."""
        seats = _seats(*shape)
        packing = fill(lengths, *shape, seats)
        places = packing.places()
        results = [
            _tag(self.net, self.markers, slots, self.params, [d[words] for d in drives], segments)
            for words, segments in zip(
                packing.lay(places, numbers), packing.segments(places), strict=True
            )
        ]
        probabilities, *tagged = (np.concatenate(part) for part in zip(*results, strict=True))
        in_order = probabilities[packing.batch * seats + packing.seat]
        return [in_order, *(part.ravel()[places] for part in tagged)]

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
        arrays |= {f"net/{name}": np.asarray(array) for name, array in self.params.items()}
        return description, arrays, files

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "Tagger":
        description = saved.description
        params = {k[4:]: array for k, array in saved.arrays.items() if k.startswith("net/")}
        return cls(
            JointNet(**description["net"]),
            jax.device_put(params),
            Splitter(**description["splitter"]),
            WordTable.from_saved(saved.arrays, saved.files),
            description["entity_types"],
            description["markers"],
        )


def _groups(lengths: np.ndarray) -> Iterator[tuple[np.ndarray, tuple[int, int]]]:
    """The sentences that share each shape. Those of length 0 are in none."""
    total = lengths[lengths <= _BULK[0]].sum()
    usual = _ONE_SHORT if total <= _ONE_SHORT[0] else _SEVERAL if total <= 512 else _BULK
    classes = np.searchsorted([0, _BULK[0], _LONG[0]], lengths)
    for index, shape in enumerate((usual, _LONG, _LONGEST), 1):
        if len(group := np.flatnonzero(classes == index)):
            yield group, shape


def _seats(steps: int, lanes: int) -> int:
    """The most sentences in a batch."""
    return 16 * lanes if steps > _ONE_SHORT[0] else 2


def _block(array: np.ndarray, first: int, size: int) -> np.ndarray:
    block = np.zeros((size, array.shape[1]), array.dtype)
    rows = array[first : first + size]
    block[: len(rows)] = rows
    return block


@partial(jit, static_argnums=0)
def _project(net: JointNet, params: Params, vectors: jax.Array, features: jax.Array) -> Any:
    return net.apply({"params": params}, vectors, features, method="project")


@partial(jit, static_argnums=(0, 1, 2))
def _tag(
    net: JointNet, markers: bool, slots: bool, params: Params, drives: list, segments: jax.Array
) -> tuple[jax.Array, ...]:
    net = net.bind({"params": params})
    intents, logits = net(drives, segments, _seats(*segments.shape))
    if not slots:
        return (jax.nn.softmax(intents),)
    if markers:
        edges = begins(segments) | begins(segments, reverse=True)
        logits = jnp.where(edges[..., None] & (np.arange(net.tags) != OUTSIDE), -jnp.inf, logits)
    moves = net.transitions(allowed_moves(net.tags))
    tags = kernels.viterbi(logits, moves, segments)
    marginals = kernels.crf_marginals(logits, moves, segments)
    confidences = jnp.take_along_axis(marginals, tags[..., None], axis=-1)[..., 0]
    return jax.nn.softmax(intents), tags, jnp.minimum(confidences, 1)
