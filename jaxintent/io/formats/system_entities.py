"""Other tools' built-in entity types, and the kinds of ours that stand for them."""

from jaxintent.io.formats.reading import SYSTEM_PREFIXES, Reading
from jaxintent.text.definitions import Builtin
from jaxintent.text.sample_values import DATE, TIME_OF_DAY, TIME_RANGE, sample_values

# For each kind, the names that Dialogflow (sys.), Snips (snips/) and LUIS (no prefix) give it.
_NAMES = {
    "time": "sys.date sys.time sys.date-time sys.date-period sys.time-period snips/date snips/time "
    "snips/datetime snips/datePeriod snips/timePeriod datetime datetimeV2",
    "duration": "sys.duration snips/duration datetime datetimeV2",
    "number": "sys.number sys.number-integer sys.cardinal snips/number number",
    "ordinal": "sys.ordinal snips/ordinal ordinal ordinalV2",
    "amount-of-money": "sys.unit-currency snips/amountOfMoney money",
    "temperature": "sys.temperature snips/temperature temperature",
    "distance": "sys.unit-length dimension",
    "volume": "sys.unit-volume dimension",
    "quantity": "sys.unit-weight dimension",
    "email": "sys.email email",
    "phone-number": "sys.phone-number phonenumber",
    "url": "sys.url url",
    "percentage": "sys.percentage snips/percentage percentage",
}
# Snips' types whose sample values are not simply those of their kind.
_SAMPLED = {
    "snips/date": [DATE],
    "snips/time": [TIME_OF_DAY],
    "snips/datetime": [DATE, TIME_OF_DAY],
    "snips/datePeriod": [TIME_RANGE],
    "snips/timePeriod": [TIME_RANGE],
    **{f"snips/{name}": [name] for name in ("city", "country", "region")},
    **{f"snips/music{name.title()}": [name] for name in ("artist", "album", "track")},
}
_ANY_TEXT = "sys.any"


def kinds_of(name: str) -> list[str]:
    return [kind for kind, names in _NAMES.items() if name.lower() in names.lower().split()]


def samples_of(name: str, language: str | None) -> list[str]:
    """Texts for a slot of a built-in type that an utterance leaves empty, by default in English."""
    sorts = _SAMPLED.get(name, kinds_of(name)) if name.startswith(SYSTEM_PREFIXES) else []
    lists = (sample_values(sort, language or "en") for sort in sorts)
    return [text for texts in zip(*lists, strict=False) for text in texts]


def add_slot(slot: str, entity_type: str, place: str, reading: Reading) -> None:
    """Records that a slot has a type, which may be a built-in one of Dialogflow's or Snips'."""
    if (slot, entity_type) in reading.slot_types:
        return
    reading.slot_types.add((slot, entity_type))
    if not entity_type.startswith(SYSTEM_PREFIXES) or entity_type == _ANY_TEXT:
        return
    if kinds := kinds_of(entity_type):
        reading.builtins += [Builtin(kind, slot) for kind in kinds]
    else:
        what = f"the built-in {entity_type}; {slot!r} is learned from its examples, and gives text"
        reading.leave_out(what, place)
