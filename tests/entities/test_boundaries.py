import random

import pytest

from jaxintent import Entity, Example
from jaxintent.entities.boundaries import Boundaries
from jaxintent.text.predictions import FoundEntity


def mended(text, *parts, examples=()):
    found = [FoundEntity("x", (at := text.index(p)), at + len(p), p, 0.9) for p in parts]
    return [entity.value for entity in Boundaries.learn(examples).mend(text, found)]


@pytest.mark.parametrize(
    ("text", "parts", "expected"),
    [
        ("mail a.b+c@my-shop.co.uk.", ["c@my"], ["a.b+c@my-shop.co.uk"]),
        ("to bo@x.org.", ["bo@x.org."], ["bo@x.org"]),
        ("I am Mary-Kate O'Hara", ["Mary", "Kate", "Hara"], ["Mary-Kate O'Hara"]),
        ("order ZX-81B, now", ["81"], ["ZX-81B"]),
        ("pay 1,250.50 now", ["250"], ["1,250.50"]),
        ("from Lena's account", ["Lena"], ["Lena"]),
        ("tea, milk", ["tea", "milk"], ["tea", "milk"]),
        ("五点叫我", ["五点"], ["五点"]),
    ],
)
def test_slots_get_whole_tokens(text, parts, expected):
    assert mended(text, *parts) == expected


def test_what_the_training_data_does_is_kept():
    examples = [
        Example("2kg", "i", [Entity("x", 0, 1)]),
        Example("at 5 p.m.", "i", [Entity("x", 3, 9)]),
        Example("rice beans", "i", [Entity("x", 0, 4), Entity("x", 5, 10)]),
    ]
    assert mended("70ml", "70", examples=examples) == ["70"]
    assert mended("by 6 a.m.", "6 a.m.", examples=examples) == ["6 a.m."]
    assert mended("tea milk", "tea", "milk", examples=examples) == ["tea", "milk"]


@pytest.mark.parametrize("seed", range(20))
def test_spans_stay_ordered_apart_and_as_typed(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices("ab1 .-@'五,", k=40))
    edges = sorted(rng.sample(range(41), 12))
    pairs = zip(edges[::2], edges[1::2], strict=True)
    found = [FoundEntity(rng.choice("xy"), *span, None, rng.random()) for span in pairs]
    end = 0
    for entity in Boundaries.learn([]).mend(text, found):
        assert end <= entity.start < (end := entity.end)
        assert entity.value == text[entity.start : entity.end] == entity.value.strip()
