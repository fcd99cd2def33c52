import warnings

import pytest

from jaxintent import Builtin, InputError, read_dataset
from jaxintent.io.formats.jsonl import write_jsonl
from jaxintent.text.definitions import DUCKLING_KINDS

NLU = "nlu:\n- intent: a\n  examples: |\n    - hi\n"


def read(folder):
    """The data and its warnings. The data must survive conversion."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        data = read_dataset(folder)
    write_jsonl({"train": data}, folder.parent / "converted.jsonl")
    assert read_dataset(folder.parent / "converted.jsonl") == data
    return data, " ".join(str(warning.message) for warning in caught)


def test_rasa(write):
    step = "pipeline:\n- name: DucklingEntityExtractor\n  url: http://duckling.invalid\n"
    chosen = (
        "  dimensions: [time, credit-card-number]\n  locale: de_DE\n  timezone: Europe/Berlin\n"
    )
    data, said = read(write({"config.yml": step + chosen, "data/nlu.yml": NLU}, "bot"))
    assert data.definitions.builtins == (Builtin("time", direct=True),)
    assert (data.definitions.locale, data.definitions.timezone) == ("de_DE", "Europe/Berlin")
    assert "credit-card-number" in said and "invalid" not in repr(data.definitions)
    data, _ = read(write({"config.yml": step + "  dimensions: null\n"}, "bot"))
    assert tuple(builtin.kind for builtin in data.definitions.builtins) == DUCKLING_KINDS


def test_dialogflow(write):
    types = {"day": "@sys.date", "town": "@sys.geo-city", "price": "@sys.unit-currency"}
    chunks = [{"text": f"{slot} ", "alias": slot, "meta": meta} for slot, meta in types.items()]
    agent = {
        "agent.json": {"language": "en", "defaultTimezone": "Asia/Tokyo"},
        "intents/a.json": {"name": "a"},
        "intents/a_usersays_en.json": [{"data": chunks}],
    }
    data, said = read(write(agent, "bot"))
    assert data.definitions.builtins == (
        Builtin("time", "day"),
        Builtin("amount-of-money", "price"),
    )
    assert data.definitions.timezone == "Asia/Tokyo" and "sys.geo-city" in said


def test_luis(write):
    size = {"name": "Size", "features": [{"modelName": "number", "isRequired": True}]}
    app = {
        "utterances": [{"text": "hi", "intent": "a", "entities": []}],
        "entities": [{"name": "Order", "children": [size]}],
        "prebuiltEntities": [{"name": name} for name in ("datetimeV2", "number", "personName")],
    }
    data, said = read(write({"app.json": app}, "bot"))
    assert data.definitions.builtins == (
        *(Builtin(kind, "datetimeV2", direct=True) for kind in ("time", "duration")),
        *(Builtin("number", direct=True), Builtin("number", "Size")),
    )
    assert "personName" in said


def test_snips_slots_with_no_text_get_sample_values(write):
    lines = "- wait [n:snips/number] days\n- go to [town:snips/city] [when:snips/datetime]\n"
    data, said = read(write({"a.yml": f"type: intent\nname: a\nutterances:\n{lines}"}, "bot"))
    assert [len(example.entities) for example in data] == [1, 2]
    assert data.definitions.builtins == (Builtin("number", "n"), Builtin("time", "when"))
    assert "snips/city" in said


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"builtin": "date"}', "no built-in kind 'date', only time"),
        ('{"timezone": "Mars/Olympus"}', "IANA"),
        ('{"text": "a", "intent": "b", "expect": [1]}', "'expect' must be a list"),
    ],
)
def test_a_bad_row_is_named(write, row, cause):
    with pytest.raises(InputError, match=f"a.jsonl:1: .*{cause}"):
        read_dataset(write({"a.jsonl": row}))
