from jaxintent import read_dataset


def test_json_examples_know_their_lines(write):
    rows = [{"text": 'a "{" [', "intent": "x", "more": [[], {}]}, {"text": "b", "intent": "x"}]
    data = read_dataset(write({"a.json": rows}))
    assert [example.place.rpartition(":")[2] for example in data] == ["2", "10"]
