"""Dynamic batching: requests that wait together are answered in one call of the model."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

Parse = Callable[[list[str], Any], list[Any]]  # It takes texts, and the options that they share.

_BATCH_TEXTS, _BATCH_CHARACTERS = 128, 20_000
# A request's size is its characters, plus a fixed cost for each text.
_SHORT_SIZE, _MEDIUM_SIZE, _TEXT_COST = 300, 3000, 20
# One text this short is answered on the event loop, which is quicker than waking a thread.
_INLINE_CHARACTERS = 200


class QueueFullError(Exception):
    """Too many texts are waiting to accept the request."""


@dataclass(eq=False)
class _Request:
    texts: list[str]
    options: Hashable
    result: asyncio.Future[list[Any]]  # cancelled if the client has gone
    answers: list[Any] = field(default_factory=list)
    taken: int = 0  # how many of the texts have been put in a batch


_Batch = list[tuple[_Request, str]]


class Batcher:
    """Keeps short, medium and long requests in separate queues, each with its own thread.

    One long text can take seconds and cannot be interrupted, so a priority queue with a single
    thread would still keep short requests waiting. Each queue holds `capacity` texts.
    """

    def __init__(self, parse: Parse, capacity: int) -> None:
        self._queues = [_Queue(parse, capacity) for _ in range(3)]

    @property
    def admitted(self) -> list[int]:
        """How many unanswered texts each queue holds."""
        return [queue.admitted for queue in self._queues]

    def submit(self, texts: list[str], options: Hashable) -> asyncio.Future[list[Any]]:
        """Returns a future of the answers. Cancelling it drops the texts that are still waiting."""
        size = sum(map(len, texts)) + _TEXT_COST * len(texts)
        return self._queues[(size > _SHORT_SIZE) + (size > _MEDIUM_SIZE)].submit(texts, options)


class _Queue:
    """A batch is made of whatever arrived while the last one ran, so a lone request never waits."""

    def __init__(self, parse: Parse, capacity: int) -> None:
        self._parse, self._capacity = parse, capacity
        self._waiting: deque[_Request] = deque()
        self._thread = ThreadPoolExecutor(1, "model")
        self._worker: asyncio.Task[None] | None = None
        self.admitted = 0

    def submit(self, texts: list[str], options: Hashable) -> asyncio.Future[list[Any]]:
        request = _Request(texts, options, asyncio.get_running_loop().create_future())
        if not texts:
            request.result.set_result([])
            return request.result
        if self.admitted and self.admitted + len(texts) > self._capacity:
            raise QueueFullError

        def release(_: object) -> None:
            self.admitted -= len(texts)
            if request.taken < len(texts) and request in self._waiting:
                self._waiting.remove(request)

        self.admitted += len(texts)
        request.result.add_done_callback(release)
        self._waiting.append(request)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return request.result

    async def _work(self) -> None:
        while batch := self._next_batch():
            if len(batch) == 1 and len(batch[0][1]) <= _INLINE_CHARACTERS:
                answers = self._answers(batch)
            else:
                answers = await asyncio.wrap_future(self._thread.submit(self._answers, batch))
            for request, answer in answers:
                if request.result.done():
                    continue
                request.answers.append(answer)
                if isinstance(answer, Exception):
                    request.result.set_exception(answer)
                elif len(request.answers) == len(request.texts):
                    request.result.set_result(request.answers)

    def _next_batch(self) -> _Batch:
        """Takes one text from each request in turn (round robin), until the batch is full."""
        batch: _Batch = []
        size = 0
        while self._waiting and len(batch) < _BATCH_TEXTS and size < _BATCH_CHARACTERS:
            if (request := self._waiting.popleft()).result.done():
                continue
            batch.append((request, text := request.texts[request.taken]))
            size += len(text)
            request.taken += 1
            if request.taken < len(request.texts):
                self._waiting.append(request)
        return batch

    def _answers(self, batch: _Batch) -> list[tuple[_Request, Any]]:
        """Pairs each text's request with its answer or exception, in each request's own order."""
        groups = defaultdict(list)
        for request, text in batch:
            groups[request.options].append((request, text))
        answers: list[tuple[_Request, Any]] = []
        for options, group in groups.items():
            requests, texts = zip(*group, strict=True)
            try:
                answers += zip(requests, self._parse(list(texts), options), strict=True)
            except Exception as error:  # Each text is retried alone, so only the bad one fails.
                alone = (pair for item in group for pair in self._answers([item]))
                answers += alone if len(group) > 1 else [(requests[0], error)]
        return answers
