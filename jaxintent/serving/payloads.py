"""Rasa's button payloads, such as `/inform{"city": "Oslo"}`, which name their own intent."""

import re
from collections.abc import Collection

import orjson

from jaxintent.text.predictions import FoundEntity, Prediction, RankedIntent

_PAYLOAD = re.compile(r"\s*+/([^{@]++)(?:@(\d*+\.?\d++))?\s*+(\{.*\})?\s*+", re.DOTALL)
_NAME = re.compile(r"[\w.+#-]+(/[\w.+#-]+)?")


def button_payload(
    text: str, labels: Collection[str], retrieval: Collection[str]
) -> Prediction | None:
    """The intent need not be one of the model's `labels`: many have a button and no examples."""
    if not text.lstrip().startswith("/") or not (match := _PAYLOAD.fullmatch(text)):
        return None
    name, confidence = match[1].strip(), min(float(match[2] or 1), 1.0)
    if not (_NAME.fullmatch(name) or name in labels):
        return None
    try:
        fields = orjson.loads(match[3] or "{}")
        orjson.dumps([[[[[fields]]]]])  # It must not be nested too deeply to send back.
    except orjson.JSONDecodeError, orjson.JSONEncodeError:
        fields = {}  # as Rasa does
    entities = [
        FoundEntity(entity, match.start(3), match.end(3), value, 1.0)
        for entity, values in fields.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    if name in retrieval:
        responses = (RankedIntent(name, confidence),)
        return Prediction(text, (name.partition("/")[0],), (confidence,), entities, 0, responses)
    return Prediction(text, (name,), (confidence,), entities)
