"""Built-in values and forms, from the file to each front door."""

import json
import pickle
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient

import jaxintent
from jaxintent import InputError
from jaxintent.cli.main import main
from jaxintent.entities.duckling.clients import connect
from jaxintent.io.formats.markup import parse_markup
from jaxintent.pipeline.calibration import Calibration
from jaxintent.serving.app import create_app
from jaxintent.serving.served import ServedModel

NOW = "2027-03-15T09:00+01:00"
EXAMPLES = {
    "book": [
        "book a [wash](job) for [tomorrow](day)",
        "book me in for [friday](day)",
        "book [two](count) bikes for [March 3rd](day)",
        "book [3](count) bikes for [Ann](name)",
        "I need [five](count) bikes",
    ],
    "cancel": ["cancel that", "cancel my booking", "never mind", "stop"],
    "hours": ["when are you open", "what are your hours", "opening times"],
}
DEFINITIONS = [
    {"builtin": "time", "entity": "day"},
    {"builtin": "percentage", "direct": True},
    {"lookup": "job", "values": ["tune-up"]},
]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def row(marked, intent, **more):
    text, entities = parse_markup(marked, "")
    return {"text": text, "intent": intent, "entities": [e.to_dict() for e in entities], **more}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, bindings):
    folder = tmp_path_factory.mktemp("bot")
    rows = [row(text, intent) for intent, texts in EXAMPLES.items() for text in texts]
    rows += [row("[4](count)", "book", expect=["count"]), *DEFINITIONS]
    (folder / "bot.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = "--vectors", "learned", "--hidden-size", 32, "--epochs", 25
    return folder, run("train", folder / "bot.jsonl", "--out", folder / "model", *options)


@pytest.fixture(scope="module")
def model(trained):
    return jaxintent.load(trained[0] / "model")


def test_declared_inferred_and_direct_kinds(trained, model):
    assert "Inferred kinds: count (number)" in trained[1].stdout
    text = "book six bikes for next wednesday"
    count, day = model.parse([text], now=NOW)[0].to_dict()["entities"]
    assert (count["value"], count["additional_info"]["value"]) == ("six", 6)
    assert (day["text"], day["value"]) == ("next wednesday", "2027-03-24T00:00:00.000+01:00")
    assert day["additional_info"]["grain"] == "day"
    found = pickle.loads(pickle.dumps(model)).parse(["stop at 20%"])[0].entities
    assert ("percentage", 8, 11, 20) in [entity[:4] for entity in found]


def test_an_answer_is_not_refused_and_a_request_is_no_answer(model):
    answer, request = model.parse(["Priya", "cancel that"], expect=["name"])
    assert answer.intent.name == "book" and [e[:4] for e in answer.entities] == [
        ("name", 0, 5, "Priya")
    ]
    assert request.label.name == "cancel" and request.entities == []
    with pytest.raises(InputError, match="no slot 'nmae'"):
        model.parse(["Priya"], expect=["nmae"])


def test_a_listed_value_of_the_allowed_intents_is_not_refused(model):
    strict = replace(model.pipeline_, calibration=Calibration(1, (0, 1), (9, 9)))  # refuses all

    def intent(allowed):
        return strict.parse(["Tune-up"], allowed)[0].intent.name

    assert (intent(["book", "cancel"]), intent(["cancel"])) == ("book", "nlu_fallback")


def test_the_command_and_the_server_answer_as_python_does(trained, model):
    options = {"expect": ["day"], "now": NOW, "timezone": "Asia/Tokyo"}
    expected = model.parse(["tomorrow"], **options)[0].to_dict()
    assert expected["entities"][0]["value"] == "2027-03-16T00:00:00.000+09:00"
    flags = "--expect", "day", "--now", NOW, "--timezone", "Asia/Tokyo", "--json"
    assert json.loads(run("predict", trained[0] / "model", "tomorrow", *flags).stdout) == expected
    assert "--now must be" in run("predict", trained[0] / "model", "hi", "--now", "x").stderr

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(model.pipeline_), "warm_up", lambda _: None)
        served = ServedModel(trained[0] / "model")
    with TestClient(create_app(served)) as client:
        body = {"text": "tomorrow", "duckling": "not a field"} | options
        assert client.post("/model/parse", json=body).json() == expected
        assert client.post("/model/parse", json=body | {"timezone": "Mars"}).status_code == 400


def test_evaluate_uses_each_rows_question_and_scores_values(trained):
    rows = [row("[Priya](name)", "book", expect=["name", "unknown"])]
    rows += [row(f"[tomorrow](day:2027-03-{day})", "book", expect=["day"]) for day in (16, 17)]
    (file := trained[0] / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    scores = json.loads(run("evaluate", trained[0] / "model", file, "--now", NOW, "--json").stdout)
    assert (scores["slot_f1"], scores["value_accuracy"]) == (1, 0.5)


def test_without_duckling_a_bot_trains_but_its_model_does_not_load(
    trained, checkpoint, monkeypatch, request
):
    monkeypatch.setitem(sys.modules, "duckling", None)
    connect.cache_clear()
    request.addfinalizer(connect.cache_clear)
    folder, remedy = trained[0], 'pip install "jaxintent[entities]"'
    refused = run("predict", folder / "model", "hi")
    assert (
        refused.exit_code == 2 and remedy in refused.stderr and "--duckling URL" in refused.stderr
    )
    options = "--model", "ssn", "--encoder", checkpoint
    plain = run("train", folder / "bot.jsonl", "--out", folder / "plain", *options)
    assert "day (time)" in plain.stderr and remedy in plain.stderr
    assert run("predict", folder / "plain", "hi").exit_code == 0
