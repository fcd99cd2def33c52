"""Each bot format, from small files that are written here."""

import zipfile

import pytest

from jaxintent import Entity, Example, InputError, Lookup, Synonym, read_dataset
from jaxintent.io.formats import reading
from jaxintent.io.formats.jsonl import write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore::jaxintent.errors.DataWarning")

OSLO = Example("fly to Oslo", "book", [Entity("city", 7, 11)])
HELLO = Example("hello, you", "greet")
CHUNKS = [{"text": "fly to "}, {"text": "Oslo", "slot_name": "city", "entity": "place"}]
RASA = """version: "3.1"
nlu:
- intent: book
  examples: |
    - fly to [Oslo](city)
- intent: greet
  examples:
  - text: |
      hello, you
"""
SNIPS_INTENTS = """type: intent
name: book
slots: [{name: city, entity: place}]
utterances:
  - fly to [city]
---
type: intent
name: greet
utterances: ["hello, you"]
"""
SNIPS_ENTITY = "type: entity\nname: place\nautomatically_extensible: no\nvalues:\n- [Oslo, OSL]\n"
AGENT = {
    "agent.json": {"language": "en"},
    "intents/b.json": {"name": "book"},
    "intents/b_usersays_en.json": [
        {
            "data": [
                {"text": "fly", "meta": "@sys.ignore"},
                {"text": " to "},
                {"text": "Oslo", "alias": "city", "meta": "@place"},
            ]
        }
    ],
    "intents/b_usersays_pt-br.json": [{"data": [{"text": "voar"}]}],
    "intents/g.json": {"name": "greet", "userSays": [{"data": [{"text": "hello, you"}]}]},
    "entities/place.json": {"name": "place"},
    "entities/place_entries_en.json": [{"value": "Oslo", "synonyms": ["Oslo", "OSL"]}],
}
LUIS = {
    "culture": "en-us",
    "utterances": [
        {**OSLO.to_dict(), "entities": [{"entity": "city", "startPos": 7, "endPos": 10}]},
        HELLO.to_dict(),
    ],
}
BOTS = {
    "rasa": {"nlu.yml": RASA},
    "rasa project": {
        "config.yml": "language: en\n",
        "domain.yml": "intents: [book]\n",
        "data/stories.yml": "stories: []\n",
        "data/nlu/test_drive.yml": RASA,
        "tests/nlu.yml": RASA.replace("book", "leak"),
    },
    "rasa json": {
        "a.json": {"rasa_nlu_data": {"common_examples": [OSLO.to_dict(), HELLO.to_dict()]}}
    },
    "snips json": {
        "a.json": {
            "intents": {
                "book": {"utterances": [{"data": CHUNKS}]},
                "greet": {"utterances": [{"data": [{"text": "hello, you"}]}]},
            },
            "entities": {"place": {"data": [{"value": "Oslo", "synonyms": ["OSL"]}]}},
        }
    },
    "snips yaml": {"a.yaml": SNIPS_INTENTS, "b.yaml": SNIPS_ENTITY},
    "dialogflow": AGENT,
    "luis": {"app.json": LUIS, "settings.json": {"other": 1}},
    "csv": {"a.csv": 'text,intent\nfly to [Oslo](city),book\n"hello, you",greet\n'},
    "untidy csv": {
        "a.CSV": "Our bot;;\n;;\nID;Category ; Utterance\n1;book;fly to [Oslo](city)\n;;\n"
        "ID;Category;Utterance\n2; greet;hello, you;\n"
    },
    "tsv": {"a.tsv": "label\tsentence\nbook\tfly to [Oslo](city)\ngreet\thello, you"},
}


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("bot", BOTS)
def test_a_folder_its_zip_and_its_conversion_agree(tmp_path, write, bot, save):
    folder = write(BOTS[bot], "bot", save)
    dataset = read_dataset(folder)
    assert list(dataset) == [OSLO, HELLO]
    with zipfile.ZipFile(tmp_path / "bot.zip", "w") as archive:
        for name in BOTS[bot]:
            archive.write(folder / name, f"bot/{name}")
    write_jsonl({"train": dataset}, tmp_path / "bot.jsonl")
    assert read_dataset(tmp_path / "bot.zip") == read_dataset(tmp_path / "bot.jsonl") == dataset


