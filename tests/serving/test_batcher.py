"""The order of work, and what is dropped, with a fake model that waits to be released."""

import asyncio
import json
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from jaxintent import Prediction
from jaxintent.serving.app import create_app
from jaxintent.serving.batcher import Batcher, QueueFullError
from jaxintent.serving.payloads import PayloadReader
from jaxintent.serving.served import Loaded

HEAVY = "h" * 9990


class FakeModel:
    """A batch that starts with a text of h's does not finish until `release` is set."""

    classes_, retrieval_intents, domain_intents = np.array(["a"]), (), ()

    def __init__(self):
        self.seen, self.started, self.release = [], threading.Event(), threading.Event()

    def parse(self, texts, intents, **options):
        self.seen += texts
        if texts[0].startswith("h"):
            self.started.set()
            assert self.release.wait(30)
        return [Prediction(text, ("a",), (1.0,), []) for text in texts]

    async def busy(self):
        assert await asyncio.to_thread(self.started.wait, 30)


@pytest.mark.parametrize("texts", [[HEAVY], [HEAVY] * 100, ["h"] * 1000], ids=len)
def test_smaller_requests_overtake_heavy_ones_that_fill_their_queue(texts):
    async def ask():
        model = FakeModel()
        batcher = Batcher(model.parse, capacity=3 * len(texts))
        heavy = [batcher.submit(texts, None) for _ in range(3)]
        await model.busy()
        with pytest.raises(QueueFullError):
            batcher.submit(texts, None)
        for small in (["stop"], ["s" * 1000], ["a", "b"]):
            assert [answer.text for answer in await batcher.submit(small, None)] == small
        assert not any(request.done() for request in heavy)
        model.release.set()
        assert [len(await request) for request in heavy] == [len(texts)] * 3

    asyncio.run(ask())


def test_long_requests_take_turns_and_keep_their_own_order():
    async def ask():
        model, texts = FakeModel(), [f"{number:9990}" for number in range(50)]
        batcher = Batcher(model.parse, capacity=100)
        first, second = batcher.submit(texts, None), batcher.submit(["x" * 9990], frozenset("a"))
        await second
        assert not first.done() and [answer.text for answer in await first] == texts

    asyncio.run(ask())


def test_the_texts_of_a_client_that_has_gone_are_dropped():
    model = FakeModel()
    app = create_app(SimpleNamespace(current=Loaded(model, "id", PayloadReader(model))), queue=100)

    async def post(texts, leaves):
        body, sent = [{"type": "http.request", "body": json.dumps({"texts": texts}).encode()}], []

        async def receive():
            if body:
                return body.pop()
            await leaves()
            return {"type": "http.disconnect"}

        async def send(message):
            sent.append(message)

        scope = {"type": "http", "method": "POST", "path": "/model/parse/batch"}
        await app(scope | {"headers": [], "query_string": b""}, receive, send)
        return sent[0]["status"]

    async def ask():
        assert await post([HEAVY] * 100, leaves=model.busy) == 499
        await asyncio.sleep(0)  # The queue learns of it on the next turn of the event loop.
        running = len(model.seen)
        model.release.set()
        assert await post(["x" * 50] * 100, leaves=asyncio.Event().wait) == 200
        assert model.seen.count(HEAVY) == running <= 3

    asyncio.run(ask())


def test_waiting_requests_share_a_batch_and_a_bad_one_harms_no_other():
    batches = []

    def parse(texts, intents):
        batches.append(texts)
        return [1 / len(text) for text in texts]

    async def ask():
        batcher = Batcher(parse, capacity=3)
        requests = [batcher.submit([text], None) for text in ("a", "", "ab")]
        return await asyncio.gather(*requests, return_exceptions=True)

    first, bad, third = asyncio.run(ask())
    assert batches[0] == ["a", "", "ab"] and (first, third) == ([1], [0.5])
    assert isinstance(bad, ZeroDivisionError)
