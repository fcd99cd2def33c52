"""check, convert, evaluate, crossval, compare, reports and explanations."""

import json
import re
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

import jaxintent
from jaxintent.cli import summaries
from jaxintent.cli.demo import ASSISTANT_DATA
from jaxintent.cli.main import main
from jaxintent.text.predictions import FoundEntity, Prediction

HOSTILE = '<script>alert(1)</script>"><img src=x onerror=alert(2)>{{7*7}}'


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)


@pytest.fixture(scope="module")
def models(tmp_path_factory, checkpoint, assistant):
    folder = tmp_path_factory.mktemp("models")
    for name, rows in (("good", assistant), ("poor", assistant[::12])):
        jaxintent.SSNClassifier(encoder=checkpoint).fit(rows).save(folder / name)
    return folder / "good", folder / "poor"


def test_check_lists_each_fault_with_its_line(tmp_path):
    spans = [
        {"entity": "e", "start": start, "end": end} for start, end in ((0, 5), (4, 7), (0, 99))
    ]
    rows = [
        {"text": "hello", "intent": "greet"},
        {"text": "Hello ", "intent": "greet"},
        {"text": "hello", "intent": "Greet"},
        {"text": "one two", "intent": "greet", "entities": spans[:2]},
        {"text": "three", "intent": "greet", "entities": spans[2:]},
    ]
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "test.csv").write_text("text,intent\nhello,greet\n")
    for sources in ([tmp_path], tmp_path.iterdir()):
        result = run("check", *sources, "--json")
        report = json.loads(result.stdout)
        assert result.exit_code == 1 and report["intents"] == {"greet": 4, "Greet": 1}
        assert {(finding["kind"], finding["line"]) for finding in report["findings"]} == {
            *[("duplicate", 2), ("conflict", 3), ("similar_labels", 3), ("overlap", 4)],
            *[("misplaced_span", 4), ("bad_example", 5), ("shared_with_test", 2)],
            *[("rare_intent", 1), ("rare_intent", 3)],
        }
    assert "train.jsonl:3: error: conflict" in run("check", tmp_path).stdout
    assert run("check", ASSISTANT_DATA).exit_code == 0


def test_convert_keeps_the_splits_apart_and_never_writes_over_its_input(tmp_path):
    out = tmp_path / "all.jsonl"
    assert run("convert", ASSISTANT_DATA, "--out", out).exit_code == 0
    for split in ("train", "test"):
        assert jaxintent.read_dataset(out, split=split) == jaxintent.read_dataset(
            ASSISTANT_DATA, split=split
        )
    assert run("convert", out, "--out", out).exit_code == 2


def test_compare_lists_changes_and_can_fail_a_build(models):
    good, poor = models
    worse = run("compare", good, poor, ASSISTANT_DATA, "--json", "--fail-if-worse")
    result = json.loads(worse.stdout)
    assert worse.exit_code == 1 and len(result["broken"]) > len(result["mended"])
    assert all(row["old"]["intent"]["name"] == row["intent"] for row in result["broken"])
    better = run("compare", poor, good, ASSISTANT_DATA, "--fail-if-worse")
    assert better.exit_code == 0 and "the new model is better" in better.stdout


def test_gates_fail_a_model_that_refuses_in_scope_text(models, checkpoint, tmp_path):
    jaxintent.load(models[0]).set_params(refusal_rate=0.9).save(shy := tmp_path / "shy")
    assert run("compare", models[0], shy, ASSISTANT_DATA, "--max-broken", 0).exit_code == 1
    assert run("compare", shy, models[0], ASSISTANT_DATA, "--max-broken", 0).exit_code == 0
    folded = "crossval", ASSISTANT_DATA, "--model", "ssn", "--encoder", checkpoint, "--folds", 2
    for command in (("evaluate", shy, ASSISTANT_DATA), folded):
        lenient = json.loads(run(*command, "--json", "--refusal-rate", 0).stdout)
        gate = "--fail-under", lenient["intent_accuracy"]
        assert run(*command, *gate, "--refusal-rate", 0).exit_code == 0
        failed = run(*command, *gate, "--refusal-rate", 0.9)
        assert failed.exit_code == 1 and "refused" in failed.stderr


