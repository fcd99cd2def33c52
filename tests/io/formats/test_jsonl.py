import json
import random

import pytest

from jaxintent import Entity, Example, read_dataset


def test_a_list_with_numbers_for_intents_is_read_beside_other_files(write):
    folder = write({"a.json": [{"text": "pay", "intent": 3}], "b.csv": "text,intent\nhi,greet"})
    assert read_dataset(folder).intents == ["3", "greet"]


def lines(*examples):
    return "".join(json.dumps(e.to_dict(), ensure_ascii=False) + "\n" for e in examples)


def test_json_lines_keep_any_text_and_span(write):
    rng, examples = random.Random(0), []
    for _ in range(300):
        text = "x" + "".join(rng.choices('ab "\\\n\u2028\x85五é', k=8))
        examples.append(Example(text, "01", [Entity("e", 0, rng.randint(1, 9), "v", "r", "1")]))
    assert list(read_dataset(write({"a.jsonl": lines(*examples)}))) == examples


@pytest.mark.parametrize("text", ["🚕🚕 taxi to Zürich now", "🚕🚕 taxi to Zürich"])
@pytest.mark.parametrize("span", [(11, 17), (13, 19)])
def test_utf16_offsets_are_converted(tmp_path, write, text, span):
    entities = [{"entity": "city", "start": str(span[0]), "end": span[1]}]
    write({"a.jsonl": json.dumps({"Text": text, "intent": 7, "entities": entities})})
    assert read_dataset(tmp_path)[0] == Example(text, "7", [Entity("city", 11, 17)])


@pytest.mark.parametrize(("text", "start", "end"), [("🚕去北京吧", 2, 4), ("🚕 buy pizzas", 6, 11)])
def test_code_point_offsets_beside_emoji_stay(write, text, start, end):
    example = Example(text, "x", [Entity("e", start, end)])
    assert read_dataset(write({"a.jsonl": lines(example)}))[0] == example
