import json

from jaxintent import read_dataset


def test_massive_offsets_refer_to_the_plain_text(write):
    row = {"utt": "明天五点走", "annot_utt": "[date : 明天] [time : 五点] 走", "intent": "go"}
    (example,) = read_dataset(write({"a.jsonl": json.dumps(row)}))
    assert example.spans() == [(0, 2, "date"), (2, 4, "time")]
