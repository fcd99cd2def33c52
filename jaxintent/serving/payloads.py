"""Rasa's button payloads, such as `/inform{"city": "Oslo"}`, which name their own intent."""

import re
from typing import Any

import orjson

from jaxintent.errors import InputError
from jaxintent.text.predictions import FALLBACK_INTENT, FoundEntity, Prediction, RankedIntent

Intents = frozenset[str] | None

# Each value becomes an entity that repeats its name, so these two bound the size of the reply.
MAX_VALUES, MAX_NAME_CHARACTERS = 5000, 100

_RASA_DEFAULT_INTENTS = {"restart", "back", "out_of_scope", "session_start", FALLBACK_INTENT}
_PAYLOAD = re.compile(
    r"\s*+/([^{@]++)(?:@([0-9]++\.?[0-9]*+|\.[0-9]++))?\s*+(\{.*\})?\s*+", re.DOTALL
)


class PayloadTooLargeError(Exception):
    """A request's payloads are over a limit, which the message states."""


class PayloadReader:
    """Reads payloads that name an intent of the model, of its domain, or of Rasa's defaults."""

    def __init__(self, model: Any) -> None:
        self._heads = {label: label.partition("/")[0] for label in model.retrieval_intents}
        learned = {*model.classes_.astype(str).tolist(), *self._heads.values(), FALLBACK_INTENT}
        self._known = learned | _RASA_DEFAULT_INTENTS | set(model.domain_intents or ())
        self._button_only = self._known - learned

    def for_model(self, intents: Intents) -> Intents:
        """Checks a request's `intents`, and leaves out those that only a payload can give."""
        if intents is None:
            return None
        if unknown := intents - self._known:
            raise InputError(f"this model has no intent {min(unknown)!r}")
        return intents - self._button_only

    def read(self, texts: list[str], intents: Intents) -> list[Prediction | None]:
        """Returns each payload's prediction, and None for each text that the model must parse."""
        predictions, values = list[Prediction | None](), 0
        for text in texts:
            predictions.append(found := self._read(text, intents))
            if found and (values := values + len(found.entities)) > MAX_VALUES:
                raise PayloadTooLargeError(f"the payloads hold over {MAX_VALUES:,} entity values")
        return predictions

    def _read(self, text: str, intents: Intents) -> Prediction | None:
        if not (match := _PAYLOAD.fullmatch(text)):
            return None
        name, confidence = match[1].strip(), min(float(match[2] or 1), 1.0)
        intent = self._heads.get(name, name)
        if name not in self._known or (intents is not None and intents.isdisjoint((name, intent))):
            return None
        responses = (RankedIntent(name, confidence),) if name in self._heads else ()
        return Prediction(text, (intent,), (confidence,), _entities(match), responses=responses)


def _entities(match: re.Match[str]) -> list[FoundEntity]:
    try:
        fields = orjson.loads(match[3] or "{}")
        orjson.dumps([[[[[fields]]]]])  # It must not be nested too deeply to send back.
    except orjson.JSONDecodeError, orjson.JSONEncodeError:
        return []  # Rasa too keeps the intent and ignores entities that it cannot read.
    if any(len(name) > MAX_NAME_CHARACTERS for name in fields):
        cause = f"an entity's name in a payload is over {MAX_NAME_CHARACTERS} characters"
        raise PayloadTooLargeError(cause)
    return [
        FoundEntity(entity, match.start(3), match.end(3), value, 1.0)
        for entity, values in fields.items()
        for value in (values if isinstance(values, list) else [values])
    ]
