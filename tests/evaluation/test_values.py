import pytest

from jaxintent.evaluation.values import same_value

FIVE = "2027-03-16T17:00:00.000+01:00"


@pytest.mark.parametrize(
    ("right", "wrong", "found"),
    [
        ("2027-03-16", "2027-03-17", FIVE),
        ("17:00", "05:00", FIVE),
        ("2027-03-16T17:00", "2027-03-16T16:00", FIVE),
        ("2027-03-16T16:00Z", "2027-03-16T17:00Z", FIVE),
        ({"from": "17:00"}, {"to": "17:00"}, {"from": FIVE, "to": None}),
        ("50", "five", 50),
    ],
)
def test_a_labelled_value_may_be_written_in_brief(right, wrong, found):
    assert same_value(right, found) and not same_value(wrong, found)
