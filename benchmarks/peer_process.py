"""Calls functions in the peers' environment, which `make peers` makes."""

import pickle
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from absl import app, flags

ROOT = Path(__file__).parent.parent
PYTHON = flags.DEFINE_string(
    "peer_python", str(ROOT / ".venv-peers/bin/python"), "The peers' interpreter."
)

type Peer = Callable[..., Any]


@contextmanager
def peer_process() -> Iterator[Peer]:
    """Yields `peer(function, *arguments)`, which runs the function in one lasting process.

    The function's module must import in both environments, so it imports the peers lazily.
    """
    if not Path(PYTHON.value).exists():
        raise app.UsageError(f"{PYTHON.value} does not exist; run `make peers`")
    command = [str(Path(PYTHON.value).absolute()), "-m", "benchmarks.peer_worker"]
    process: Any = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT
    )

    def peer(function: Callable[..., Any], *arguments: Any) -> Any:
        pickle.dump((function, arguments), process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)

    with process:
        yield peer
