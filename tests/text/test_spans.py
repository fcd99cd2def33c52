import random

import numpy as np
import pytest

from jaxintent import Entity, Example, InputError
from jaxintent.errors import DataWarning
from jaxintent.text.features import hashed_features
from jaxintent.text.tags import allowed_transitions, chunks, entities_of, tags_of
from jaxintent.text.tokens import Splitter, offsets


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("दिल्ली जाना है", ["दिल्ली", "जाना", "है"]),
        ("buy 2kg, Zu\u0308rich", ["buy", "2", "kg", ",", "Zu\u0308rich"]),
        ("这周5点ok", ["这", "周", "5", "点", "ok"]),
        ("👨‍👩‍👧👍🏽?!", ["👨‍👩‍👧", "👍🏽", "?", "!"]),
        (" \t\u200b\ufeff\x00", []),
    ],
)
def test_words(text, words):
    assert Splitter().split(text) == words


@pytest.mark.parametrize("on_spaces", [False, True])
def test_any_span_survives_the_trip_through_tags(on_spaces):
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices("abİßﬁ12 ,-🚕五दि\u0301", k=12))
        edges = sorted(rng.sample(range(13), 4))
        spans = [(s, e) for s, e in (edges[:2], edges[2:]) if text[s:e].strip()]
        example = Example(text, "x", [Entity("ab"[n], *span) for n, span in enumerate(spans)])
        places = offsets(text, Splitter.learn([example], on_spaces).split(text))
        tags = np.array(tags_of(example, places, {"a": 0, "b": 1}))
        assert allowed_transitions(5)[[5, *tags[:-1]], tags].all()
        found = zip(*chunks(tags), strict=True)
        back = [(places[f][0], places[s - 1][1], "ab"[k]) for f, s, k in found if k >= 0]
        assert back == example.spans()


def test_a_particle_is_cut_from_new_words_but_one_plural_is_not():
    texts = {"서울에 가요": 2, "부산에 가요": 2, "pizzas is his": 5}
    splitter = Splitter.learn([Example(t, "x", [Entity("e", 0, end)]) for t, end in texts.items()])
    assert splitter.split("대구에 Pizzas this") == ["대구", "에", "Pizza", "s", "this"]


def test_overlapping_slots_keep_the_longer_and_say_so():
    example = Example("new york", "x", [Entity("a", 4, 8), Entity("b", 0, 8)], place="f:3")
    with pytest.warns(DataWarning, match="f:3: the 'a' .* overlaps"):
        assert tags_of(example, [(0, 3), (4, 8)], {"a": 0, "b": 1}) == [3, 4]


def test_an_inside_tag_that_continues_nothing_begins_a_slot():
    places = [(0, 1), (2, 3), (4, 5), (6, 7)]
    found = entities_of(["O", "I-song", "I-song", "I-year"], places)
    assert found == (Entity("song", 2, 5), Entity("year", 6, 7))


@pytest.mark.parametrize("span", [(-1, 2), (2, 2), (0, 9), (2, 3)])
def test_a_span_must_cover_words(span):
    with pytest.raises(InputError, match="f:1: the span"):
        Example("go home", "x", [Entity("e", *span)], place="f:1")


def test_features_follow_affixes_and_shape():
    rows = hashed_features(["walking", "talking", "2024", "1999", "👍", "👎"], 2**20)
    assert (rows[0] == rows[1]).tolist() == [False, True, False, False, False, True, True, True]
    assert rows[2, 1] == rows[3, 1] != rows[0, 1]
    assert not set(rows[4]) & set(rows[5])
