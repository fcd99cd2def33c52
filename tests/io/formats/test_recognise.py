"""Each bot format, from small files that are written here."""

import json
import random
import zipfile

import openpyxl
import pytest

from jaxintent import Entity, Example, InputError, Lookup, Pattern, Synonym, read_dataset
from jaxintent.io.formats import reading
from jaxintent.io.formats.jsonl import write_jsonl
from jaxintent.io.formats.markup import parse_markup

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


def write(folder, files, save=str):
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(save(text).encode())
    return folder


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("bot", BOTS)
def test_a_folder_its_zip_and_its_conversion_agree(tmp_path, bot, save):
    folder = write(tmp_path / "bot", BOTS[bot], save)
    dataset = read_dataset(folder)
    assert list(dataset) == [OSLO, HELLO]
    with zipfile.ZipFile(tmp_path / "bot.zip", "w") as archive:
        for name in BOTS[bot]:
            archive.write(folder / name, f"bot/{name}")
    write_jsonl({"train": dataset}, tmp_path / "bot.jsonl")
    assert read_dataset(tmp_path / "bot.zip") == read_dataset(tmp_path / "bot.jsonl") == dataset


@pytest.mark.parametrize("bot", ["snips yaml", "dialogflow"])
def test_an_entity_type_serves_the_slots_that_name_it(tmp_path, bot):
    definitions = read_dataset(write(tmp_path, BOTS[bot])).definitions
    assert definitions.lookups == (Lookup("city", ("Oslo", "OSL"), closed=True),)
    assert definitions.synonyms == (Synonym("Oslo", ("Oslo", "OSL"), "city"),)


def test_rasa_keeps_strings_and_lines(tmp_path):
    items = {
        "intent: no": "read grid[1][2] aloud",
        "intent: faq/bags": '[LA]{"entity": "city", "role": "to", "value": "Los Angeles"} [x](a:b)',
        "synonym: 007": "bond",
        "regex: zip": r"[0-9](\d{4})",
        "lookup: on": "C++",
    }
    text = "nlu:\n" + "".join(f"- {k}\n  examples: |\n    - {v}\n" for k, v in items.items())
    data = read_dataset(write(tmp_path, {"a.yml": text}))
    assert data[0] == Example("read grid[1][2] aloud", "no")
    assert data[1].entities == (Entity("city", 0, 2, "Los Angeles", "to"), Entity("a", 3, 4, "b"))
    assert data[1].place.endswith("a.yml:7")
    assert data.definitions.synonyms == (Synonym("007", ("bond",)),)
    assert data.definitions.patterns == (Pattern("zip", r"[0-9](\d{4})"),)
    assert data.definitions.lookups == (Lookup("on", ("C++",)),)
    assert data.definitions.retrieval_intents == {"faq/bags"}


def test_json_examples_know_their_lines(tmp_path):
    rows = [{"text": 'a "{" [', "intent": "x", "more": [[], {}]}, {"text": "b", "intent": "x"}]
    data = read_dataset(write(tmp_path, {"a.json": rows}))
    assert [example.place.rpartition(":")[2] for example in data] == ["2", "10"]


def test_markup_gives_the_spans_that_were_written():
    rng = random.Random(0)
    for _ in range(300):
        marked, text, entities = "", "", []
        for _ in range(rng.randint(1, 5)):
            gap, words = ("".join(rng.choices("a 五🚕:,", k=rng.randint(n, 4))) for n in (0, 1))
            style = rng.choice(["(e)", '{"entity": "e"}', '[{"entity": "e"}]'])
            marked, text = f"{marked}{gap}[{words}]{style}", text + gap + words
            entities.append(Entity("e", len(text) - len(words), len(text)))
        assert parse_markup(marked, "") == (text, entities)
    assert parse_markup("see [this](https://a.b)", "") == ("see [this](https://a.b)", [])


