import pytest

from jaxintent.text.negation import find_negation


@pytest.mark.parametrize(
    ("text", "english", "affirmative"),
    [
        ("hi, don't pay $4.50 now", True, "pay $4.50 now"),
        ("I do not want a refund", True, "I want a refund"),
        ("that isn't right", True, "that is right"),
        ("schick das Geld nicht", False, "schick das Geld"),
        ("no envíes el dinero", False, "envíes el dinero"),
        ("不要转账", False, "转账"),
        ("play the song that says do not worry", True, None),
        ("no cheese please", True, None),
        ("my card hasn't arrived", True, None),
        ("the app is not working", True, None),
        ("I don't remember my pin", True, None),
        ("meine Karte ist nicht angekommen", False, None),
        ("no puedo entrar", False, None),
    ],
)
def test_declining_is_told_from_reporting_a_problem(text, english, affirmative):
    found = find_negation(text, english)
    assert (found and found.affirmative) == affirmative
