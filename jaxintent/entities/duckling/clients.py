"""Two ways to reach Duckling: its Python bindings, and its HTTP server."""

import atexit
import os
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

import orjson

from jaxintent.entities.duckling.clock import offset_seconds, zone_name
from jaxintent.errors import InputError

REMEDY = 'pip install "jaxintent[entities]", or give your own Duckling server as `duckling=URL`'

_CALL_SECONDS = 0.15  # of processor time; a usual message takes a thousandth of a second
_RESTART_SECONDS = 0.1
_CALLS_PER_WORKER = 100_000  # The bindings leak a little memory with each call.
_PROBE_SECONDS = 5


class Query(NamedTuple):
    text: str
    dimensions: tuple[str, ...]
    latent: bool  # Also guess, as that "7" is a time.
    locale: str
    now: datetime


class Reply(NamedTuple):
    matches: list[dict[str, Any]] | None  # None if Duckling failed or ran out of time
    seconds: float


class Client(Protocol):
    def parse(self, query: Query, seconds: float) -> Reply:
        """Duckling's matches, if it can give them within `seconds`."""


_PROBE = Query("1", ("number", "time"), False, "en_US", datetime(2020, 1, 1, tzinfo=UTC))


@cache
def connect(url: str | None = None) -> Client | None:
    """The server at `url`, or else the bindings. None if those are missing or do not run."""
    if url is not None:
        return Server(url)
    with suppress(ImportError):
        if (spec := find_spec("duckling")) and spec.origin:
            bindings = Bindings(Path(spec.origin).parent.parent)
            return None if bindings.parse(_PROBE, _PROBE_SECONDS).matches is None else bindings
    return None


class Bindings:
    """A pool of `worker.py` processes. A thread that finds none idle starts another."""

    def __init__(self, packages: Path) -> None:
        script = Path(__file__).with_name("worker.py")
        self._command = [sys.executable, "-I", "-S", str(script), str(packages)]
        self._idle: list[tuple[subprocess.Popen[bytes], int]] = []  # each with its calls so far
        atexit.register(self._close)
        if hasattr(os, "register_at_fork"):  # A forked child must not share its parent's pipes.
            os.register_at_fork(after_in_child=self._idle.clear)

    def __reduce__(self) -> tuple[Any, ...]:
        return connect, (None,)

    def parse(self, query: Query, seconds: float) -> Reply:
        seconds = min(seconds, _CALL_SECONDS)
        now = int(query.now.timestamp()), offset_seconds(query.now)
        request = orjson.dumps([*query[:4], *now, seconds], option=orjson.OPT_APPEND_NEWLINE)
        worker, calls = self._take()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(request)
            worker.stdin.flush()
            reply = Reply(*orjson.loads(worker.stdout.readline()))
        except BaseException as error:
            _stop(worker)
            if isinstance(error, OSError | orjson.JSONDecodeError):  # The worker has ended.
                return Reply(None, seconds + _RESTART_SECONDS)
            raise
        self._idle.append((worker, calls + 1))
        return reply

    def _take(self) -> tuple[subprocess.Popen[bytes], int]:
        with suppress(IndexError):
            while True:
                worker, calls = self._idle.pop()
                if calls < _CALLS_PER_WORKER and worker.poll() is None:
                    return worker, calls
                _stop(worker)
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        # In a session of its own, Ctrl-C does not reach it. It ends when its input closes.
        started = subprocess.Popen(
            self._command, stderr=subprocess.DEVNULL, start_new_session=True, **pipes
        )
        return started, 0

    def _close(self) -> None:
        while self._idle:
            _stop(self._idle.pop()[0])


def _stop(worker: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), worker:  # Leaving this closes the pipes and waits.
        worker.kill()


class Server:
    """The user's own Duckling server. It must answer when this is made."""

    def __init__(self, url: str) -> None:
        import requests

        try:
            parts = urlsplit(str(url))
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(f"`duckling` must be a URL such as http://localhost:8000, not {url!r}")
        path = f"{parts.path.rstrip('/').removesuffix('/parse')}/parse"
        self._url, self._session = parts._replace(path=path).geturl(), requests.Session()
        if self.parse(_PROBE, _PROBE_SECONDS).matches is None:
            address = parts.netloc.rpartition("@")[2]  # without any password
            raise InputError(f"`duckling`: no Duckling server answers at {address}")

    def parse(self, query: Query, seconds: float) -> Reply:
        form = {
            "text": query.text,
            "dims": orjson.dumps(query.dimensions),
            "latent": str(query.latent).lower(),
            "locale": query.locale,
            "tz": zone_name(query.now),
            "reftime": 1000 * int(query.now.timestamp()),
        }
        started, matches = time.perf_counter(), None
        with suppress(OSError, ValueError):
            response = self._session.post(self._url, form, timeout=seconds, allow_redirects=False)
            response.raise_for_status()
            found = orjson.loads(response.content)
            if isinstance(found, list) and all(_is_match(each, query.text) for each in found):
                matches = found
        return Reply(matches, time.perf_counter() - started)


def _is_match(item: object, text: str) -> bool:
    match item:
        case {"dim": str(), "start": int(start), "end": int(end), "value": dict()}:
            return 0 <= start < end <= len(text)
    return False
