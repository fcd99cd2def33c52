"""The rules for answers, given what a model might have made of the message."""

import pytest

from jaxintent import Builtin, Definitions, Example, Lookup
from jaxintent.entities.forms import FormFiller, Forms, Reading
from jaxintent.entities.kinds import for_tagger, learn_builtins
from jaxintent.entities.rules import Rules
from jaxintent.io.formats.markup import parse_markup
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.tokens import Splitter

ROWS = {
    "book a [wash](job) for [Ann](first) [Lee](last)": "book",
    'go to [Rome]{"entity": "city", "role": "to"}': "book",
    "pay [$5](sum) for order [A12](code)": "pay",
    "drop the booking": "cancel",
    "good morning": "greet",
    "wake me at [6 am](hour)": "book",
}


@pytest.fixture(scope="module")
def filler(bindings):
    rows = [
        Example(text, ROWS[row], found) for row in ROWS for text, found in [parse_markup(row, "")]
    ]
    kinds = Builtin("amount-of-money", "sum"), Builtin("time", "hour")
    bot, splitter = Definitions((Lookup("job", ("tune-up",), True),), builtins=kinds), Splitter()
    stage = for_tagger(learn_builtins(bot, rows, "en"), rows, True)
    rules, values = Rules.learn(bot, rows, splitter), stage.reader(stage.clock())
    return FormFiller(Forms.learn(rows, splitter), rules, splitter, values)


@pytest.mark.parametrize(
    ("text", "expect", "intent", "expected"),
    [
        ("Priya", "first", None, [("first", "Priya")]),
        ("Priya", "first", "greet", [("first", "Priya")]),
        ("um, it's Priya, thanks!", "first", None, [("first", "Priya")]),
        ("Priya Nair", "first,last", None, [("first", "Priya"), ("last", "Nair")]),
        ("to The Hague", "city:to", None, [("city:to", "The Hague")]),
        ("250", "sum", None, [("sum", 250)]),
        ("put down $30 if need be", "sum", None, [("sum", 30)]),
        ("a tune-up please", "job", None, [("job", "tune-up")]),
        ("B77", "code", None, [("code", "B77")]),
        ("banana", "job", None, []),
        ("banana", "sum", None, []),
        ("banana", "code", None, []),
        ("one moment", "sum", None, []),
        ("drop booking", "first", "cancel", []),
        ("cancel that", "first", None, []),
        ("I don't know", "first", None, []),
        ("not at 7", "hour", None, []),
        ("why though", "first", None, []),
        ("warum denn?", "first", None, []),
        ("is $30 enough?", "sum", None, []),
    ],
)
def test_what_fills_an_expected_slot(filler, text, expect, intent, expected):
    answer = filler.answer(Reading(text, [], intent, False), expect.split(","))
    assert [(entity.title, entity.value) for entity in answer.entities] == expected
    assert bool(answer.slots) == bool(expected)


def test_the_question_overrules_the_tagger_but_not_another_intent(filler):
    as_last = [FoundEntity("last", 0, 5, "Priya", 0.6)]
    [found] = filler.answer(Reading("Priya", as_last, "book", False), ["first"]).entities
    assert found.entity == "first"
    assert filler.answer(Reading("abandon", as_last, "cancel", True), ["last"]).entities == []
    assert filler.answer(Reading("morning", [], "greet", True), ["hour"]).entities == []


def test_a_misspelled_value_is_read_as_corrected(filler):
    tagged = [FoundEntity("sum", 4, 14, "fitfy quid", 0.9)]
    [found] = filler.values.resolve("pay fitfy quid", tagged, [("fitfy", 4, 9, "fifty")])
    assert found.value == 50
