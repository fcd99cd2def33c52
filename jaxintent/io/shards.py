"""Exports the embeddings of a corpus of any size as shards, which are numbered `.npz` files."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from jaxintent.errors import InputError
from jaxintent.io.archives import numbered_lines
from jaxintent.io.datasets import read_with
from jaxintent.io.exports import Export, read_export, write_export
from jaxintent.io.formats.jsonl import add_row, parse_line
from jaxintent.io.formats.reading import Options, Reading
from jaxintent.text.examples import check_text

Row = tuple[str, str]  # a text, and its intent or ""

SHARD_ROWS = 20_000
_SHARD_CHARACTERS = 1 << 24  # counted after NumPy pads every text to the longest
_NAMES = "shard-[0-9][0-9][0-9][0-9][0-9]*.npz"


def is_plain_text(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".txt")


def streamed_rows(path: Path, options: Options, split: str | None) -> Iterator[Row]:
    """Streams plain text and JSON Lines row by row. Other formats are loaded into memory first."""
    if is_plain_text(path):
        for number, line in numbered_lines(path, options.encoding):
            check_text(line, f"{path}:{number}")
            yield line, ""
    elif path.name.lower().removesuffix(".gz").endswith(".jsonl") and split is None:
        for number, line in numbered_lines(path, options.encoding):
            place, reading = f"{path}:{number}", Reading(options)
            add_row(parse_line(line, place), place, reading)
            for mark, examples in reading.examples.items():
                yield from ((e.text, e.intent) for e in examples if mark.split in ("", "train"))
    else:
        yield from ((e.text, e.intent) for e in read_with(options, [path], split))


def write_shards(
    rows: Iterable[Row],
    folder: Path,
    encode: Callable[[list[str]], np.ndarray],
    fingerprint: str,
    size: int = SHARD_ROWS,
) -> tuple[int, int]:
    """Writes the shards that are not up to date. Returns the numbers of all and of reused rows."""
    if folder.is_file():
        raise InputError("this is a file; name a folder, or an .npz file", folder)
    paths, total, kept = set(), 0, 0
    for number, shard in enumerate(_shards(rows, size)):
        texts, intents = map(list, zip(*shard, strict=True))
        paths.add(path := folder / f"shard-{number:05}.npz")
        total += len(texts)
        if _holds(path, (texts, intents, fingerprint)):
            kept += len(texts)
        else:
            write_export(Export(encode(texts), texts, intents, fingerprint), path)
    for stale in set(folder.glob(_NAMES)) - paths if total else ():
        stale.unlink()
    return total, kept


def _shards(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    shard, longest = list[Row](), 0
    for row in rows:
        longest = max(longest, len(row[0]))
        if shard and (len(shard) == size or longest * len(shard) > _SHARD_CHARACTERS):
            yield shard
            shard, longest = [], len(row[0])
        shard.append(row)
    if shard:
        yield shard


def _holds(path: Path, contents: tuple) -> bool:
    try:
        return read_export(path)[1:] == contents
    except InputError:
        return False
