"""What a model says about a text."""

from typing import Any, NamedTuple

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
    """`intent` leads `intent_ranking`."""

    text: str
    intent: RankedIntent
    intent_ranking: list[RankedIntent]
    entities: list[FoundEntity]

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "intent": self.intent._asdict(),
            "intent_ranking": [intent._asdict() for intent in self.intent_ranking],
            "entities": [entity._asdict() for entity in self.entities],
        }

    def abstaining(self, confidence: float = 1.0) -> "Prediction":
        """This prediction with the fallback intent ahead of the real ones."""
        fallback = RankedIntent(FALLBACK_INTENT, confidence)
        real = [intent for intent in self.intent_ranking if intent.name != FALLBACK_INTENT]
        return self._replace(intent=fallback, intent_ranking=[fallback, *real][:RANKING_LENGTH])
