import json
import shutil
import subprocess
import sys

import numpy as np
from click.testing import CliRunner
from sklearn.svm import SVC

import jaxintent
from jaxintent.cli.demo import ASSISTANT_DATA
from jaxintent.cli.main import main

BILSTM = ["--encoder", "untrained-bilstm", "--hidden-size", 32]


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_two_trainings_give_the_same_bytes_and_keep_unseen_words(vector_file, tmp_path):
    vectors = shutil.copy(vector_file, tmp_path)
    command = ["train", ASSISTANT_DATA, "--model", "ssn", "--preset", "paper", *BILSTM]
    for name in "ab":
        assert "have a vector" in run(*command, "--vectors", vectors, "--out", tmp_path / name)
    assert files(tmp_path / "a") == files(tmp_path / "b")
    (tmp_path / "vectors.txt").unlink()
    assert jaxintent.load(tmp_path / "a").coverage(["zebra qwrt"]) == (1, 2)
    assert json.loads(run("predict", tmp_path / "a", "zebra", "--json"))["entities"] == []


def test_the_default_tells_apart_what_its_encoder_cannot(checkpoint):
    texts, intents = ["👍", "👎", "?!", "light on"], ["affirm", "deny", "puzzled", "lights"]
    model = jaxintent.SSNClassifier(encoder=checkpoint).fit(texts, intents)
    assert model.predict(["👍👍", "👎👎", "?!?!", "the light on"]).tolist() == intents


def test_options_of_the_other_model_are_refused(tmp_path, checkpoint):
    (tmp_path / "pairs.txt").write_text("cab taxi")
    for options, message in [
        (["--model", "ssn", "--epochs", 2], "does not take --epochs"),
        (["--model", "ssn", "--synonyms", tmp_path / "pairs.txt"], "does not take a lexicon"),
        (["--model", "joint", "--svm-c", 2], "does not take --svm-c"),
        (["--model", "ssn", "--svm-c", 0], "--svm-c must be above 0"),
        (["--model", "ssn", "--preset", "paper", "--encoder", checkpoint], "needs --encoder"),
    ]:
        assert message in run("train", ASSISTANT_DATA, "--out", tmp_path / "m", *options, status=2)


def test_the_svm_binary_scores_exports_of_one_encoder_only(vector_file, tmp_path, assistant):
    for name, split, seed in (("train", "train", 0), ("test", "test", 0), ("other", "test", 1)):
        options = ["--vectors", vector_file, "--split", split, "--seed", seed]
        run("embed", ASSISTANT_DATA, *BILSTM, *options, "--out", tmp_path / f"{name}.npz")
    train, test = np.load(tmp_path / "train.npz"), np.load(tmp_path / "test.npz")
    assert train["texts"].tolist() == assistant.texts
    encoder = jaxintent.SentenceEncoder("untrained-bilstm", vectors=vector_file, hidden_size=32)
    np.testing.assert_allclose(train["embeddings"], encoder.transform(assistant), atol=1e-6)
    assert train["fingerprint"] == encoder.fingerprint()

    def svm(name):
        flags = [f"--train={tmp_path / 'train.npz'}", f"--test={tmp_path / name}"]
        command = [sys.executable, "-m", "experiments.svm", *flags]
        return subprocess.run(command, capture_output=True, text=True)

    svc = SVC(kernel="linear").fit(train["embeddings"], train["intents"])
    expected = svc.score(test["embeddings"], test["intents"])
    assert json.loads(svm("test.npz").stdout)["intent_accuracy"] == expected
    refused = svm("other.npz")
    assert refused.returncode == 2 and "different encoders" in refused.stderr


def test_embed_replaces_no_data_file(tmp_path):
    data = shutil.copy(ASSISTANT_DATA / "train.jsonl", tmp_path)
    assert ".npz" in run("embed", data, "--out", data, status=2)


def test_nli_trains_an_encoder_that_embed_takes(vector_file, tmp_path, assistant):
    rows = [{"sentence1": t, "sentence2": t, "gold_label": "entailment"} for t in assistant.texts]
    rows[30]["gold_label"] = "neutral"  # One test pair in four has a label that is never taught.
    train, valid, test, out = (tmp_path / name for name in ("train", "valid", "test", "encoder"))
    for path, part in ((train, rows[:20]), (valid, rows[20:30]), (test, rows[30:34])):
        path.write_text("\n".join(map(json.dumps, part)))
    options = ["--vectors", vector_file, "--hidden-size", 4, "--epochs", 2, "--out", out]
    output = run("nli", train, "--valid", valid, "--test", test, *options)
    assert "Epoch 2" in output and "Test accuracy of the best epoch: 75.00%" in output
    options = ["--encoder", out, "--vectors", vector_file, "--out", tmp_path / "e.npz"]
    assert "240 vectors of 8 numbers" in run("embed", ASSISTANT_DATA, *options)