def test_scores_on_training_rows_come_with_a_warning(models, assistant, tmp_path):
    data, report = tmp_path / "rows.jsonl", tmp_path / "report.html"
    data.write_text("\n".join(json.dumps(row.to_dict()) for row in assistant[::60]))
    for command in (
        ["evaluate", models[0], data, "--report", report],
        ["evaluate", models[0], tmp_path],
        ["evaluate", models[0], ASSISTANT_DATA, "--split", "train"],
        ["evaluate", models[0], ASSISTANT_DATA / "train.jsonl"],
        ["compare", *models, data],
    ):
        result = run(*command, "--json")
        assert "training rows" in result.stderr and "crossval" in json.loads(result.stdout)["note"]
    assert "training rows" in Page(report).text
    for held_out in (ASSISTANT_DATA, ASSISTANT_DATA / "test.jsonl"):
        assert json.loads(run("evaluate", models[0], held_out, "--json").stdout)["note"] == ""


def test_a_value_from_the_refusal_chart_refuses_what_the_chart_says(models, tmp_path):
    run("evaluate", models[0], ASSISTANT_DATA, "--report", report := tmp_path / "report.html")
    points = re.findall(r'<tr><td class="number">([\d.]+)</td><td[^>]*>(.*?)<', report.read_text())
    setting, refused = points[14]
    result = run("evaluate", models[0], ASSISTANT_DATA, "--json", "--refusal-rate", setting)
    assert f"{json.loads(result.stdout)['refusal_rate']:.1%}" == refused != "0.0%"


def test_only_a_line_feed_ends_a_line(models):
    lines = ["hello\rthere", "a\x0bb\x0cc\x85d\u2028e", "", "last"]
    stdin = "\r\n".join(lines).encode()
    answers = run("predict", models[0], "--json", stdin=stdin).stdout.splitlines()
    assert [json.loads(answer)["text"] for answer in answers] == lines
    assert len(run("predict", models[0], stdin=stdin).stdout.splitlines()) == len(lines)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_reports_are_whole_and_keep_text_as_text(models, checkpoint, assistant, tmp_path):
    data, report = tmp_path / "rows.jsonl", tmp_path / "report.html"
    entity = {"entity": HOSTILE, "start": 0, "end": 8}
    rows = [{"text": HOSTILE, "intent": HOSTILE, "entities": [entity]}]
    rows += [{"text": "zzz", "intent": "nlu_fallback"}, *(e.to_dict() for e in assistant)]
    rows.append({"text": assistant[0].text + " now", "intent": assistant[-1].intent})
    data.write_text("\n".join(map(json.dumps, rows)))
    for arguments, section in [
        (["evaluate", models[1], data, "--examples", ASSISTANT_DATA], "near:"),
        (["crossval", data, "--model", "ssn", "--encoder", checkpoint], "rows.jsonl:243"),
    ]:
        result, page = run(*arguments, "--report", report), Page(report)
        assert result.exit_code == 0 and "out-of-scope AUROC" in result.stdout
        assert page.tags.count("script") == 1 and "img" not in page.tags
        assert page.tags.count("svg") == 4 and HOSTILE in page.text and section in page.text
        assert all(link.startswith(("#", "data:")) for link in page.links)


def test_explain_names_words_and_neighbours(models, assistant):
    text = assistant[0].text
    options = "--explain", "--examples", ASSISTANT_DATA
    why = json.loads(run("predict", models[0], text, *options, "--json").stdout)["explanation"]
    assert why["words"] and all(text[w["start"] : w["end"]] == w["text"] for w in why["words"])
    assert why["neighbours"][0]["text"] == text
    assert "decided by" in run("predict", models[0], text, *options).stdout


def test_intents_limit_a_request(models):
    answer = json.loads(run("predict", models[0], "x", "--json", "--intents", "set_alarm").stdout)
    assert {i["name"] for i in answer["intent_ranking"]} - {"nlu_fallback"} == {"set_alarm"}
    assert run("predict", models[0], "x", "--intents", "set_alarn").exit_code == 2


def test_a_terminal_gets_colours_but_not_the_texts_own():
    found = [FoundEntity("city", 5, 9, "Oslo", 1.0)]
    shown = summaries.coloured(Prediction("\x1b[2J Oslo", ("a", "b"), (0.9, 0.1), found))
    assert "\x1b[2J" not in shown and "mOslo\x1b[0m" in shown and "b 0.10" in shown
