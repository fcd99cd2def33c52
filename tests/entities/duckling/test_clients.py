"""The HTTP side, against a server on loopback that follows Duckling's protocol."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest

import jaxintent
from jaxintent import Builtin, Dataset, Definitions, Example, InputError, SSNClassifier
from jaxintent.errors import DataWarning

SEVEN = {"dim": "number", "start": 0, "end": 5, "value": {"type": "value", "value": 7}}


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            self.server.forms.append(form)
            answers = {"seven": json.dumps([SEVEN]), "broken": '[{"dim": 1}]'}
            self.send_response(200 if self.path == "/parse" else 404)
            self.end_headers()
            self.wfile.write(answers.get(form["text"], "[]").encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.forms, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def test_a_model_trains_and_answers_through_a_server(server, checkpoint, tmp_path):
    rows = [Example("lights on", "on"), Example("lights off", "off")]
    bot = Definitions(builtins=(Builtin("number", direct=True),), locale="en-gb")
    SSNClassifier(encoder=checkpoint, duckling=server.url).fit(Dataset(rows, bot)).save(tmp_path)
    assert not any(server.url.encode() in file.read_bytes() for file in tmp_path.iterdir())

    model = jaxintent.load(tmp_path, duckling=server.url)
    [found] = model.parse(["seven"], now="1970-01-02T00:00Z", timezone="Asia/Tokyo")[0].entities
    assert (found.entity, found.value, found.additional_info) == ("number", 7, SEVEN["value"])
    assert server.forms[-1] == {
        "text": "seven",
        "dims": '["number"]',
        "latent": "false",
        "locale": "en_GB",
        "tz": "Asia/Tokyo",
        "reftime": "86400000",
    }
    with pytest.warns(DataWarning, match="values may be missing"):
        assert model.parse(["broken"])[0].entities == []
    with pytest.raises(InputError, match="no Duckling server answers"):
        jaxintent.load(tmp_path, duckling=f"{server.url}/elsewhere")
    with pytest.raises(InputError, match="must be a URL"):
        jaxintent.load(tmp_path, duckling="duckling")
