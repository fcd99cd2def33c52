"""Does the runs that are not done yet, in one process for each core."""

import json
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from absl import app, flags
from threadpoolctl import threadpool_limits

from experiments.runs import Run
from jaxintent.errors import InputError
from jaxintent.io.atomic import replacing

OUT = flags.DEFINE_string("out", None, "The folder for results.")
WORKERS = flags.DEFINE_integer("workers", None, "Processes; by default one a core.", lower_bound=1)


class RunsFailedError(Exception):
    pass


def run_all(runs: Iterable[Run], out: Path, workers: int | None = None) -> None:
    """A run that fails is reported and does not stop the rest."""
    waiting = [run for run in dict.fromkeys(runs) if run.result(out) is None]
    if not waiting:
        return
    cores = _cores()
    workers = min(workers or len(cores), len(waiting))
    context = multiprocessing.get_context("spawn")
    shares = context.SimpleQueue()
    for worker in range(workers):
        shares.put(cores[worker % len(cores) :: workers])
    failures = 0
    pool = ProcessPoolExecutor(workers, context, _start_worker, (shares, out))
    try:
        futures = {pool.submit(_perform_and_write, run, out): run for run in waiting}
        for number, future in enumerate(as_completed(futures), 1):
            outcome = f"failed: {error}" if (error := future.exception()) else future.result()
            failures += error is not None
            name = futures[future].path(out).stem
            print(f"[{number}/{len(waiting)}] {name} {outcome}", file=sys.stderr, flush=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if failures:
        raise RunsFailedError(f"{failures} of {len(waiting)} runs failed; the others are kept")


def launch(main: Callable[[Path], None]) -> None:
    """Parses the flags, and calls `main` with the folder for results."""
    flags.mark_flag_as_required(OUT.name)
    run_binary(lambda: main(Path(str(OUT.value))))


def run_binary(main: Callable[[], None]) -> None:
    """Parses the flags and calls `main`. Bad input ends in one line."""

    def guarded(arguments: list[str]) -> None:
        if arguments[1:]:
            raise app.UsageError(f"unexpected argument {arguments[1]!r}", exitcode=2)
        try:
            main()
        except (InputError, RunsFailedError) as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2 if isinstance(error, InputError) else 1)

    app.run(guarded)


def _cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def _start_worker(shares: Any, out: Path) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, shares.get())  # XLA sizes its thread pool by this.
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(out / "compiled"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.3")
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _perform_and_write(run: Run, out: Path) -> str:
    from experiments.trial import perform  # JAX starts only once the worker has its cores.

    with threadpool_limits(len(_cores())):
        result = perform(run, out)
    with replacing(run.path(out)) as path:
        path.write_text(json.dumps(result, indent=1))
    return f"intent accuracy {result['intent_accuracy']:.2%} in {result['seconds']:.0f} s"
