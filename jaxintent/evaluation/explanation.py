"""Explains a prediction by leave-one-out word importance and by nearest neighbours."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxintent.text.examples import Example
from jaxintent.text.predictions import Prediction
from jaxintent.text.tokens import Splitter, offsets
from jaxintent.text.vectors import unit_rows

_MAX_CHUNKS, _WORDS, _NEIGHBOURS, _BLOCK = 40, 5, 3, 512


class Evidence(NamedTuple):
    text: str
    start: int
    end: int
    weight: float  # how far the intent's log-odds fall when these words are left out


class Neighbour(NamedTuple):
    text: str
    intent: str
    similarity: float


def deciding_words(model: Any, prediction: Prediction) -> list[Evidence]:
    """Ranks words by leave-one-out importance (occlusion). A long text is scored in chunks."""
    text = prediction.text
    if not (words := offsets(text, Splitter().split(text))):
        return []
    chunks = np.array_split(np.array(words), min(len(words), _MAX_CHUNKS))
    spans = [(int(chunk[0, 0]), int(chunk[-1, 1])) for chunk in chunks]
    column = model.classes_.astype(str).tolist().index(prediction.label.name)
    scores = model.predict_proba([text, *(text[:start] + text[end:] for start, end in spans)])
    others = np.delete(scores, column, axis=1).sum(axis=1)
    whole, *without = (np.log(scores[:, column] + 1e-12) - np.log(others + 1e-12)).tolist()
    found = [
        Evidence(text[a:b], a, b, whole - odds) for (a, b), odds in zip(spans, without, strict=True)
    ]
    return sorted((e for e in found if e.weight > 0), key=lambda e: -e.weight)[:_WORDS]


class Neighbours:
    """Finds the examples nearest to a text, by cosine similarity of the model's embeddings."""

    def __init__(self, model: Any, examples: Sequence[Example], cache: Any = None) -> None:
        """`cache` is an `EmbeddingCache` for the examples only, so queries do not make it grow."""
        self._model = model
        self._examples = list(dict.fromkeys((e.text, e.intent) for e in examples))
        embed = (model.remembering(cache) if cache else model).embed
        self._vectors = unit_rows(embed([text for text, _ in self._examples]))

    def of(self, texts: Sequence[str], skip_self: bool = False) -> list[list[Neighbour]]:
        found, count = [], min(_NEIGHBOURS + skip_self, len(self._examples))
        for first in range(0, len(texts), _BLOCK):
            some = texts[first : first + _BLOCK]
            cosines = unit_rows(self._model.embed(some)) @ self._vectors.T
            for text, row in zip(some, cosines, strict=True):
                best = sorted(np.argpartition(-row, count - 1)[:count], key=lambda at: -row[at])
                near = [
                    Neighbour._make((*self._examples[at], min(float(row[at]), 1))) for at in best
                ]
                found.append([n for n in near if not (skip_self and n.text == text)][:_NEIGHBOURS])
        return found
