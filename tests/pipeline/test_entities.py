"""A bot's lists, patterns, synonyms, roles and retrieval intents, from the file to the answer."""

import pytest

import jaxintent
from jaxintent import Dataset, Definitions, Example, JointClassifier, Lookup, Pattern
from jaxintent.entities.rules import Match, Rules
from jaxintent.text.tokens import Splitter

TRIP = 'from [{}]{{"entity": "city", "role": "from"}} to [{}]{{"entity": "city", "role": "to"}}'
ITEMS = {
    "intent: buy": [
        *(f"{verb} a [pear](fruit)" for verb in ("buy", "get me", "I want", "order")),
        "buy a [medium](size) [pear](fruit)",
        "get me size [m](size) please",
        "buy a present",
    ],
    "intent: measure": ["how long is one [metre](unit)", "convert it to [m](unit)"],
    "intent: track": ["track order [AB-1234](code)", "where is [CD-9876](code) now"],
    "intent: fly": [f"fly {TRIP.format(*pair)}" for pair in (("Oslo", "Rome"), ("Rome", "Bonn"))],
    "intent: paint": ["paint it [red](colour)", "make it [blue](colour)"],
    "intent: call": ["call the support desk", "call my mum now", "ring the office"],
    "intent: faq/bags": ["how many bags can I take", "luggage rules"],
    "intent: faq/pets": ["can my dog come", 'rules for [cats][{"entity": "pet"}, {"entity": "x"}]'],
    "synonym: medium": ["m"],
    "synonym: metre": ["m", "meter"],
    "lookup: fruit": ["pear", "quince", "C++", "star anise"],
    "regex: code": [r"[A-Z]{2}-\d{4}"],
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot")
    blocks = (f"- {k}\n  examples: |\n    - " + "\n    - ".join(v) for k, v in ITEMS.items())
    (folder / "nlu.yml").write_text("nlu:\n" + "\n".join(blocks))
    lists = Lookup("colour", ("red", "green"), closed=True), Lookup("day", ("monday",), True, True)
    data = jaxintent.read_dataset(folder) + Dataset([], Definitions(lists))
    JointClassifier(vectors="learned", hidden_size=48).fit(data).save(folder / "model")
    return jaxintent.load(folder / "model")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("buy a quince", [("fruit", "quince")]),
        ("order a C++", [("fruit", "C++")]),
        ("get me a Star Anise", [("fruit", "Star Anise")]),
        ("call the quince desk", []),
        ("get me size M please", [("size", "medium")]),
        ("convert it to m", [("unit", "metre")]),
        ("where is XQ-5050 now", [("code", "XQ-5050")]),
        ("fly from Bonn to Oslo", [("city:from", "Bonn"), ("city:to", "Oslo")]),
        ("paint it green", [("colour", "green")]),
        ("make it blue", [("colour", "blue")]),
        ("paint it purple", []),
        ("call my mum Monday", [("day", "Monday")]),
        ("rules for cats", [("pet", "cats"), ("x", "cats")]),
    ],
)
def test_entities(model, text, expected):
    assert [(e.title, e.value) for e in model.parse([text])[0].entities] == expected


def test_a_retrieval_intent_is_answered_as_rasa_answers(model):
    answer = model.parse(["can my dog come"])[0].to_dict()
    assert answer["intent"]["name"] == "faq"
    assert answer["response_selector"]["faq"]["response"]["utter_action"] == "utter_faq/pets"
    assert jaxintent.evaluate(model, [Example("luggage rules", "faq/bags")]).intent_accuracy == 1
    assert model.parse(["luggage rules"], intents=["faq"])[0].names == ("faq",)
    assert "response_selector" not in model.parse(["ring the office"])[0].to_dict()


def test_matches_are_whole_words_and_the_longest():
    rules = Rules({"a": ["new", "new york", "york"]}, {"b": [r"\d{2}"]})
    text = "new york 123 45 yorkshire"
    assert rules.matches(text, text.split(), text.split()) == [Match(0, 0, 2), Match(1, 3, 4)]


def test_a_slow_pattern_cannot_hang():
    slow, text = r"(a|aa)+\1b(?<!a)$", "a" * 200 + "!b"
    with pytest.warns(UserWarning, match="too slow"):
        assert Rules(patterns={"x": [slow]}).matches(text, [text], [text]) == []
    with pytest.warns(UserWarning, match="left out"):
        definitions = Definitions(patterns=(Pattern("x", slow),))
        assert not Rules.learn(definitions, [Example(text, "i")], Splitter()).names


def test_direct_rules_and_synonyms_need_no_tagger(checkpoint, tmp_path):
    definitions = Definitions(
        (Lookup("day", ("monday", "mon"), direct=True),),
        (jaxintent.Synonym("monday", ("mon",), "day"),),
        (Pattern("code", r"\d{4}", direct=True),),
    )
    data = Dataset([Example("lights on", "on"), Example("play", "play")], definitions)
    jaxintent.SSNClassifier(encoder=checkpoint).fit(data).save(tmp_path)
    found = jaxintent.load(tmp_path).parse(["play 1999 on Mon"])[0].entities
    assert [(e.entity, e.value) for e in found] == [("code", "1999"), ("day", "monday")]
