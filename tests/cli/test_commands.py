import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import jaxintent
from jaxintent.cli.demo import ASSISTANT_DATA
from jaxintent.cli.main import main


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "model"
    return folder, run("demo", "--vectors", "learned", "--out", folder)


def test_demo_scores_and_parses(demo):
    assert demo[1].exit_code == 0
    assert "slot F1" in demo[1].stdout and "time='6:45 am'" in demo[1].stdout


def test_predict_answers_each_line_in_order_and_goes_on_after_a_bad_one(demo):
    lines = [b"\xef\xbb\xbf", b"  ", b"a" * 3_000_000, b"\xff", "lights on\u2028☃".encode()]
    result = run("predict", demo[0], "--json", stdin=b"\r\n".join(lines))
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.exit_code == 2
    assert [answer["intent"]["name"] for answer in answers[:2]] == ["nlu_fallback"] * 2
    assert answers[2]["error"].startswith("line 3:") and "UTF-8" in answers[3]["error"]
    expected = jaxintent.load(demo[0]).parse(["lights on\u2028☃"])[0].to_dict()
    assert answers[4:] == [expected]


def test_predict_takes_arguments(demo):
    result = run("predict", demo[0], "play some jazz")
    assert result.stdout.startswith("play_music (") and "genre='jazz'" in result.stdout


def test_evaluate_takes_the_test_split_and_can_fail_a_build(demo):
    result = run("evaluate", demo[0], ASSISTANT_DATA, "--json", "--fail-under", 0.6)
    assert result.exit_code == 0 and json.loads(result.stdout)["examples"] == 60
    assert run("evaluate", demo[0], ASSISTANT_DATA, "--fail-under", 1).exit_code == 1


def test_bad_input_gets_one_line_and_status_2(tmp_path):
    (tmp_path / "a.jsonl").write_text("{oops")
    for arguments, message in [
        (["train", tmp_path / "a.jsonl", "--out", tmp_path / "m"], "a.jsonl:1: not a line of JSON"),
        (["train", ASSISTANT_DATA, "--out", tmp_path], "not a model folder"),
        (
            ["train", ASSISTANT_DATA, "--out", tmp_path / "m", "--preset", "paper"],
            "needs --vectors",
        ),
        (["predict", tmp_path / "m", "hello"], "no such model"),
    ]:
        result = run(*arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr and result.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


def test_weights_do_not_depend_on_hash_seed_or_file_order(tmp_path):
    files = sorted(ASSISTANT_DATA.glob("*.jsonl"))
    for name, order in (("1", files), ("2", files[::-1])):
        options = ["--out", tmp_path / name, "--vectors", "learned", "--epochs", "2"]
        command = [sys.executable, "-m", "jaxintent", "train", *order, *options]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": name})
    first, second = ((tmp_path / name / "manifest.json").read_bytes() for name in "12")
    assert first == second


def test_help_and_reading_data_import_no_jax():
    code = (
        "import sys, jaxintent, jaxintent.cli.main; jaxintent.read_dataset;"
        "assert 'jax' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
