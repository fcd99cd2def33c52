"""What a model says about a text."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

FALLBACK_INTENT = "nlu_fallback"
RANKING_LENGTH = 10


class RankedIntent(NamedTuple):
    name: str
    confidence: float


class FoundEntity(NamedTuple):
    entity: str
    start: int
    end: int
    value: str
    confidence: float


class Prediction(NamedTuple):
    """`names` and `confidences` are the ranking, best first.

    They are plain tuples, which Python's garbage collector need not follow: an object for each
    ranked intent would slow a bulk `parse` by a third.
    """

    text: str
    names: tuple[str, ...]
    confidences: tuple[float, ...]
    entities: list[FoundEntity]

    @property
    def intent(self) -> RankedIntent:
        return RankedIntent(self.names[0], self.confidences[0])

    @property
    def intent_ranking(self) -> list[RankedIntent]:
        return list(map(RankedIntent, self.names, self.confidences))

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "intent": self.intent._asdict(),
            "intent_ranking": [intent._asdict() for intent in self.intent_ranking],
            "entities": [entity._asdict() for entity in self.entities],
        }

    def abstaining(self, confidence: float = 1.0) -> "Prediction":
        """This prediction with the fallback intent ahead of the real ones."""
        real = [intent for intent in self.intent_ranking if intent.name != FALLBACK_INTENT]
        ranking = [(FALLBACK_INTENT, confidence), *real][:RANKING_LENGTH]
        names, confidences = zip(*ranking, strict=True)
        return self._replace(names=names, confidences=confidences)


class Analysis(NamedTuple):
    probabilities: np.ndarray
    entities: list[list[FoundEntity]]
    blank: list[bool]  # texts with no words; their probabilities are even

    def predictions(self, texts: Sequence[str], classes: np.ndarray) -> Iterator[Prediction]:
        order = np.argsort(-self.probabilities, axis=1, kind="stable")[:, :RANKING_LENGTH]
        names = classes.astype(str).astype(object)[order]
        confidences = np.take_along_axis(self.probabilities, order, axis=1)
        rankings = (map(tuple, array.tolist()) for array in (names, confidences))
        predictions = map(Prediction, texts, *rankings, self.entities)
        for prediction, blank in zip(predictions, self.blank, strict=True):
            yield prediction.abstaining() if blank else prediction
