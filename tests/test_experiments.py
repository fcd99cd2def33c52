import json
import multiprocessing
import shutil
import subprocess
import sys
import threading
import time

import pytest

from experiments import engines
from experiments.kim_tables12 import counts
from experiments.pictures import new_figure
from experiments.render import render
from experiments.runs import Run
from experiments.trial import splits
from jaxintent import InputError
from jaxintent.cli.demo import ASSISTANT_DATA


def test_a_killed_sweep_goes_on_where_it_stopped(tmp_path):
    flags = [f"--data={ASSISTANT_DATA}", "--vectors=learned", "--epochs=1", "--seeds=0,1,2"]
    (tmp_path / "flags").write_text("\n".join([*flags, f"--out={tmp_path}"]))
    command = [sys.executable, "-m", "experiments.sweep", f"--flagfile={tmp_path / 'flags'}"]
    with subprocess.Popen([*command, "--workers=1"]) as sweep:
        while sweep.poll() is None and not list(tmp_path.glob("runs/[!.]*.json")):
            time.sleep(0.02)
        sweep.kill()
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/[!.]*.json")}
    assert 0 < len(done) < 3

    again = subprocess.run([*command, "--vectors=gone.txt"], capture_output=True, text=True)
    assert again.returncode == 1 and again.stderr.count("gone.txt: no such file") == 3
    assert all(path.stat().st_mtime_ns == changed for path, changed in done.items())
    results = [json.loads(path.read_text()) for path in tmp_path.glob("runs/[!.]*.json")]
    assert sorted(result["settings"]["seed"] for result in results) == [0, 1, 2]
    assert all(result["examples"] == 60 and result["versions"]["jax"] for result in results)


def test_a_result_counts_only_while_its_data_is_unchanged(tmp_path):
    data = shutil.copytree(ASSISTANT_DATA, tmp_path / "data")
    run = Run(str(data))
    run.path(tmp_path).parent.mkdir()
    run.path(tmp_path).write_text(json.dumps({"data_hashes": run.data_hashes()}))
    assert run.result(tmp_path) and not Run(str(data), epochs=2).result(tmp_path)
    (data / "train.jsonl").write_text("changed")
    assert not run.result(tmp_path)


def test_fractions_nest_outside_the_dev_set():
    runs = (Run(str(ASSISTANT_DATA), fraction=f, dev_share=0.2) for f in (0.1, 0.8, 1))
    (small, dev), (large, same_dev), (whole, no_dev) = map(splits, runs)
    assert [len(rows) for rows in (small, large, whole, dev, no_dev)] == [24, 192, 240, 48, 0]
    assert small == large[:24] and dev == same_dev and not set(large) & set(dev)


def test_render_gives_means_and_paired_differences(tmp_path):
    (tmp_path / "runs").mkdir()
    for row, scores in {"GloVe": (0.80, 0.90), "one-hot": (0.81, 0.93)}.items():
        for seed, score in enumerate(scores):
            run = Run("atis", preset="paper", seed=seed, fraction=0.1, table="Table 3", row=row)
            result = {"intent_accuracy": score, "settings": run.settings}
            run.path(tmp_path).write_text(json.dumps(result))
    text = render(tmp_path, "intent_accuracy")
    assert "| GloVe | 85.0 ± 7.1 (83.99) |" in text
    assert "| one-hot | +2.0 ± 1.4 | +2.0 ± 1.4 |" in text
    assert (tmp_path / "table-3-fixed-vectors.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["kim_table3", "kim_table4", "default_enrichment"])
def test_table_binaries_start(name):
    result = subprocess.run([sys.executable, "-m", f"experiments.{name}"], capture_output=True)
    assert b"--lexicons" in result.stderr


def test_tables_1_and_2(public_data):
    ours = [
        count for count, _ in counts(str(public_data / "atis"), public_data / "lexicons").values()
    ]
    assert ours[:7] == [637, 22, 4978, 893, 53, 9, 67]


def test_a_worker_that_dies_is_replaced(tmp_path):
    runs = [
        [Run(str(ASSISTANT_DATA), model="tf-idf", backend="logistic", seed=n)] for n in range(2)
    ]
    finished = engines.in_processes(runs, tmp_path, workers=1)

    def kill_the_first():
        while not (workers := multiprocessing.active_children()):
            time.sleep(0.01)
        workers[0].kill()

    threading.Thread(target=kill_the_first).start()
    assert [outcomes[0]["examples"] for _, outcomes in finished] == [60, 60]


def test_a_plot_without_its_extra_gives_the_install_line(monkeypatch):
    monkeypatch.setattr("jaxintent.errors.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .jaxintent\[plots\]"):
        new_figure(1, 1)
