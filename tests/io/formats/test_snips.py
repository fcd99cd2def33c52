from jaxintent import read_dataset
from jaxintent.io.formats.jsonl import write_jsonl


def test_matching_strictness_survives_conversion(write, tmp_path):
    entity = "type: entity\nname: band\nmatching_strictness: 0.6\nvalues: [pet shop boys]\n"
    data = read_dataset(write({"a.yml": entity + "---\ntype: intent\nname: a\nutterances: [hi]"}))
    assert data.definitions.lookups[0].strictness == 0.6
    write_jsonl({"train": data}, tmp_path / "a.jsonl")
    assert read_dataset(tmp_path / "a.jsonl") == data
