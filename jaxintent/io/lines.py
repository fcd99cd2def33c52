"""Text files as numbered lines."""

from collections.abc import Iterator
from pathlib import Path

from jaxintent.errors import InputError


def numbered_lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[int, str]]:
    """Streams each line that is not blank, stripped, with its number counted from 1."""
    try:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(file, 1):
                if stripped := line.strip():
                    yield number, stripped
    except UnicodeError:
        name = encoding.removesuffix("-sig").upper()
        raise InputError(f"this is not {name} text; save it as UTF-8", path) from None
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", path) from None
