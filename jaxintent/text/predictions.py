"""What a model says about a text."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxintent.text.examples import title_of

FALLBACK_INTENT = "nlu_fallback"
RANKING_LENGTH = 10


def outside_labels(out_of_scope: object, retrieval_intents: Collection[str] = ()) -> set[str]:
    """The labels of text that is to be refused. `a` also names the retrieval intents `a/b`."""
    named = {FALLBACK_INTENT} if out_of_scope is None else {FALLBACK_INTENT, str(out_of_scope)}
    return named | {label for label in retrieval_intents if label.partition("/")[0] in named}


class RankedIntent(NamedTuple):
    name: str
    confidence: float


class FoundEntity(NamedTuple):
    entity: str
    start: int
    end: int
    value: Any
    confidence: float
    role: str | None = None
    group: str | None = None
    direct: bool = False  # found by a list, a pattern or Duckling alone
    additional_info: dict[str, Any] | None = None  # Duckling's whole value

    @property
    def title(self) -> str:
        return title_of(self)

    def to_dict(self) -> dict[str, Any]:
        """`confidence_entity` is the name that Rasa's clients read."""
        fields = dict(zip(self._fields[:5], self, strict=False), confidence_entity=self.confidence)
        optional = {"role": self.role, "group": self.group, "additional_info": self.additional_info}
        return fields | {name: value for name, value in optional.items() if value}


class Prediction(NamedTuple):
    """`names` and `confidences` are the ranking, best first.

    They are plain tuples, which Python's garbage collector need not follow: an object for each
    ranked intent would slow a bulk `parse` by a third.
    """

    text: str
    names: tuple[str, ...]
    confidences: tuple[float, ...]
    entities: list[FoundEntity]
    familiarity: float = 0.0  # how like the training data the text is, on the model's own scale
    responses: tuple[RankedIntent, ...] = ()  # the labels `a/b`, where `a` is the best real intent

    @property
    def intent(self) -> RankedIntent:
        return RankedIntent(self.names[0], self.confidences[0])

    @property
    def intent_ranking(self) -> list[RankedIntent]:
        return list(map(RankedIntent, self.names, self.confidences, strict=True))

    @property
    def label(self) -> RankedIntent:
        """The best real intent as the training data names it, even where the model abstains."""
        real = (intent for intent in self.intent_ranking if intent.name != FALLBACK_INTENT)
        return self.responses[0] if self.responses else next(real, self.intent)

    def to_dict(self) -> dict[str, Any]:
        ranking = zip(self.names, self.confidences, strict=True)
        return {
            "text": self.text,
            "intent": self.intent._asdict(),
            "intent_ranking": [{"name": name, "confidence": value} for name, value in ranking],
            "entities": list(map(self._entity_dict, self.entities)),
            **({"response_selector": self._response_selector()} if self.responses else {}),
        }

    def abstaining(self) -> Prediction:
        """This prediction with the fallback intent ahead of the real ones."""
        real = [intent for intent in self.intent_ranking if intent.name != FALLBACK_INTENT]
        ranking = [(FALLBACK_INTENT, 1.0), *real][:RANKING_LENGTH]
        names, confidences = zip(*ranking, strict=True)
        return self._replace(names=names, confidences=confidences)

    def _entity_dict(self, entity: FoundEntity) -> dict[str, Any]:
        """Rasa's Duckling entities also have their `text`, since `value` no longer holds it."""
        if entity.additional_info and entity.value != (
            typed := self.text[entity.start : entity.end]
        ):
            return entity.to_dict() | {"text": typed}
        return entity.to_dict()

    def _response_selector(self) -> dict[str, Any]:
        ranking = [{"intent_response_key": n, "confidence": c} for n, c in self.responses]
        best = self.responses[0].name
        response = ranking[0] | {"utter_action": f"utter_{best}"}
        intent = best.partition("/")[0]
        return {
            "all_retrieval_intents": [intent],
            intent: {"response": response, "ranking": ranking},
        }


class Analysis(NamedTuple):
    probabilities: np.ndarray
    entities: list[list[FoundEntity]]
    blank: list[bool]  # texts with no words; their probabilities are even
    familiarity: np.ndarray

    def predictions(
        self,
        texts: Sequence[str],
        classes: np.ndarray,
        threshold: float = -math.inf,
        retrieval: Collection[str] = (),
    ) -> Iterator[Prediction]:
        """Texts that are less familiar than `threshold` get the fallback intent."""
        labels = classes.astype(str).astype(object)
        names, probabilities, responses = labels, self.probabilities, [()] * len(texts)
        if retrieval:
            names, probabilities, responses = _grouped(labels, probabilities, retrieval)
        order = np.argsort(-probabilities, axis=1, kind="stable")[:, :RANKING_LENGTH]
        confidences = np.take_along_axis(probabilities, order, axis=1)
        rankings = (map(tuple, array.tolist()) for array in (names[order], confidences))
        rest = self.entities, self.familiarity.tolist(), responses
        predictions = map(Prediction, texts, *rankings, *rest, strict=True)
        for prediction, blank in zip(predictions, self.blank, strict=True):
            refused = blank or prediction.familiarity < threshold
            yield prediction.abstaining() if refused else prediction


def _grouped(
    labels: np.ndarray, probabilities: np.ndarray, retrieval: Collection[str]
) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    """Sums the labels `a/b` into `a`, and ranks those of each text's best intent."""
    heads = [label.partition("/")[0] if label in retrieval else label for label in labels]
    names, groups = np.unique(heads, return_inverse=True)
    sums = np.zeros((len(names), len(probabilities)))
    np.add.at(sums, groups, probabilities.T)
    responses = []
    for row, best in zip(probabilities, sums.argmax(axis=0), strict=True):
        (members,) = (groups == best).nonzero()
        members = members[np.argsort(-row[members], kind="stable")[:RANKING_LENGTH]]
        ranked = map(RankedIntent, labels[members], row[members].tolist(), strict=True)
        responses.append(tuple(ranked) if labels[members[0]] in retrieval else ())
    return names.astype(object), np.minimum(sums.T, 1), responses
