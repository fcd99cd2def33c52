"""Other tools' built-in entity types, and the kinds of ours that stand for them."""

from jaxintent.io.formats.reading import SYSTEM_PREFIXES, Reading
from jaxintent.text.definitions import Builtin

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
_ANY_TEXT = "sys.any"


def kinds_of(name: str) -> list[str]:
    return [kind for kind, names in _NAMES.items() if name.lower() in names.lower().split()]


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
