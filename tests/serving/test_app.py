"""The server, as a real process on loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient

import jaxintent
from jaxintent.cli.main import main
from jaxintent.serving.app import create_app
from jaxintent.serving.served import ServedModel

TOKEN = "sésame"
HOSTILE = "<img src=x onerror=\"document.title='taken'\"> 🚕 play jazz"


@pytest.fixture(scope="module")
def folders(tmp_path_factory, checkpoint, assistant):
    folder = tmp_path_factory.mktemp("served")
    for name, rows in (("first", assistant), ("second", assistant[:100])):
        jaxintent.SSNClassifier(encoder=checkpoint).fit(rows).save(folder / name)
    return folder / "first", folder / "second"


@contextmanager
def serving(folder):
    command = [sys.executable, "-m", "jaxintent", "serve", folder, "--port", "0"]
    environment = os.environ | {"JAXINTENT_TOKEN": TOKEN}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = next(m[0] for line in process.stderr if (m := re.search(r"http://\S+", line)))
            with httpx2.Client(base_url=url, params={"token": TOKEN}, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


@pytest.fixture(scope="module")
def client(folders):
    with serving(folders[0]) as (_, client):
        yield client


def test_answers_as_python_does_with_no_content_type(client, folders):
    body = {"token": TOKEN, "text": "play ☃☃ jazz", "message_id": None}
    answer = httpx2.post(
        f"{client.base_url}/model/parse", content=json.dumps(body), trust_env=False
    )
    assert answer.json() == jaxintent.load(folders[0]).parse([body["text"]])[0].to_dict()
    assert client.get("/status").json().keys() >= {
        "model_file",
        "model_id",
        "num_active_training_jobs",
    }
    assert client.get("/version").json().keys() == {"version", "minimum_compatible_version"}
    assert "/model/parse/batch" in client.get("/openapi.json").json()["paths"]
    assert 'jaxintent_requests_total{route="parse_one",status="200"}' in client.get("/metrics").text


def test_the_token_guards_the_model(client):
    with httpx2.Client(base_url=client.base_url, trust_env=False) as stranger:
        for token in (None, "wrong", 5):
            assert (
                stranger.post("/model/parse", json={"text": "a", "token": token}).status_code == 401
            )
        statuses = [
            stranger.get(p).status_code for p in ("/status", "/metrics", "/health", "/ready")
        ]
        assert statuses == [401, 401, 200, 200]


def test_another_address_needs_a_token(folders, monkeypatch):
    monkeypatch.delenv("JAXINTENT_TOKEN", raising=False)
    monkeypatch.setattr("jaxintent.cli.serve.require", lambda *_: pytest.fail("it went on"))
    result = CliRunner().invoke(main, ["serve", str(folders[0]), "--host", "0.0.0.0"])
    assert result.exit_code == 2 and "JAXINTENT_TOKEN" in result.stderr


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[]", 400),
        (b"[" * 500_000, 400),
        (b'{"text": "a", "intents": ["\\ud800"]}', 400),
        (b'{"text": 5}', 400),
        (b'{"text": "\\ud800"}', 400),
        (b'{"text": "a", "intents": ["nope"]}', 400),
        (b'{"text": "%s"}' % (b"a" * 10_001), 413),
        (b" " * (2 << 20), 413),
    ],
    ids=range(9),
)
def test_a_bad_request_gets_a_4xx(client, body, status):
    answer = client.post("/model/parse", content=body)
    assert answer.status_code == status and answer.json()["error"]


def test_a_batch_keeps_its_order_with_buttons_and_errors(client):
    texts = ["", 7, '/back@0.5{"city": ["Oslo", "Rome"]}', "/usr is full", *["play jazz"] * 300]
    blank, bad, button, plain, *rest = client.post(
        "/model/parse/batch", json={"texts": texts}
    ).json()
    assert blank["intent"]["name"] == "nlu_fallback" and "texts[1]" in bad["error"]
    assert button["intent"] == {"name": "back", "confidence": 0.5}
    assert [entity["value"] for entity in button["entities"]] == ["Oslo", "Rome"]
    assert len(plain["intent_ranking"]) == 10 and [r["text"] for r in rest] == texts[4:]


def test_a_swap_loses_nothing_a_broken_model_is_not_served_and_sigterm_drains(folders, tmp_path):
    folder, statuses, done = shutil.copytree(folders[0], tmp_path / "m"), [], threading.Event()

    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def ask():
        while not done.is_set():
            statuses.append(client.post("/model/parse", json={"text": "my secret"}).status_code)

    with serving(folder) as (process, client), ThreadPoolExecutor(3) as threads:
        old, askers = client.get("/status").json(), [threads.submit(ask) for _ in range(2)]
        try:
            jaxintent.load(folders[1]).save(folder)
            wait_for(lambda: client.get("/status").json() != old)
            new = client.get("/status").json()
            (folder / "manifest.json").write_text("{")
            wait_for(lambda: 'outcome="failed"' in client.get("/metrics").text)
        finally:
            done.set()
        assert [asker.result() for asker in askers] and set(statuses) == {200}
        assert client.get("/status").json() == new

        def slow_body():
            yield b'{"text": '
            time.sleep(0.2)
            process.send_signal(signal.SIGTERM)
            time.sleep(0.5)
            yield b'"play jazz"}'

        assert client.post("/model/parse", content=slow_body()).status_code == 200
        assert process.wait(30) == 0 and "secret" not in process.stderr.read()


@pytest.mark.parametrize("bad", [rb"\ud83d", rb"a\udc00b", b"\xed\xa0\x80", b"caf\xe9"])
def test_a_text_that_is_not_unicode_fails_alone(client, bad):
    body = rb'{"texts": ["play jazz", "%s", "\ud83d\ude95"]}' % bad
    first, second, third = client.post("/model/parse/batch", content=body).json()
    assert (first["text"], third["text"]) == ("play jazz", "🚕") and "texts[1]" in second["error"]


def test_a_full_queue_answers_503(folders):
    served, started, release = ServedModel(folders[0]), threading.Event(), threading.Event()
    parse = served.current.model.parse
    vars(served.current.model)["parse"] = lambda *a, **k: (
        started.set(),
        release.wait(30),
        parse(*a, **k),
    )[2]
    with TestClient(create_app(served, queue=2)) as client, ThreadPoolExecutor(1) as thread:
        slow = thread.submit(client.post, "/model/parse/batch", json={"texts": ["a", "b"]})
        started.wait(30)
        busy = client.post("/model/parse", json={"text": "c"})
        release.set()
        assert (busy.status_code, busy.headers["Retry-After"]) == (503, "1")
        assert slow.result().status_code == 200


def test_nothing_compiles_after_warming_up(assistant):
    from jaxintent.nets import transformer
    from jaxintent.pipeline import tagger_batches
    from jaxintent.runtime.compiling import jit

    model = jaxintent.load(Path(__file__).parents[1] / "released" / "2" / "hybrid")
    model.warm_up()
    programs = *transformer._compiled(jit), tagger_batches._run
    before = [program._cache_size() for program in programs]
    for count in (1, 2, 3, 9, 40, 128):
        for repeats in (1, 3, 9, 70):
            model.parse([f"{text} " * repeats for text in assistant.texts[:count]])
    assert [program._cache_size() for program in programs] == before


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_and_a_report_in_a_browser(client, folders, assistant, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    model = jaxintent.load(folders[1])
    rows = [*assistant[90:130], jaxintent.Example(HOSTILE, HOSTILE)]
    jaxintent.write_report(jaxintent.evaluate(model, rows), tmp_path / "r.html", model, assistant)
    with playwright.sync_playwright() as engines:
        page, faults = (
            engines.chromium.launch(executable_path=shutil.which("chromium")).new_page(),
            [],
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(str(client.base_url))
        page.fill("#token", TOKEN)
        page.fill("#text", HOSTILE)
        playwright.expect(page.locator("#marked")).to_have_text(HOSTILE)
        assert page.locator("img").count() == 0 and page.title() == "jaxintent"

        page.goto((tmp_path / "r.html").as_uri())
        page.fill("#search", "ONERROR")
        assert page.locator("#searched tbody tr:visible").count() == 1
        page.click("#intents th:last-child")
        counts = page.locator("#intents td:last-child").all_inner_texts()
        assert counts == sorted(counts, key=int) and page.locator("img").count() == 0 and not faults
