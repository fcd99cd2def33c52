"""The peers' side of `peer_process`: it answers pickled calls until its input ends."""

import os
import pickle
import sys
from importlib.metadata import version
from typing import Any


def versions(*packages: str) -> str:
    return ", ".join(f"{name} {version(name)}" for name in packages)


def main() -> None:
    calls: Any = sys.stdin.buffer
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # What a library prints must stay out of the answers.
        while calls.peek():
            function, arguments = pickle.load(calls)
            pickle.dump(function(*arguments), answers)
            answers.flush()


if __name__ == "__main__":
    main()
