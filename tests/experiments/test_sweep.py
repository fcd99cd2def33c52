import json
import multiprocessing
import shutil
import subprocess
import sys
import threading
import time
from itertools import product

import pytest

from experiments import engines
from experiments.kim_rows import FRACTIONS, GLOVE, PUBLISHED, enriched_rows
from experiments.kim_tables12 import counts
from experiments.pictures import new_figure
from experiments.render import render
from experiments.runs import Run
from experiments.trial import splits
from jaxintent import InputError, read_vectors
from jaxintent.cli.demo import ASSISTANT_DATA


@pytest.mark.usefixtures("quick_compiling")
def test_a_killed_sweep_goes_on_where_it_stopped(tmp_path):
    flags = [f"--data={ASSISTANT_DATA}", "--vectors=learned", "--epochs=1", "--seeds=0,1,2"]
    (tmp_path / "flags").write_text("\n".join([*flags, "--preset=paper", f"--out={tmp_path}"]))
    command = [sys.executable, "-m", "experiments.sweep", f"--flagfile={tmp_path / 'flags'}"]
    with subprocess.Popen([*command, "--workers=1"]) as sweep:
        while sweep.poll() is None and not list(tmp_path.glob("runs/[!.]*.json")):
            time.sleep(0.02)
        sweep.kill()
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/[!.]*.json")}
    assert 0 < len(done) < 3
    (tmp_path / "runs" / ".partial-0123456789ab").mkdir()  # as a kill during a write leaves

    again = subprocess.run([*command, "--vectors=gone.txt"], capture_output=True, text=True)
    assert again.returncode == 1 and again.stderr.count("gone.txt: no such file") == 3
    assert not list(tmp_path.glob("runs/.*"))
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


# Runs a binary, but prints each run's settings in place of training it.
DRY_RUN = """
import json, runpy, sys
from experiments import runner, runs
runner.run_all = lambda planned, out: [print(json.dumps(run.settings)) for run in planned]
runs.Run.result = lambda run, out: {"epoch": 7 + run.seed}
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


def planned(name, out, *flags):
    flags = [f"--data={ASSISTANT_DATA}", "--lexicons=lexicons", f"--out={out}", *flags]
    output = subprocess.check_output([sys.executable, "-c", DRY_RUN, f"experiments.{name}", *flags])
    return [Run(**json.loads(line)) for line in output.splitlines()]


def test_table_3_has_every_published_cell_and_takes_its_last_epochs_from_80_percent(tmp_path):
    runs = planned("kim_table3", tmp_path, "--vectors=glove.txt", "--seeds=2")
    cells = {(run.row, run.fraction, run.update_vectors) for run in runs}
    assert cells >= set(product(PUBLISHED, FRACTIONS, (False, True)))
    assert {(run.seed, run.epochs) for run in runs if run.fraction == 1} == {(0, 7), (1, 8)}
    assert {run.seed for run in runs if run.fraction == 0.1} == set(range(5))


def test_table_4_trains_its_own_glove_for_every_run(tmp_path):
    runs = planned("kim_table4", tmp_path)
    (path,) = {run.vectors for run in runs}
    assert "play" in read_vectors(path)
    cells = [(run.row, run.fraction, run.update_vectors) for run in runs]
    rows = [GLOVE, *enriched_rows(tmp_path)]
    assert sorted(cells) == sorted(product(rows, FRACTIONS, (False, True)))


def test_each_enriched_run_of_the_default_model_has_a_plain_control(tmp_path):
    runs = planned("default_enrichment", tmp_path, "--seeds=2")
    plain = {(run.data, run.seed) for run in runs if not run.synonyms}
    assert len(plain) == 4 and plain == {(run.data, run.seed) for run in runs if run.synonyms}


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
