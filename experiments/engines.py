"""Where runs are done: in a process for each core, on an accelerator, or on a Dask cluster."""

import multiprocessing
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from experiments.runs import Run
from jaxintent.errors import InputError, require

Outcome = dict[str, Any] | str  # a run's result, or why it failed
Finished = tuple[Sequence[Run], list[Outcome]]

_CONNECT_SECONDS = 30


def has_accelerator() -> bool:
    """Asked in another process, so that this one takes none of its memory."""
    if not (entry_points(group="jax_plugins") or find_spec("libtpu")):
        return False
    code = "import jax, sys; sys.exit(jax.default_backend() == 'cpu')"
    return not subprocess.run([sys.executable, "-c", code], capture_output=True).returncode


def cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def perform_group(runs: Sequence[Run], out: Path) -> list[Outcome]:
    """Several train together."""
    from experiments.trial import perform  # JAX starts only once the worker has its cores.
    from jaxintent.training.replicas import run_together

    def outcome(run: Run) -> Outcome:
        try:
            return perform(run, out)
        except Exception as error:
            return str(error) if isinstance(error, InputError) else repr(error)

    with threadpool_limits(len(cores())):
        if len(runs) == 1:
            return [outcome(runs[0])]
        return [job.result() for job in run_together([partial(outcome, run) for run in runs])]


def in_processes(groups: Sequence[Sequence[Run]], out: Path, workers: int) -> Iterator[Finished]:
    """A worker that dies is replaced, and what it was doing is tried once more."""
    waiting, finished = deque((group, True) for group in groups), SimpleQueue[Finished]()
    context = multiprocessing.get_context("spawn")

    def drive(share: list[int]) -> None:
        new_pool = partial(ProcessPoolExecutor, 1, context, _start_worker, (share, out))
        pool = new_pool()
        for group, first_try in _taken(waiting):
            try:
                finished.put((group, pool.submit(perform_group, group, out).result()))
            except BrokenProcessPool:
                pool = new_pool()
                if first_try:
                    waiting.appendleft((group, False))
                else:
                    finished.put((group, ["its worker died twice"] * len(group)))
            except Exception as error:
                finished.put((group, [repr(error)] * len(group)))
        pool.shutdown()

    for worker in range(workers):
        share = cores()[worker % len(cores()) :: workers]
        threading.Thread(target=drive, args=(share,), daemon=True).start()
    try:
        yield from (finished.get() for _ in groups)
    finally:
        waiting.clear()


def on_cluster(groups: Sequence[Sequence[Run]], out: Path, scheduler: str) -> Iterator[Finished]:
    """Dask gives a lost worker's run to another."""
    require("cluster", "distributed")
    from distributed import Client, as_completed

    where = {"scheduler_file" if scheduler.endswith(".json") else "address": scheduler}
    try:
        client = Client(**where, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers ({error})", scheduler) from None
    with client:
        futures = {client.submit(perform_group, g, out.resolve(), pure=False): g for g in groups}
        for future in as_completed(futures):
            group, failure = futures.pop(future), future.exception()
            yield group, [repr(failure)] * len(group) if failure else future.result()


def _taken(waiting: deque) -> Iterator[Any]:
    try:
        while True:
            yield waiting.popleft()
    except IndexError:
        return


def _start_worker(share: list[int], out: Path) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, share)  # XLA sizes its thread pool by this.
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(out / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.3")
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
