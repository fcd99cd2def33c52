import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from jaxintent import InputError
from jaxintent.io.model_folder import SavedModel, read_model, write_model

SEVEN_TO_EIGHT = bytes.maketrans(b"7\x07", b"8\x08")  # in text, and in binary weights


def model(number):
    return SavedModel("joint", {"n": number}, {"w": np.full(3, number)}, {"a.txt": b"%d" % number})


def number_in(folder):
    saved = read_model(folder)
    assert saved.description["n"] == saved.arrays["w"][0] == int(saved.files["a.txt"])
    return saved.description["n"]


def test_a_new_model_replaces_the_old_one_and_keeps_the_users_files(tmp_path):
    write_model(tmp_path / "m", model(1))
    (tmp_path / "m" / "notes.txt").write_text("mine")
    write_model(tmp_path / "m", model(2))
    assert number_in(tmp_path / "m") == 2
    assert (tmp_path / "m" / "notes.txt").read_text() == "mine"
    assert len(list(tmp_path.rglob("*"))) == 5


@pytest.mark.parametrize("failing_move", range(6))
def test_a_save_that_stops_at_any_point_leaves_the_old_model(tmp_path, monkeypatch, failing_move):
    write_model(tmp_path / "m", model(1))
    moves, replace = iter(range(99)), os.replace

    def interrupted(*paths):
        if next(moves) == failing_move:
            raise KeyboardInterrupt
        replace(*paths)

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_model(tmp_path / "m", model(2))
    assert number_in(tmp_path / "m") == 1


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json"])
def test_only_a_model_is_replaced(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for place in (tmp_path, tmp_path / name, tmp_path / name / "m"):
        with pytest.raises(InputError):
            write_model(place, model(1))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


@pytest.mark.parametrize("name", ["manifest*", "weights*", "a-*"])
@pytest.mark.parametrize(
    "harm", [lambda b: b[: len(b) // 2], lambda b: b.translate(SEVEN_TO_EIGHT)]
)
def test_damage_is_noticed(tmp_path, name, harm):
    write_model(tmp_path, model(7))
    (path,) = tmp_path.glob(name)
    path.write_bytes(harm(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        read_model(tmp_path)


def test_a_later_format_is_refused(tmp_path):
    write_model(tmp_path, model(1))
    path = tmp_path / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        read_model(tmp_path)


def test_every_file_has_the_usual_permissions(tmp_path):
    write_model(tmp_path / "model", SavedModel("ssn", {}, {"a": np.ones(2)}, {"b.json": b"1"}))
    (tmp_path / "usual").touch()
    modes = {path.stat().st_mode for path in (tmp_path / "model").iterdir()}
    assert modes == {(tmp_path / "usual").stat().st_mode}


STOPPED_SAVE = """
import itertools, os, pathlib, signal, sys, numpy
from jaxintent.io.model_folder import SavedModel, write_model
moves, replace = itertools.count(), os.replace
def stopping(*paths):
    replace(*paths)
    if next(moves) == int(sys.argv[2]):
        signal.raise_signal(signal.SIGTERM)
os.replace = stopping
write_model(pathlib.Path(sys.argv[1]), SavedModel("joint", {}, {"w": numpy.ones(9)}, {}))
"""


@pytest.mark.parametrize(("exists", "last_move"), [(False, 0), (True, 0), (True, 2), (True, 3)])
def test_the_next_save_clears_what_sigterm_left(tmp_path, exists, last_move):
    if exists:
        write_model(tmp_path / "m", model(1))
    command = [sys.executable, "-c", STOPPED_SAVE, tmp_path / "m", str(last_move)]
    assert subprocess.run(command).returncode == -signal.SIGTERM
    write_model(tmp_path / "m", model(2))
    assert number_in(tmp_path / "m") == 2
    assert len(list(tmp_path.rglob("*"))) == 4
