from jaxintent import Entity, Example
from jaxintent.text.annotation import bare_values
from jaxintent.text.findings import find_faults

TAGGED = Example("fly to New York today", "book", [Entity("city", 7, 15)], "a.csv:1")


def test_a_value_left_bare_in_a_similar_row_is_a_warning():
    rows = [
        TAGGED,
        Example("a seat for new york", "book", place="a.csv:2"),
        Example("drive to New York today", "route", place="a.csv:3"),
        Example("read me the New York Times", "news", place="a.csv:4"),
    ]
    found = [f.to_dict() for f in find_faults({"train": rows}, (), ()) if "annotation" in f.kind]
    assert [(f["line"], f["level"]) for f in found] == [(2, "warning"), (3, "warning")]
    assert "'city' at a.csv:1" in found[0]["message"]


def test_an_ordinary_word_that_is_once_a_value_is_not():
    rows = [Example("play me", "play", [Entity("song", 5, 7)])]
    rows += [Example(f"give me {thing}", "play") for thing in ("jazz", "rock", "pop", "soul")]
    assert list(bare_values(rows)) == []
