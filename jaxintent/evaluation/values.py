"""Compares the values of entities with those that the examples give."""

from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

from jaxintent.text.examples import Example, label_of
from jaxintent.text.predictions import Prediction


def value_checks(example: Example, prediction: Prediction) -> list[bool]:
    """For each slot that is labelled with a value other than its text, whether it got that value.

    The entity must overlap the slot, but its edges may differ.
    """
    return [
        any(
            label_of(found) == gold.label
            and found.start < gold.end
            and gold.start < found.end
            and same_value(gold.value, found.value)
            for found in prediction.entities
        )
        for gold in example.entities
        if gold.value not in (None, "", example.text[gold.start : gold.end])
    ]


def same_value(gold: Any, found: Any) -> bool:
    """A `gold` time may be only a date, only a time of day, or have no offset."""
    if gold == found:
        return True
    if isinstance(gold, dict) and isinstance(found, dict):
        return all(same_value(gold.get(key), found.get(key)) for key in gold.keys() | found.keys())
    with suppress(TypeError, ValueError, OverflowError):
        return float(gold) == float(found)
    with suppress(TypeError, ValueError):
        return _same_time(gold, datetime.fromisoformat(found))
    return False


def _same_time(gold: str, found: datetime) -> bool:
    with suppress(ValueError):
        return date.fromisoformat(gold) == found.date()
    with suppress(ValueError):
        return time.fromisoformat(gold) == found.time()
    wanted = datetime.fromisoformat(gold)
    return wanted == (found if wanted.tzinfo else found.replace(tzinfo=None))
