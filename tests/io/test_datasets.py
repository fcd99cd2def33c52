import json

import pytest

from jaxintent import Dataset, Entity, Example, InputError, read_dataset

OSLO = Example("fly to New Oslo", "book", [Entity("city", 7, 15)])
HELLO = Example("hello", "greet")


def lines(*examples):
    return "".join(json.dumps(e.to_dict(), ensure_ascii=False) + "\n" for e in examples)


@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n"), str.strip]
)
@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": lines(OSLO, HELLO)},
        {"a.IOB": "BOS fly to New Oslo EOS\tO O O B-city I-city book\nBOS hello EOS O O greet\n"},
        {
            "seq.in": "fly to New Oslo\nhello\n",
            "seq.out": "O O B-city I-city\nO\n",
            "label": "book\ngreet\n",
        },
    ],
)
def test_every_format_as_people_save_it(tmp_path, write, files, save):
    write({name: save(text) for name, text in files.items()})
    assert read_dataset(tmp_path) == Dataset([OSLO, HELLO])


def test_a_file_of_no_split_is_not_left_out_in_silence(tmp_path, write):
    write({"train.jsonl": lines(OSLO), "more.jsonl": lines(HELLO)})
    with pytest.warns(UserWarning, match=r"left out more\.jsonl"):
        assert list(read_dataset(tmp_path)) == [OSLO]


@pytest.mark.parametrize(
    "names",
    [
        ("train.jsonl", "test.jsonl"),
        ("latest.jsonl", "botTest.jsonl"),
        ("Train/a.jsonl", "TEST/a.jsonl"),
    ],
)
def test_test_rows_never_reach_training(tmp_path, write, names):
    write({names[0]: lines(OSLO), names[1]: lines(HELLO)})
    assert list(read_dataset(tmp_path)) == [OSLO]
    assert list(read_dataset(tmp_path, default="test")) == [HELLO]
    with pytest.raises(InputError, match="no 'valid' split"):
        read_dataset(tmp_path, split="dev")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.jsonl": lines(HELLO) + "\n{oops"}, "a.jsonl:3: not a line of JSON"),
        ({"a.jsonl": '{"text": "a"}'}, "a.jsonl:1: 'intent' is missing"),
        ({"a.jsonl": '{"text": 1, "intent": "a"}'}, "must be a string"),
        ({"a.jsonl": '{"text": "a", "intent": null}'}, "must be a name"),
        ({"a.jsonl": '{"text": "a", "intent": "a", "slots": []}'}, "under 'entities'"),
        ({"a.jsonl": json.dumps({"text": "a " * 20_000, "intent": "a"})}, ":1: .* limit of 10,000"),
        ({"a.jsonl": "é".encode("cp1252")}, "not UTF-8"),
        ({"a.jsonl": "\n"}, "no examples"),
        ({"a.iob": "BOS a b EOS O O x"}, "a.iob:1: 1 tags for 2 words"),
        ({"a.iob": "BOS a EOS O S-x y"}, "'S-x' is not a tag"),
        ({"seq.in": "a\nb\n", "label": "x\n"}, "label:2: nothing here"),
        ({"seq.in": "a\n\nc\nd\n", "label": "x\ny\n\nz\n"}, "label:2: seq.in has no text"),
        ({"seq.in": "a\n"}, "label: No such file"),
        ({"test.jsonl": lines(HELLO)}, "no 'train' split"),
        ({"notes.md": "a"}, "found no data"),
    ],
)
def test_bad_input_names_its_place(write, files, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write(files))


@pytest.mark.parametrize(
    ("name", "sizes"), [("atis", [4478, 893]), ("snips", [13084, 700]), ("atis_iob", [4978, 893])]
)
def test_public_sets(public_data, name, sizes):
    assert [len(read_dataset(public_data / name, split=s)) for s in ("train", "test")] == sizes