def test_every_cell_is_a_string(tmp_path):
    rows = [("null", "NA"), ("nan", "None"), ("one", "1"), ("first", "01")]
    write(tmp_path, {"a.csv": "text,intent\n" + "\n".join(map(",".join, rows))})
    book = openpyxl.Workbook()
    for row in [("A title",), (), ("Text", "Intent"), *rows[:2], ("one", 1), ("first", 1)]:
        book.active.append(row)
    book.active["B7"].number_format = "00"
    book.create_sheet("notes").append(["nothing"])
    book.save(tmp_path / "a.xlsx")
    for name in ("a.csv", "a.xlsx"):
        assert [(e.text, e.intent) for e in read_dataset(tmp_path / name)] == rows


def test_other_columns_and_encodings_are_options(tmp_path):
    (tmp_path / "a.csv").write_bytes("Frage;Absicht\nschön;gut\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.csv:2: this is not UTF-8.*--encoding"):
        read_dataset(tmp_path)
    named = read_dataset(tmp_path, encoding="cp1252", text_column="frage", intent_column="Absicht")
    assert list(named) == [Example("schön", "gut")]
    write(tmp_path, {"a.csv": "gut,fine\n"})
    assert list(read_dataset(tmp_path, text_column="2", intent_column="1")) == [
        Example("fine", "gut")
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "text,intent,split\nhi,a,train\nho,a,Test\n"},
        {
            "train.csv": "text,intent,split\nhi,a,train\nho,a,test\n",
            "valid.csv": "text,intent\nha,a",
        },
        {"a.json": {"train": [["hi", "a"]], "test": [["ho", "a"]], "oos_test": []}},
        {
            "a.jsonl": "\n".join(
                json.dumps({"utt": text, "annot_utt": text, "intent": "a", "partition": split})
                for text, split in (("hi", "train"), ("ho", "test"))
            )
        },
    ],
)
def test_splits_inside_a_file(tmp_path, files):
    for source in (write(tmp_path, files), tmp_path / next(iter(files))):
        assert read_dataset(source).texts == ["hi"]
        assert read_dataset(source, default="test").texts == ["ho"]


def test_massive_offsets_refer_to_the_plain_text(tmp_path):
    row = {"utt": "明天五点走", "annot_utt": "[date : 明天] [time : 五点] 走", "intent": "go"}
    (example,) = read_dataset(write(tmp_path, {"a.jsonl": json.dumps(row)}))
    assert example.spans() == [(0, 2, "date"), (2, 4, "time")]


def test_languages_and_what_is_left_out_are_named(tmp_path):
    with pytest.warns(UserWarning, match="left out the languages pt-br"):
        read_dataset(write(tmp_path / "a", AGENT))
    assert read_dataset(tmp_path / "a", language="pt").texts == ["voar"]
    with pytest.warns(UserWarning, match=r"a\.yaml:5: left out an utterance whose \[city\]"):
        assert list(read_dataset(write(tmp_path / "b", {"a.yaml": SNIPS_INTENTS}))) == [HELLO]
    app = {"utterances": [{"text": "x", "intent": "None"}], "patterns": [{}]}
    with pytest.warns(UserWarning, match="template patterns"):
        assert read_dataset(write(tmp_path / "c", {"a.json": app})).intents == ["nlu_fallback"]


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
        ("a.yml", "nlu: " + "[" * 100, "nested deeper"),
        ("a.yml", ALIASES, "aliases expand"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"utterances": [\n{"text": "a"}]}', ":2: 'intent' is missing"),
        ("a.json", '{"name": 1}', "not from Rasa, Snips or LUIS"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write(tmp_path, {name: content}) / name)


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


def test_a_model_and_results_beside_the_data_are_not_data(tmp_path):
    others = {
        "model/tokenizer.json": {"intent": 7, "text": 8},
        "results/errors.json": [OSLO.to_dict()],
    }
    assert len(read_dataset(write(tmp_path, {"nlu.yml": RASA, **others}))) == 2