@pytest.mark.parametrize("bot", ["snips yaml", "dialogflow"])
def test_an_entity_type_serves_the_slots_that_name_it(write, bot):
    definitions = read_dataset(write(BOTS[bot])).definitions
    assert definitions.lookups == (Lookup("city", ("Oslo", "OSL"), closed=True),)
    assert definitions.synonyms == (Synonym("Oslo", ("Oslo", "OSL"), "city"),)


def test_languages_and_what_is_left_out_are_named(tmp_path, write):
    with pytest.warns(UserWarning, match="left out the languages pt-br"):
        read_dataset(write(AGENT, "a"))
    assert read_dataset(tmp_path / "a", language="pt").texts == ["voar"]
    with pytest.warns(UserWarning, match=r"a\.yaml:5: left out an utterance whose \[city\]"):
        assert list(read_dataset(write({"a.yaml": SNIPS_INTENTS}, "b"))) == [HELLO]
    app = {"utterances": [{"text": "x", "intent": "None"}], "patterns": [{}]}
    with pytest.warns(UserWarning, match="template patterns"):
        assert read_dataset(write({"a.json": app}, "c")).intents == ["nlu_fallback"]


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "a,b\nc,d\n", "--text-column"),
        ("a.csv", "text,intent\nhi, you,greet\n", ":2: this row has more cells"),
        ("a.csv", 'text,intent\n"a\nb",x\nhi,\n', ":4: this row has no intent"),
        ("a.csv", 'text,intent\n"hi,greet\nho,greet\n', ":2: a quote is not closed"),
        ("a.csv", "text,intent,Text\n", ":1: two columns"),
        ("a.xlsx", "text,intent\n", "damaged"),
        ("a.yml", "nlu:\n- intent: a\n examples: b\n", ":3: not valid YAML"),
        ("a.yml", "nlu:\n- intnet: a\n", ":2: expected one of intent"),
        ("a.yml", "nlu: []\nnlu: []\n", ":2: the key 'nlu' stands twice"),
        ("a.yml", RASA.replace("(city)", "{'entity': 'city'}"), ":5: .* not JSON"),
        ("a.yml", "nlu:\n- regex: a\n  examples: |\n    - (\n", ":4: not a regular expression"),
        ("a.yml", "nlu:\n- regex: a\n  examples: |\n    - ((a{999}){999}){999}\n", "repeats"),
        ("a.yml", "nlu: " + "[" * 100 + "]" * 100, "nested deeper"),
        ("a.yml", ALIASES, "aliases expand"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"utterances": [\n{"text": "a"}]}', ":2: 'intent' is missing"),
        ("a.json", '{"assets": {"utterances": []}}', "neither a LUIS app"),
        ("a.json", '{"name": 1}', "no format that is known"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_its_place(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write({name: content}) / name)


def test_limits_on_size(tmp_path, monkeypatch):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(reading.MAX_FILE_BYTES + 1)
    monkeypatch.setattr(reading, "MAX_UNPACKED_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bytes(2 << 20))
    for name in ("a.csv", "a.zip"):
        with pytest.raises(InputError, match="the limit of"):
            read_dataset(tmp_path / name)


def test_public_files(public_data):
    sizes = {
        "banking77": 10_003,
        "clinc150": 15_100,
        "massive/zh-CN.jsonl": 11_514,
        "formats/rasa_yaml/financial-demo": 578,
        "formats/dialogflow_es/bike-shop/BikeShopAgent.zip": 13,
        "formats/luis/botbuilder/FlightBooking.json": 27,
        "formats/snips_yaml/lights": 12,
    }
    assert {name: len(read_dataset(public_data / name)) for name in sizes} == sizes


def test_a_model_and_results_beside_the_data_are_not_data(write):
    others = {
        "model/tokenizer.json": {"intent": 7, "text": 8},
        "results/errors.json": [OSLO.to_dict()],
    }
    assert len(read_dataset(write({"nlu.yml": RASA, **others}))) == 2


@pytest.mark.parametrize(("name", "content"), [("b.csv", "text,intent"), ("b.json", {"rate": 1})])
def test_a_file_that_gives_nothing_is_named(write, name, content):
    with pytest.warns(UserWarning, match=f"{name}: left out a file with no"):
        assert len(read_dataset(write({"a.yml": RASA, name: content}))) == 2
