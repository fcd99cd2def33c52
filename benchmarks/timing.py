"""Timing that is fair on a busy machine: the rivals take turns, and medians are compared."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version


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


def machine(*packages: str) -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in ("jax", *packages))
    return f"{platform.machine()}, {os.cpu_count()} cores, {versions}"
