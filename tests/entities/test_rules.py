import pytest

from jaxintent import Definitions, Lookup, Pattern, Synonym
from jaxintent.entities.rules import Rules
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.tokens import Splitter

BAND = "the pet shop boys"
DEFINITIONS = Definitions(
    (Lookup("band", (BAND,), closed=True, strictness=0.5), Lookup("code", (), closed=True)),
    (Synonym("PSB", (BAND,), "band"),),
    (Pattern("code", r"x\d+"),),
)


@pytest.mark.parametrize(
    ("entity", "text", "expected"),
    [
        ("band", "pet boys please", [("pet boys", "PSB")]),
        ("band", BAND, [(BAND, "PSB")]),
        ("band", "boys pet", []),
        ("code", "x12", [("x12", "x12")]),
        ("code", "apple", []),
    ],
)
def test_a_closed_type_takes_only_what_matches(entity, text, expected):
    rules, words = Rules.learn(DEFINITIONS, [], Splitter()), text.split()
    tagged = [FoundEntity(entity, 0, len(text), None, 1.0)]
    found = rules.resolve(text, words, rules.matches(text, words, words), tagged)
    assert [(text[e.start : e.end], e.value) for e in found] == expected
