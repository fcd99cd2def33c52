import pytest

from jaxintent import Definitions, Entity, Example
from jaxintent.entities.kinds import learn_builtins

pytestmark = pytest.mark.usefixtures("bindings")


def examples(carrier, texts):
    spans = ((len(carrier), len(carrier + text)) for text in texts)
    return [
        Example(carrier + t, "a", (Entity("x", *s),)) for t, s in zip(texts, spans, strict=True)
    ]


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["tomorrow", "6", "noon", "next friday"], "time"),
        (["4", "two", "9 people", "12"], "number"),
        (["21 degrees", "68", "70°F", "19"], "temperature"),
        (["$5", "ten euros", "80"], "amount-of-money"),
        (["Oslo", "Rome", "Seven Sisters"], None),
        (["12 Mill Lane", "4 High Street", "7 Elm Road"], None),
        (["today", "tomorrow", "the usual", "whenever"], None),
    ],
)
def test_a_kind_is_inferred_where_nearly_all_values_have_it(texts, kind):
    stage = learn_builtins(Definitions(), examples("set it to ", texts))
    assert stage.inferred == ({"x": [kind]} if kind else {})


def test_the_locale_is_the_given_one_or_else_the_one_that_reads_most():
    rows = examples("weck mich ", ["morgen früh", "übermorgen", "am Freitag"])
    assert learn_builtins(Definitions(), rows).locale == "de_DE"
    british = Definitions(languages=frozenset({"en-gb"}))
    assert learn_builtins(british, rows, "en").locale == "en_GB"
    assert learn_builtins(british, rows, "es").locale == "es_ES"
