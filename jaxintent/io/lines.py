"""Text files as numbered lines."""

from collections.abc import Iterator
from pathlib import Path

from jaxintent.io.archives import open_text


def numbered_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Streams each line that is not blank, stripped, with its number counted from 1."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if stripped := line.strip():
                yield number, stripped
