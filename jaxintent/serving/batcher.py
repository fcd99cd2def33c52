"""Answers the requests that wait together in one call of the model."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from jaxintent.text.predictions import Prediction

Intents = tuple[str, ...] | None
Parse = Callable[[list[str], Intents], list[Prediction]]

_BATCH_TEXTS, _BATCH_CHARACTERS = 128, 20_000
# One text this short is answered sooner than a thread could be woken.
_IN_PLACE_CHARACTERS = 200


class QueueFullError(Exception):
    pass


class _Job(NamedTuple):
    text: str
    intents: Intents
    answer: asyncio.Future[Prediction | Exception]


class Batcher:
    """No request waits for company: a batch is whatever came while the last one ran."""

    def __init__(self, parse: Parse, capacity: int) -> None:
        self._parse, self._capacity = parse, capacity
        self._jobs: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1, "model")
        self._worker: asyncio.Task[None] | None = None
        self.admitted = 0  # texts that are not answered yet

    async def submit(self, texts: list[str], intents: Intents) -> list[Prediction]:
        if self.admitted and self.admitted + len(texts) > self._capacity:
            raise QueueFullError
        self.admitted += len(texts)
        try:
            answers, create = (
                list[Prediction | Exception](),
                asyncio.get_running_loop().create_future,
            )
            # A long request joins the queue in parts, so that short ones get their turn.
            for first in range(0, len(texts), _BATCH_TEXTS):
                jobs = [
                    _Job(text, intents, create()) for text in texts[first : first + _BATCH_TEXTS]
                ]
                self._jobs.extend(jobs)
                if self._worker is None or self._worker.done():
                    self._worker = asyncio.create_task(self._work())
                answers += [await job.answer for job in jobs]
        finally:
            self.admitted -= len(texts)
        if error := next((answer for answer in answers if isinstance(answer, Exception)), None):
            raise error
        return answers  # type: ignore[return-value]

    async def _work(self) -> None:
        while self._jobs:
            batch, size = list[_Job](), 0
            while self._jobs and len(batch) < _BATCH_TEXTS and size < _BATCH_CHARACTERS:
                batch.append(self._jobs.popleft())
                size += len(batch[-1].text)
            if len(batch) == 1 and size <= _IN_PLACE_CHARACTERS:
                answers = self._answers(batch)
            else:
                answers = await asyncio.wrap_future(self._thread.submit(self._answers, batch))
            for job, answer in answers:
                if not job.answer.cancelled():
                    job.answer.set_result(answer)

    def _answers(self, batch: list[_Job]) -> list[tuple[_Job, Prediction | Exception]]:
        groups = defaultdict(list)
        for job in batch:
            groups[job.intents].append(job)
        answers: list[tuple[_Job, Prediction | Exception]] = []
        for intents, jobs in groups.items():
            try:
                answers += zip(jobs, self._parse([job.text for job in jobs], intents), strict=True)
            except Exception as error:  # Each is tried alone, so that one cannot fail the rest.
                alone = (pair for job in jobs for pair in self._answers([job]))
                answers += alone if len(jobs) > 1 else [(jobs[0], error)]
        return answers
