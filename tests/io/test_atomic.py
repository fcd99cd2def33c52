import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jaxintent.io.atomic import replacing


def test_the_old_file_stays_until_the_new_one_is_whole(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with replacing(path) as temporary:
        temporary.write_text("new")
        assert path.read_text() == "old"
        assert temporary.is_relative_to(tmp_path) and temporary.suffix == ".txt"
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failed_write_leaves_only_the_old_file(tmp_path, failure):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(failure), replacing(path) as temporary:
        temporary.write_text("ne")
        raise failure
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_folders_are_made_and_permissions_are_ordinary(tmp_path):
    path, plain = tmp_path / "x" / "y" / "a.txt", tmp_path / "plain.txt"
    plain.touch()
    with replacing(path) as temporary:
        temporary.write_text("new")
    assert path.stat().st_mode == plain.stat().st_mode


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(OSError, match=r"No space left: .*a\.txt"), replacing(tmp_path / "a.txt"):
        raise OSError(errno.ENOSPC, "No space left")


def write(path, text="new"):
    with replacing(path) as temporary:
        temporary.write_text(text)


WRITER = """
import pathlib, sys
from jaxintent.io.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as temporary:
    temporary.write_text("theirs")
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("killed", [False, True])
def test_a_write_clears_a_dead_writers_files_and_spares_a_live_ones(tmp_path, killed):
    command = [sys.executable, "-c", WRITER, tmp_path / "theirs.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        if killed:
            writer.kill()
            writer.wait()
        assert list(tmp_path.glob(".partial-*"))
        write(tmp_path / "ours.txt")
        writer.communicate(b"\n")
    expected = {"ours.txt": "new"} | ({} if killed else {"theirs.txt": "theirs"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == expected


def test_leftovers_of_earlier_releases_go_and_the_users_files_stay(tmp_path):
    (tmp_path / ".saving-k3_x9a0b" / "model").mkdir(parents=True)
    mine = {".partial-notes.txt", ".saving-for-later", ".hidden"}
    for name in (*mine, ".partial-0123456789ab.json", ".partial-ba9876543210.lock"):
        (tmp_path / name).touch()
    write(tmp_path / "a.txt")
    assert {path.name for path in tmp_path.iterdir()} == mine | {"a.txt"}


def test_writers_in_one_folder_do_not_clear_each_others_files(tmp_path):
    paths = [tmp_path / f"{number}.txt" for number in range(200)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, paths))
    assert set(tmp_path.glob("*.txt")) == set(paths)
