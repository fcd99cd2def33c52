import json

from click.testing import CliRunner

from jaxintent.cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_train_prints_the_files_of_each_split(tmp_path, checkpoint):
    files = {"train.csv": "go,a\nstop,b", "dev.csv": "go on,a", "test.csv": "halt,c"}
    for name, rows in files.items():
        (tmp_path / name).write_text(f"text,intent\n{rows}\n")
    options = "--model", "ssn", "--encoder", checkpoint, "--out", tmp_path / "model"
    output = run("train", *(tmp_path / name for name in files), *options).stdout
    assert output.replace(f"{tmp_path}/", "").split("Trained")[0].split() == [
        *("train:", "2", "rows", "2", "train.csv", "valid:", "1", "rows", "1", "dev.csv"),
        *("test", "(not", "used):", "1", "rows", "1", "test.csv"),
    ]
    assert "on 2 examples of 2 intents" in output
    assert "no 'train' split" in run("train", tmp_path / "test.csv", *options).stderr


def test_check_knows_out_of_scope_labels_and_test_stories(tmp_path):
    (tmp_path / "nlu.yml").write_text("nlu:\n- intent: chat/other\n  examples: [hi]")
    (tmp_path / "test_a.yml").write_text("stories:\n- steps:\n  - user: hi\n    intent: chat")

    def kinds(label):
        result = run("check", tmp_path, "--json", "--out-of-scope", label)
        assert result.exit_code == 0
        return {finding["kind"] for finding in json.loads(result.stdout)["findings"]}

    assert kinds("chat") == {"shared_with_story"}
    assert kinds("other") >= {"rare_intent", "unused_label"}
