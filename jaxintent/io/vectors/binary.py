"""Binary word vector formats: word2vec's, and memory-mapped safetensors."""

import json
import re
from collections.abc import Callable
from io import BufferedIOBase, BufferedReader
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from jaxintent.errors import InputError
from jaxintent.io.tensors import write_tensors
from jaxintent.io.vectors.rows import BLOCK_ROWS, Selection, require_finite
from jaxintent.io.vectors.text import HEADER
from jaxintent.text.vectors import WordVectors

FLOAT = np.dtype("<f4")
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
MAPPED_FORMAT = {"format": "jaxintent word vectors 1"}
# word2vec also writes text into files named .bin.
TEXT_OPENING = re.compile(rb"\d+ \d+\s+\S+( -?\d[-+.\de]*){2,} ?\r?\n")
MAX_WIDTH = 1 << 20
MAX_WORD_BYTES = 1 << 12


def is_text(stream: BufferedReader) -> bool:
    return TEXT_OPENING.match(stream.peek()) is not None


def read_word2vec(
    stream: BufferedReader, path: Path, selection: Selection, tick: Callable[[], None]
) -> WordVectors:
    count, width = _word2vec_header(stream, path)
    words, rows, table = [], [], bytearray()
    for row in range(count):
        if selection.ends_before(row):
            break
        if row % BLOCK_ROWS == 0:
            tick()
        word, numbers = _next_word(stream), stream.read(width * FLOAT.itemsize)
        if word is None or len(numbers) < width * FLOAT.itemsize:
            raise InputError(f"damaged or cut short at row {row + 1:,} of {count:,}", path)
        if selection.keeps(row, word):
            words.append(word)
            rows.append(row)
            table += numbers
    else:
        if stream.read(MAX_WORD_BYTES).strip():
            raise InputError(f"there is more than the header's {count:,} rows of {width}", path)
    vectors = np.frombuffer(table, FLOAT).reshape(-1, width)
    require_finite(words, vectors, lambda kept: f"{path}: row {rows[kept] + 1}")
    return WordVectors(words, vectors)


def write_word2vec(vectors: WordVectors, file: BufferedIOBase) -> None:
    for word, row in zip(vectors.words, vectors.vectors, strict=True):
        file.write(b"%b %b\n" % (word.encode(), row.tobytes()))


def _word2vec_header(stream: BufferedReader, path: Path) -> tuple[int, int]:
    opening = stream.readline(64)
    if opening.startswith(FASTTEXT_MAGIC):
        raise InputError("this is a fastText model; give the .vec file that goes with it", path)
    header = HEADER.fullmatch(opening)
    if not header or int(header[2]) > MAX_WIDTH:
        raise InputError("not word2vec binary: the first line is not 'WORDS DIMENSIONS'", path)
    return int(header[1]), int(header[2])


def _next_word(stream: BufferedReader) -> str | None:
    word = bytearray()
    while (byte := stream.read(1)) != b" ":
        if not byte or len(word) > MAX_WORD_BYTES:
            return None
        word += byte
    # word2vec truncates long words at a byte count, even inside a character.
    return word.lstrip(b"\n").decode(errors="replace")


def read_mapped(path: Path, selection: Selection) -> WordVectors:
    """Returns a memory-mapped view if the selected rows start the file, and otherwise a copy."""
    words, table = _map(path)
    rows = [row for row, word in enumerate(words) if selection.keeps(row, word)]
    leading = not rows or rows[-1] == len(rows) - 1
    words, table = [words[row] for row in rows], table[: len(rows)] if leading else table[rows]
    require_finite(words, table, lambda kept: f"{path}: row {rows[kept] + 1}")
    return WordVectors(words, table)


def write_mapped(vectors: WordVectors, path: Path) -> None:
    words = np.frombuffer(json.dumps(list(vectors.words), ensure_ascii=False).encode(), np.uint8)
    write_tensors({"vectors": vectors.vectors, "words": words}, path, MAPPED_FORMAT)


def _map(path: Path) -> tuple[list[str], np.ndarray]:
    try:
        with safe_open(path, "numpy") as tensors:
            if tensors.metadata() != MAPPED_FORMAT:
                raise InputError("these are not word vectors that this version wrote", path)
            words = json.loads(tensors.get_tensor("words").tobytes())
    except (SafetensorError, json.JSONDecodeError, UnicodeError) as error:
        raise InputError(f"the file is damaged or cut short ({error})", path) from None
    # safe_open has checked the layout, but it returns copies, so we map the file ourselves.
    with path.open("rb") as file:
        entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))["vectors"]
        offset = file.tell() + entry["data_offsets"][0]
    if entry["dtype"] != "F32" or entry["shape"][:-1] != [len(words)]:
        raise InputError("the file is damaged: its vectors do not fit its words", path)
    return words, np.asarray(np.memmap(path, FLOAT, "r", offset, tuple(entry["shape"])))
