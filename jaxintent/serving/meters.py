"""Prometheus metrics. They hold no user's text."""

from collections.abc import Callable, Sequence
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from jaxintent.text.predictions import FALLBACK_INTENT, Prediction

_SECONDS = 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10
_SIZES = 1, 2, 4, 8, 16, 32, 64, 128


class Meters:
    def __init__(self, queued: Callable[[], int]) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        own: dict = {"namespace": "jaxintent", "registry": self.registry}
        Gauge("queued_texts", "Texts that wait for an answer.", **own).set_function(queued)
        requests = Counter("requests", "Requests.", ["route", "status"], **own)
        seconds = Histogram(
            "request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, **own
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._batches = Histogram("batch_texts", "Texts in a batch.", buckets=_SIZES, **own)
        self._fallbacks = Counter("fallbacks", "Texts that got nlu_fallback.", **own)
        self.reloads = Counter("reloads", "New models that were tried.", ["outcome"], **own)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)

    def count_batch(self, predictions: Sequence[Prediction]) -> None:
        self._batches.observe(len(predictions))
        self._fallbacks.inc(sum(p.names[0] == FALLBACK_INTENT for p in predictions))
