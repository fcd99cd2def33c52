"""Lists of words, pairs, classes and scores, as people type them or spreadsheets save them."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from jaxintent.errors import InputError
from jaxintent.io.archives import open_text
from jaxintent.text.lexicon import Pair

Line = tuple[int, str]
# A class of related words, with its part of speech if that is known.
WordClass = tuple[str | None, list[str]]

_MAX_TITLES = 10
PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "adj": "adjective", "adv": "adverb"}
# A comma between digits belongs to a number.
SEPARATORS = {"\t": re.compile("\t"), ";": re.compile(";"), ",": re.compile(r"(?<!\d),|,(?!\d)")}
NOT_DATA = re.compile(r"#+\s.*|sep=.?|[,;\s]{2,}")
WORD_COLUMN = re.compile(r"(words?|synonyms?|antonyms?|opposite)([ _]?[\dab])?|w\d", re.I)
SCORE_COLUMN = re.compile(r"(simlex|score|similarity|human).*", re.I)
LABEL = re.compile(
    r"""["']?(noun|verb|adjective|adverb|adj|adv|[nv](?=[.:\t]))s?\.?["']?(\s*[:,;]|\s)\s*""", re.I
)


def data_lines(text: Iterable[str]) -> Iterator[Line]:
    """Yields numbered lines, skipping blank lines, comments and a spreadsheet's empty rows."""
    for number, line in enumerate(text, 1):
        if (stripped := line.strip()) and not NOT_DATA.fullmatch(stripped):
            yield number, line.rstrip().lstrip(" ")  # a leading tab ends an empty cell


def pairs(lines: Iterable[Line], path: Path) -> Iterator[Pair]:
    """Yields a word pair per line. Other columns are allowed if a header names the word columns."""
    header: list[str] = []
    columns: list[int] = []
    for index, (number, cells) in enumerate(_rows(lines, path)):
        if index == 0 and len(columns := _named(WORD_COLUMN, cells)) == 2:
            header = cells
            continue
        if len(cells) <= len(header):
            cells = [cell for column, cell in enumerate(cells) if column in columns]
        if len(words := [cell for cell in cells if cell]) != 2:
            cause = f"expected two words, found {len(words)}; put a tab or comma between phrases"
            raise InputError(cause, f"{path}:{number}")
        yield words[0], words[1]


def classes(lines: Iterable[Line], path: Path) -> Iterator[WordClass]:
    for number, line in lines:
        part, place = None, f"{path}:{number}"
        if label := LABEL.match(line := line.lstrip()):
            part = PARTS_OF_SPEECH.get(label[1].lower(), label[1].lower())
            line = line[label.end() :]
        elif other := re.match(r"([\w .-]+):\s", line):
            raise unknown_part_of_speech(other[1], place)
        cells = filter(None, _cells(line, place))
        words = [word for cell in cells for word in re.split(r"[,;]\s+", cell)]
        if len(_named(WORD_COLUMN, words)) < len(words):  # Skips headers and empty rows.
            yield part, words


def unknown_part_of_speech(name: str, place: str = "") -> InputError:
    known = ", ".join(PARTS_OF_SPEECH.values())
    return InputError(f"{name!r} is not a part of speech ({known})", place)


def read_word_list(path: str | Path) -> list[str]:
    """Reads a word or phrase from each line, in order, ignoring a frequency count after it."""
    with open_text(Path(path)) as text:
        words = [re.sub(r"\s+\d+$", "", line.lstrip()) for _, line in data_lines(text)]
    if not words:
        raise InputError("the file holds no words", path)
    return words


def read_similarities(path: str | Path) -> list[tuple[str, str, float]]:
    """Reads lines of `word word score`, or a table with a header such as SimLex-999's."""
    with open_text(Path(path)) as text:
        rows = list(_rows(data_lines(text), path))
    header = ["word1", "word2", "score"]
    if rows and all(_score(cell) is None for cell in rows[0][1]):
        number, header = rows.pop(0)
        columns = _similarity_columns(header, f"{path}:{number}")
    else:
        columns = [0, 1, 2]
    if not rows:
        raise InputError("the file holds no scored pairs", path)
    return [_scored_pair(cells, columns, len(header), f"{path}:{number}") for number, cells in rows]


def _similarity_columns(header: list[str], place: str) -> list[int]:
    words, scores = _named(WORD_COLUMN, header), _named(SCORE_COLUMN, header)
    if len(words) == 2 and scores:
        return [*words, scores[0]]
    if len(header) == 3 and scores in ([], [2]) and "pos" not in map(str.lower, header):
        return [0, 1, 2]
    raise InputError("expected two words and a score, or the header word1, word2, score", place)


def _scored_pair(
    cells: list[str], columns: list[int], width: int, place: str
) -> tuple[str, str, float]:
    if not max(columns) < len(cells) <= width or not all(cells[column] for column in columns):
        raise InputError(f"expected two words and a score in {width} columns", place)
    first, second, written = (cells[column] for column in columns)
    if (score := _score(written)) is None:
        raise InputError(f"{written!r} is not a score", place)
    return first, second, score


def _score(cell: str) -> float | None:
    try:
        score = float(cell.replace(",", "."))
    except ValueError:
        return None
    return score if math.isfinite(score) else None


def _rows(lines: Iterable[Line], path: str | Path) -> Iterator[tuple[int, list[str]]]:
    """Splits lines into cells, skipping titles above a header and preferring its separator."""
    lines = iter(lines)
    top, usual = list(islice(lines, _MAX_TITLES + 1)), ""
    for index, (number, line) in enumerate(top):
        if len(_named(WORD_COLUMN, _cells(line, f"{path}:{number}"))) == 2:
            mark = _separator(line)
            above = (filter(None, _split(text, mark, f"{path}:{n}")) for n, text in top[:index])
            if all(len(list(cells)) < 2 for cells in above):
                top, usual = top[index:], mark.strip(" ")
            break
    rows = ((n, _cells(line, f"{path}:{n}", usual)) for n, line in chain(top, lines))
    return (row for row in rows if any(row[1]))


def _cells(line: str, place: str, usual: str = "") -> list[str]:
    return _split(line, usual if usual and usual in line else _separator(line), place)


def _separator(line: str) -> str:
    """Returns the first of tab, semicolon and comma that the line contains, or else a space."""
    return next((mark for mark, found in SEPARATORS.items() if found.search(line)), " ")


def _split(line: str, separator: str, place: str) -> list[str]:
    if separator == " " and '"' not in line:
        return line.split()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(str(error), place) from None
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _named(name: re.Pattern[str], header: list[str]) -> list[int]:
    return [column for column, cell in enumerate(header) if name.fullmatch(cell)]
