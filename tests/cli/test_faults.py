"""Stops, full disks, closed pipes, rivals and damaged caches."""

import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

import jaxintent
from jaxintent.cli.demo import ASSISTANT_DATA
from jaxintent.cli.main import main
from jaxintent.io.model_folder import read_model, write_model

RELEASED = Path(__file__).parent.parent / "released" / "2"
COMMAND = [sys.executable, "-m", "jaxintent"]


def environment(cache):
    others = {k: v for k, v in os.environ.items() if not re.match("JAX_.*_CACHE_", k)}
    return others | {"JAXINTENT_CACHE": str(cache)}


def test_ctrl_c_in_training_keeps_the_old_model(tmp_path):
    folder = shutil.copytree(RELEASED / "ssn", tmp_path / "model")
    options = ["--out", folder, "--vectors", "learned", "--epochs", "100000"]
    command, cache = [*COMMAND, "train", ASSISTANT_DATA, *options], tmp_path / "cache"
    # A shell's background job ignores SIGINT, and its children would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stderr=subprocess.PIPE, env=environment(cache))
    signal.signal(signal.SIGINT, before)
    with process:
        while process.poll() is None and not list(cache.glob("compiled/*take_steps*")):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        try:
            assert (process.wait(60), process.stderr.read()) == (130, b"interrupted\n")
        finally:
            process.kill()
    assert jaxintent.load(folder).kind == "ssn"


def test_a_full_disk_is_named_and_keeps_the_old_model(tmp_path, monkeypatch, checkpoint):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = shutil.copytree(RELEASED / "joint", tmp_path / "model")
    before = sorted(folder.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    options = ["--out", folder, "--model", "ssn", "--encoder", checkpoint]
    result = CliRunner().invoke(main, list(map(str, ["train", ASSISTANT_DATA, *options])))
    assert result.exit_code == 2 and f"{folder}: not saved (No space left" in result.stderr
    assert sorted(folder.iterdir()) == before and jaxintent.load(folder).kind == "joint"


def test_rival_saves_and_a_reader_always_meet_a_whole_model(tmp_path):
    models = [read_model(RELEASED / kind) for kind in ("joint", "ssn", "hybrid")]
    models = [m._replace(description={"number": n}) for n, m in enumerate(models)]

    def save_and_read(model):
        write_model(tmp_path / "model", model)
        return read_model(tmp_path / "model").kind

    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(save_and_read, models * 30)) <= {"joint", "ssn", "hybrid"}
    assert (
        len(list((tmp_path / "model").iterdir())) == len(read_model(tmp_path / "model").files) + 2
    )


def test_a_closed_pipe_and_any_state_of_the_cache_are_harmless(tmp_path):
    command, cache = [*COMMAND, "predict", RELEASED / "ssn"], tmp_path / "cache"

    def answer(cache):
        done = subprocess.run([*command, "hello"], capture_output=True, env=environment(cache))
        return done.returncode, done.stdout, done.stderr

    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(answer, [cache, cache])
    assert first == second and (first[0], first[2]) == (0, b"")
    assert (cache / "compiled").stat().st_mode & 0o077 == 0
    for entry in (cache / "compiled").glob("*-cache"):
        entry.write_bytes(entry.read_bytes()[:-9] + bytes(9))
    assert answer(cache) == first

    (tmp_path / "file").write_text("hello\n" * 50_000)  # No cache can be made under a file.
    pipeline = f"{' '.join(map(str, command))} < {tmp_path / 'file'} | head -n 1"
    done = subprocess.run(
        pipeline, shell=True, capture_output=True, env=environment(tmp_path / "file")
    )
    assert (done.stdout, done.stderr) == first[1:]


@pytest.mark.parametrize(
    ("arguments", "extra"), [("serve m", "serve"), ("evaluate m d --report r.html", "report")]
)
def test_a_missing_extra_gives_its_install_line(monkeypatch, arguments, extra):
    monkeypatch.setattr("jaxintent.errors.find_spec", lambda name: None)
    result = CliRunner().invoke(main, arguments.split())
    assert result.exit_code == 2 and f'pip install "jaxintent[{extra}]"' in result.stderr


def test_check_and_convert_import_no_jax(tmp_path):
    code = (
        "import atexit, os, sys; from jaxintent.cli.main import main;"
        "atexit.register(lambda: os._exit('jax' in sys.modules)); main()"
    )
    for arguments in (["check"], ["convert", "--out", tmp_path / "a.jsonl"]):
        assert not subprocess.run(
            [sys.executable, "-c", code, *arguments, ASSISTANT_DATA]
        ).returncode
