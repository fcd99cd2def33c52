"""Why a model answered as it did: the words that decided, and the nearest examples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxintent.embeddings.sentences.cache import EmbeddingCache
from jaxintent.text.examples import Example
from jaxintent.text.predictions import Prediction
from jaxintent.text.tokens import Splitter, offsets
from jaxintent.text.vectors import unit_rows

_MAX_PARTS, _WORDS, _NEIGHBOURS, _BLOCK = 40, 5, 3, 512


class Evidence(NamedTuple):
    text: str
    start: int
    end: int
    weight: float  # the log-odds that the intent loses without it


class Neighbour(NamedTuple):
    text: str
    intent: str
    similarity: float


def deciding_words(model: Any, prediction: Prediction) -> list[Evidence]:
    """Each word is left out in turn; in a long text, each run of words. The weightiest first."""
    text = prediction.text
    if not (words := offsets(text, Splitter().split(text))):
        return []
    runs = np.array_split(np.array(words), min(len(words), _MAX_PARTS))
    spans = [(int(run[0, 0]), int(run[-1, 1])) for run in runs]
    column = model.classes_.astype(str).tolist().index(prediction.label.name)
    shares = model.predict_proba([text, *(text[:start] + text[end:] for start, end in spans)])
    others = np.delete(shares, column, axis=1).sum(axis=1)
    whole, *without = (np.log(shares[:, column] + 1e-12) - np.log(others + 1e-12)).tolist()
    found = [
        Evidence(text[a:b], a, b, whole - odds) for (a, b), odds in zip(spans, without, strict=True)
    ]
    return sorted((e for e in found if e.weight > 0), key=lambda e: -e.weight)[:_WORDS]


class Neighbours:
    """Finds the examples nearest to a text, by the cosine of the model's own vectors."""

    def __init__(
        self, model: Any, examples: Sequence[Example], cache: EmbeddingCache | None = None
    ) -> None:
        """The `cache` serves the examples alone, so that it does not grow with each question."""
        self._model = model
        self._examples = list(dict.fromkeys((e.text, e.intent) for e in examples))
        embed = (model.remembering(cache) if cache else model).embed
        self._vectors = unit_rows(embed([text for text, _ in self._examples]))

    def of(self, texts: Sequence[str], but_itself: bool = False) -> list[list[Neighbour]]:
        found, count = [], min(_NEIGHBOURS + but_itself, len(self._examples))
        for first in range(0, len(texts), _BLOCK):
            some = texts[first : first + _BLOCK]
            cosines = unit_rows(self._model.embed(some)) @ self._vectors.T
            for text, row in zip(some, cosines, strict=True):
                best = sorted(np.argpartition(-row, count - 1)[:count], key=lambda at: -row[at])
                near = [
                    Neighbour._make((*self._examples[at], min(float(row[at]), 1))) for at in best
                ]
                found.append([n for n in near if not (but_itself and n.text == text)][:_NEIGHBOURS])
        return found
