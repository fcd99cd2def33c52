"""Button payloads, through the routes."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient

from jaxintent import Prediction
from jaxintent.serving.app import create_app
from jaxintent.serving.payloads import PayloadReader
from jaxintent.serving.served import Loaded


def post(texts, domain=frozenset({"pay now"}), **fields):
    """The model answers `parsed`, followed by the intents that it was limited to."""
    model = SimpleNamespace(
        classes_=np.array(["inform", "greet", "faq/hours"]),
        retrieval_intents=frozenset({"faq/hours"}),
        domain_intents=domain,
        parse=lambda texts, intents, **_: [
            Prediction(text, (" ".join(["parsed", *sorted(intents or ())]),), (1.0,), [])
            for text in texts
        ],
    )
    app = create_app(SimpleNamespace(current=Loaded(model, "id", PayloadReader(model))))
    return TestClient(app).post("/model/parse/batch", json={"texts": texts, **fields})


def names(texts, **fields):
    return [answer["intent"]["name"] for answer in post(texts, **fields).json()]


def test_a_confidence_is_any_decimal_number():
    written = {"": 1, "@1": 1, "@0": 0, "@1.": 1, "@.5": 0.5, "@0.25": 0.25, "@12": 1}
    answers = post([f'/inform{confidence}{{"city": "Rome"}}' for confidence in written]).json()
    assert [answer["intent"]["confidence"] for answer in answers] == list(written.values())
    assert {answer["entities"][0]["value"] for answer in answers} == {"Rome"}


def test_a_payload_names_an_intent_of_the_model_its_domain_or_rasa():
    texts = ["/greet", "/faq", "/faq/hours", "/pay now", "/restart", "/j", "/var/log", "/faq/x"]
    assert names(texts) == ["greet", "faq", "faq", "pay now", "restart", *["parsed"] * 3]
    assert names(["/greet", "/back", "/pay now"], domain=None) == ["greet", "back", "parsed"]


def test_a_payload_respects_the_requests_intents():
    texts = ["/greet", "/restart", "/faq/hours", "/pay now"]
    assert names(texts, intents=["faq", "pay now"]) == [*["parsed faq"] * 2, "faq", "pay now"]
    assert post(["/greet"], intents=["greet", "nope"]).status_code == 400


@pytest.mark.parametrize(
    ("fields", "count", "status"),
    [({"a": [1] * 50}, 100, 200), ({"a": [1] * 50}, 101, 413), ({"a" * 101: [1] * 50}, 1, 413)],
)
def test_payloads_cannot_ask_for_a_huge_reply(fields, count, status):
    assert post([f"/inform{json.dumps(fields)}"] * count).status_code == status
