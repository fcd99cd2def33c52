"""PPDB 2.0: `[label] ||| phrase ||| paraphrase ||| features ||| alignment ||| relation`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from jaxintent.errors import InputError
from jaxintent.io.lexicons.word_lists import Line
from jaxintent.text.lexicon import Pair

SEPARATOR = " ||| "


def is_ppdb(line: str) -> bool:
    return line.startswith("[") and SEPARATOR in line


def pairs(lines: Iterable[Line], path: Path, relation: str) -> Iterator[Pair]:
    for number, line in lines:
        fields = line.split(SEPARATOR)
        if len(fields) != 6:
            cause = f"expected PPDB 2.0's 6 fields, found {len(fields)} (1.0 has no relations)"
            raise InputError(cause, f"{path}:{number}")
        if fields[5].strip() == relation:
            yield fields[1].strip(), fields[2].strip()
