"""Vectors as text: a word and its numbers on each line, as GloVe and fastText write them."""

import re
import warnings
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from jaxintent.errors import DataWarning, InputError
from jaxintent.io.vectors.rows import BLOCK_ROWS, Selection, require_finite
from jaxintent.text.vectors import WordVectors

HEADER = re.compile(rb"\s*(\d{1,12})\s+([1-9]\d{0,6})\s*")
NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)

# Lines stay bytes, because str.split would also split at the no-break spaces in some words.
Line = tuple[int, bytes]


class Row(NamedTuple):
    line: int
    word: str
    numbers: bytes


def read_text(
    stream: Iterable[bytes], path: Path, selection: Selection, tick: Callable[[], None]
) -> WordVectors:
    lines, width, promised = _layout(stream, path)
    rows = _selected_rows(lines, width, promised, path, selection, tick)
    words: list[str] = []
    table = bytearray()  # It grows in place, which saves concatenating a list of blocks.
    while block := list(islice(rows, BLOCK_ROWS)):
        words += [row.word for row in block]
        table += _parse(block, width, path).data
    return WordVectors(words, np.frombuffer(table, np.float32).reshape(-1, width))


def write_text(vectors: WordVectors, file: BufferedIOBase) -> None:
    """Writes each float32 with the fewest digits that read back as the same number."""
    for start in range(0, len(vectors), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        rows = zip(vectors.words[block], vectors.vectors[block], strict=True)
        file.write(b"".join([b"%b %b\n" % (word.encode(), _digits(row)) for word, row in rows]))


def _digits(row: np.ndarray) -> bytes:
    return orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b",", b" ")


def _layout(stream: Iterable[bytes], path: Path) -> tuple[Iterator[Line], int, int | None]:
    """Returns the data lines, the vectors' dimension, and the header's row count if it has one."""
    raw = iter(stream)
    raw = chain([next(raw, b"").removeprefix(BOM_UTF8) or b"\n"], raw)
    lines = (line for line in enumerate(raw, 1) if not line[1].isspace())
    number, opening = next(lines, (0, b""))
    if not opening:
        raise InputError("the file holds no vectors", path)
    if header := HEADER.fullmatch(opening):
        return lines, int(header[2]), int(header[1])
    word, *fields = opening.split()
    if not (width := _trailing_numbers(fields)):
        _decode(word, path, number)
        cause = "expected a word and its numbers, with spaces between them and decimal points"
        raise InputError(cause, f"{path}:{number}")
    return chain([(number, opening)], lines), width, None


def _selected_rows(
    lines: Iterator[Line],
    width: int,
    promised: int | None,
    path: Path,
    selection: Selection,
    tick: Callable[[], None],
) -> Iterator[Row]:
    index = -1
    for index, (number, line) in enumerate(lines):
        if selection.ends_before(index):
            return
        if index % BLOCK_ROWS == 0:
            tick()
        if selection.may_keep(index, _decode(line.split(None, 1)[0], path, number)):
            row = _split(number, line, width, path)
            if selection.keeps(index, row.word):
                yield row
    if index < 0:
        raise InputError("the file holds no vectors", path)
    _split(number, line, width, path)  # Checking the last row detects a truncated file.
    if promised not in (None, index + 1):
        message = f"{path}: the header says {promised:,} words, but there are {index + 1:,}"
        warnings.warn(message, DataWarning, stacklevel=2)


def _split(number: int, line: bytes, width: int, path: Path) -> Row:
    """Splits a line into its last `width` fields and the word, which may contain spaces."""
    line = line.strip()
    if line.count(b" ") == width and b"\t" not in line:
        word, _, numbers = line.partition(b" ")
        return Row(number, _decode(word, path, number), numbers)
    found = _trailing_numbers(line.split()[1:])
    word, *fields = line.rsplit(None, width)
    if found > width or len(fields) < width:
        raise InputError(f"expected {width} numbers, found {found}", f"{path}:{number}")
    if b"\r" in word:
        raise InputError("lines must end in LF or CRLF, not CR", f"{path}:{number}")
    return Row(number, _decode(word, path, number), b" ".join(fields))


def _trailing_numbers(fields: list[bytes]) -> int:
    return sum(1 for _ in takewhile(NUMBER.fullmatch, reversed(fields)))


def _decode(word: bytes, path: Path, number: int) -> str:
    try:
        return word.decode()
    except UnicodeError:
        cause = "this is not UTF-8 text (a word2vec binary file must be named *.bin)"
        raise InputError(cause, f"{path}:{number}") from None


def _parse(block: list[Row], width: int, path: Path) -> np.ndarray:
    try:
        numbers = [row.numbers for row in block]
        table = np.loadtxt(numbers, np.float32, comments=None, delimiter=" ", ndmin=2)
    except ValueError:
        raise _first_fault(block, width, path) from None
    require_finite([row.word for row in block], table, lambda row: f"{path}:{block[row].line}")
    return table


def _first_fault(block: list[Row], width: int, path: Path) -> InputError:
    for row in block:
        fields, place = row.numbers.split(), f"{path}:{row.line}"
        if bad := next((field for field in fields if not NUMBER.fullmatch(field)), None):
            shown = bad[:40].decode(errors="replace")
            return InputError(f"expected {width} numbers, but {shown!r} is not one", place)
        if len(fields) != width:
            return InputError(f"expected {width} numbers, found {len(fields)}", place)
    return InputError("the numbers from here on cannot be read", f"{path}:{block[0].line}")
