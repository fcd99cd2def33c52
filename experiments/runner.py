"""Does the runs that are not done yet, and writes their results."""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from absl import app, flags

from experiments import engines
from experiments.runs import Run
from jaxintent.errors import InputError
from jaxintent.io.atomic import replacing

OUT = flags.DEFINE_string("out", None, "The folder for results.")
WORKERS = flags.DEFINE_integer(
    "workers", None, "Processes; by default one a core, or one on an accelerator.", lower_bound=1
)
TOGETHER = flags.DEFINE_integer(
    "together", None, "Runs that train together; 32 on an accelerator, else 1.", lower_bound=1
)
SCHEDULER = flags.DEFINE_string("scheduler", None, "A Dask scheduler's address, or its .json file.")
_TOGETHER_ON_ACCELERATOR = 32


class RunsFailedError(Exception):
    pass


def run_all(runs: Iterable[Run], out: Path) -> None:
    """A run that fails is reported and does not stop the rest."""
    waiting = [run for run in dict.fromkeys(runs) if run.result(out) is None]
    if not waiting:
        return
    accelerated = not SCHEDULER.value and engines.has_accelerator()
    groups = _groups(waiting, TOGETHER.value or (_TOGETHER_ON_ACCELERATOR if accelerated else 1))
    if SCHEDULER.value:
        finished = engines.on_cluster(groups, out, SCHEDULER.value)
    else:
        workers = WORKERS.value or (1 if accelerated else len(engines.cores()))
        finished = engines.in_processes(groups, out, min(workers, len(groups)))
    failures = 0
    outcomes = (pair for group in finished for pair in zip(*group, strict=True))
    for number, (run, outcome) in enumerate(outcomes, 1):
        if isinstance(outcome, str):
            failures, said = failures + 1, f"failed: {outcome}"
        else:
            with replacing(run.path(out)) as path:
                path.write_text(json.dumps(outcome, indent=1))
            said = f"intent accuracy {outcome['intent_accuracy']:.2%} in {outcome['seconds']:.0f} s"
        print(f"[{number}/{len(waiting)}] {run.path(out).stem} {said}", file=sys.stderr, flush=True)
    if failures:
        raise RunsFailedError(f"{failures} of {len(waiting)} runs failed; the others are kept")


def _groups(runs: list[Run], size: int) -> list[Sequence[Run]]:
    """Runs that are likely to have equal shapes go together."""
    alike = defaultdict(list)
    for run in runs:
        alike[size == 1 or (run.data, run.model, run.fraction, run.update_vectors)].append(run)
    return [same[at : at + size] for same in alike.values() for at in range(0, len(same), size)]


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
