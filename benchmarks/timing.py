"""Timing that is fair on a busy machine: the rivals take turns, and medians are compared."""

import os
import platform
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from jaxintent.io.datasets import read_dataset


def take_turns(jobs: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The median seconds of each job, after one round to warm up."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            time.sleep(0.05)  # The last job's threads stop spinning.
            seconds[name].append(timed(job))
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def timed(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def one_by_one(answer: Callable[[list[str]], object], texts: list[str]) -> None:
    for text in texts:
        answer([text])


def sample_texts(source: str, count: int) -> list[str]:
    """Distinct training texts, at random."""
    texts = sorted(set(read_dataset(source).texts))
    return random.Random(0).sample(texts, min(count, len(texts)))


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def whole_process(command: Sequence[str], stdin: Any = None, may_fail: bool = False) -> Cost:
    """Wall time, start-up included, and peak memory."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status and not may_fail:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 2**20)


def machine(*packages: str) -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in ("jax", *packages))
    return f"{platform.machine()}, {os.cpu_count()} cores, {versions}"
