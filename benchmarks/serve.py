"""The server under load, with the clients on the same machine.

python -m benchmarks.serve --model MODEL --data DATA/snips [--requests 100000]

With --heavy it times short requests while other clients send the heaviest legal batches.
"""

import asyncio
import json
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import uvloop
from absl import app, flags

from benchmarks.timing import machine, sample_texts

_HEAD = b"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
# Each is close to the limit of 1 MB, and every character or pair of them is a word.
_HEAVY_BATCHES = {
    "100 texts of 9,990 characters": ["a," * 4995] * 100,
    "1,000 texts of 1,000 characters": ["a " * 500] * 1000,
}


class Load(NamedTuple):
    seconds: float
    latencies: np.ndarray
    errors: int

    def __str__(self) -> str:
        median, p99, worst = 1000 * np.quantile(self.latencies, [0.5, 0.99, 1])
        rate = f"{len(self.latencies) / self.seconds:,.0f} requests/s"
        times = f"median {median:.2f} ms, p99 {p99:.1f} ms, worst {worst:.1f} ms"
        return f"{rate}, {times}, {self.errors} errors"


class Server(NamedTuple):
    port: int
    pid: int

    def gigabytes(self, field: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 2**20

    def seconds_until_idle(self) -> float:
        """Waits until the server uses under a tenth of a core for half a second."""

        def ticks() -> int:
            return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().split()[13:15]))

        started, before = time.perf_counter(), -100
        while (now := ticks()) - before >= 5:
            before = now
            time.sleep(0.5)
        return time.perf_counter() - started - 0.5

    @contextmanager
    def busy_with(self, texts: Sequence[str], clients: int) -> Iterator[None]:
        """Each client sends the batch, and hangs up when the block ends."""
        body = json.dumps({"texts": texts}).encode()
        with ExitStack() as connections:
            for _ in range(clients):
                client = socket.create_connection(("127.0.0.1", self.port))
                connections.enter_context(client)
                client.sendall(_HEAD % (b"/model/parse/batch", len(body)) + body)
            yield

    def load(self, texts: Sequence[str], requests: int, clients: int) -> Load:
        """Each client keeps its connection, and sends a request as soon as it has an answer."""
        bodies = [json.dumps({"text": text}).encode() for text in texts]
        waiting, latencies, errors = islice(cycle(bodies), requests), [], []

        async def client() -> None:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            for body in waiting:
                sent = time.perf_counter()
                writer.write(_HEAD % (b"/model/parse", len(body)) + body)
                headers = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(re.findall(rb"content-length: (\d+)", headers)[0]))
                latencies.append(time.perf_counter() - sent)
                errors.append(not headers.startswith(b"HTTP/1.1 200"))
            writer.close()

        async def everyone() -> None:
            await asyncio.gather(*(client() for _ in range(clients)))

        started = time.perf_counter()
        uvloop.run(everyone())
        return Load(time.perf_counter() - started, np.array(latencies), sum(errors))


@contextmanager
def serving(model: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "jaxintent", "serve", model, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            ports = (re.findall(r"http://127.0.0.1:(\d+)", line) for line in process.stderr or ())
            yield Server(int(next(filter(None, ports))[0]), process.pid)
        finally:
            process.terminate()


def main(_: list[str]) -> None:
    given = flags.FLAGS
    texts, started = sample_texts(given.data, 5000), time.perf_counter()
    print(machine("fastapi", "uvicorn"))
    with serving(given.model) as server:
        print(f"ready after {time.perf_counter() - started:.1f} s")
        print(f"one client: {server.load(texts, 600, 1)}", flush=True)
        if given.heavy:
            for name, batch in _HEAVY_BATCHES.items():
                with server.busy_with(batch, clients=2):
                    print(f"one client, behind two batches of {name}: {server.load(texts, 300, 1)}")
                print(f"idle {server.seconds_until_idle():.1f} s after they hung up", flush=True)
            return
        for part in (1, 2, 3, 4):
            load = server.load(texts, given.requests // 4, 32)
            print(f"32 clients, quarter {part}: {load}; {server.gigabytes():.3f} GB", flush=True)


if __name__ == "__main__":
    flags.DEFINE_string("model", None, "A model folder.", required=True)
    flags.DEFINE_string("data", None, "A data set to take texts from.", required=True)
    flags.DEFINE_integer("requests", 8000, "Requests from the 32 clients.")
    flags.DEFINE_bool("heavy", False, "Time short requests behind the heaviest batches.")
    app.run(main)
