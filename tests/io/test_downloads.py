import io
import re
import tarfile
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from jaxintent.cli.download import download as command
from jaxintent.errors import InputError
from jaxintent.io import catalogue as catalogue_module
from jaxintent.io import downloads
from jaxintent.io.cache import cache_folder
from jaxintent.io.catalogue import Source, catalogue
from jaxintent.io.downloads import download
from jaxintent.io.vectors import read_vectors

SPLITS = {"train/label": b"greet\n", "test/label": b"leave\n"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:]
        self.server.asked.append(name)
        if name not in self.server.files:
            return self.send_error(404)
        body = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-2] if name in self.server.cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A publisher on loopback, whose files are the whole catalogue, under the name `toy`."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:

        def publish(files, pinned=True, **fields):
            server.files, server.asked, server.cut = dict(files), [], set()
            hashes = {name: sha256(files[name]).hexdigest() if pinned else "" for name in files}
            url = f"http://127.0.0.1:{server.server_port}/"
            sources["toy"] = Source("A toy", "1 kB", "us", "CC0", url, "a/toy", hashes, **fields)

        sources, server.publish = {}, publish
        monkeypatch.setenv("JAXINTENT_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for module in (downloads, catalogue_module):
            monkeypatch.setattr(module, "catalogue", lambda: sources)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def archive(name, members):
    buffer = io.BytesIO()
    if name.endswith(".zip"):
        with ZipFile(buffer, "w") as zipped:
            for member, body in members.items():
                zipped.writestr(member, body)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as tarred:
            for member, body in members.items():
                info = tarfile.TarInfo(member)
                info.size = len(body)
                tarred.addfile(info, io.BytesIO(body))
    return {name: buffer.getvalue()}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_files_come_once_and_an_altered_one_comes_again(server, tmp_path, capfd):
    server.publish(SPLITS)
    folder = download("toy")
    assert folder == download("TOY") == tmp_path / "a" / "toy"
    (folder / "test/label").write_text("edited")
    assert contents(download("toy")) == SPLITS
    assert server.asked == [*SPLITS, "test/label"]
    assert capfd.readouterr() == ("", "")


def test_an_interrupted_set_does_not_appear_and_goes_on_later(server, tmp_path):
    server.publish(SPLITS, pinned=False)
    server.cut.add("test/label")
    with pytest.raises(InputError, match="test/label: the connection failed"):
        download("toy")
    assert not (tmp_path / "a" / "toy").exists()
    server.cut.clear()
    download("toy")
    assert contents(tmp_path) == {f"a/toy/{name}": body for name, body in SPLITS.items()}
    assert server.asked == [*SPLITS, "test/label"]


@pytest.mark.parametrize(
    ("pinned", "served", "cause"),
    [
        (True, {"v.zip": archive("v.zip", {"v.txt": b"other"})["v.zip"]}, "SHA-256"),
        (False, {"v.zip": b"<html>Log in</html>"}, r"not a \.zip"),
        (False, {}, "404"),
    ],
)
def test_a_wrong_answer_leaves_nothing(server, tmp_path, pinned, served, cause):
    server.publish(archive("v.zip", {"v.txt": b"cat 1 0"}), pinned)
    server.files = served
    with pytest.raises(InputError, match=cause):
        download("toy")
    assert contents(tmp_path) == {}


def test_vectors_stay_zipped_and_their_path_is_readable(server):
    members = {"2d.txt": b"cat 1 0", "3d.txt": b"cat 1 0 0"}
    server.publish(archive("v.zip", members), pinned=False, entry="v.zip/3d.txt")
    assert read_vectors(download("toy")).vectors.shape == (1, 3)


@pytest.mark.parametrize("name", ["all.zip", "all.tar.gz"])
def test_only_the_named_members_are_unpacked_and_whole(server, tmp_path, name):
    left_by_a_killed_run = tmp_path / "a/.toy.partial"
    files = archive(name, {"dict/data": b"kept", "dict/index": b"left"})
    server.publish(files, pinned=False, entry="dict", unpack=["dict/data"])
    (left_by_a_killed_run / "dict").mkdir(parents=True)
    (left_by_a_killed_run / "dict/data").write_bytes(b"ke")
    (left_by_a_killed_run / name).write_bytes(files[name])
    assert contents(download("toy")) == contents(download("toy")) == {"data": b"kept"}
    assert server.asked == []


def test_a_cache_that_cannot_be_written_is_named(server, tmp_path):
    server.publish(SPLITS)
    (tmp_path / "a").touch()
    with pytest.raises(InputError, match=re.escape(str(tmp_path))):
        download("toy")


def test_the_command_prints_the_path_or_the_list(server, tmp_path):
    server.publish(SPLITS)
    assert CliRunner().invoke(command, ["toy"]).stdout == f"{tmp_path / 'a' / 'toy'}\n"
    listed, unknown = CliRunner().invoke(command), CliRunner().invoke(command, ["yot"])
    assert listed.stdout.split() == ["toy", "A", "toy", "(1", "kB)", "us;", "licence:", "CC0"]
    assert (unknown.stdout, unknown.stderr) == ("", listed.stdout)
    assert isinstance(unknown.exception, InputError)


def test_the_cache_defaults_to_the_users_folder(monkeypatch):
    monkeypatch.setenv("JAXINTENT_CACHE", "")
    assert cache_folder().is_absolute() and "jaxintent" in cache_folder().parts


def test_whatever_comes_from_github_is_pinned():
    for source in catalogue().values():
        assert re.fullmatch("https://.*/", source.url)
        if "github" in source.url:
            assert re.search("/[0-9a-f]{40}/", source.url)
            assert all(len(digest) == 64 for digest in source.files.values())


def test_pinned_hashes_are_those_of_the_published_files(public_data):
    for source in catalogue().values():
        for name, digest in source.files.items():
            if digest:
                content = (public_data / source.folder / name).read_bytes()
                assert sha256(content).hexdigest() == digest
