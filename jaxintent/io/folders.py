"""Finds the data files in a folder or a zip, and the split that each file's name gives it."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from jaxintent.errors import InputError
from jaxintent.io.formats.rasa_project import Project, has_project_data, is_project, is_project_data
from jaxintent.io.formats.reading import (
    File,
    Format,
    Options,
    Reading,
    children,
    extension,
    open_zip,
)
from jaxintent.io.formats.recognise import EXPECTED, UNKNOWN, format_of
from jaxintent.io.formats.tables import CSV
from jaxintent.io.splits import Mark, combine, mark_of
from jaxintent.text.examples import Example

_MAX_DEPTH = 6
_UNREAD = "xls", "ods", "numbers", "lu", "parquet", "zip", "gz", "txt", "conll"


@dataclass
class Part:
    """One data file, or one folder that a format reads as a whole. It is read on first use."""

    file: File
    format: Format
    mark: Mark
    options: Options
    given: bool = False  # Its mark, if any, comes from the path that the user gave.

    @cached_property
    def reading(self) -> Reading:
        self.format.read(self.file, reading := Reading(self.options))
        if reading.is_empty and not (reading.waiting or reading.left_out):
            reading.leave_out("a file with no examples", self.file)
        return reading

    def rows(self) -> Iterator[tuple[Mark, list[Example]]]:
        """Groups the examples by their split, which the file's name and their own marks decide."""
        for mark, examples in self.reading.examples.items():
            yield combine(self.mark, mark), examples


def find_parts(path: Path, notes: Reading, beside: Sequence[Path] = ()) -> list[Part]:
    """Lists the data under `path`, and records in `notes` whatever it passes over.

    `beside` holds the other paths that the user gave. Together they are treated as one folder.
    """
    if not path.exists():
        raise InputError("no such file or folder", path)
    source: File = path
    if path.is_file() and extension(path) == "zip":
        source = zipfile.Path(open_zip(path))
        while len(inside := children(source)) == 1 and inside[0].is_dir() and not format_of(source):
            source = inside[0]
    project = Project(notes)
    if is_project_data(path):
        project.add_data(path)
    elif source.is_dir() and is_project(source):
        project.add(source)
        source = source / "data" if (source / "data").exists() else source
    if project.training:
        return list(_in_project(project, path))

    found = CSV if path.is_file() and extension(path) == "txt" else format_of(source)
    if found is UNKNOWN and beside:  # `data/*.yml` also names a bot's stories and rules.
        notes.leave_out("a file with no NLU data", path)
        return []
    parts = [Part(source, found, Mark(), notes.options)] if found else _walk(source, Mark(), notes)
    if not (parts := _without_unmarked(list(parts), notes)):
        passed = "".join(f"; {place}: left out {what}" for place, what in notes.left_out[-1:])
        raise InputError(f"found no data; {EXPECTED}{passed}", path)
    if not any(part.mark.split and not part.mark.guessed for part in parts):
        given = _given_mark(path, beside)
        for part in parts:
            part.given, part.mark = not part.mark.split, combine(given, part.mark)
    return parts


def stem(file: File) -> str:
    return file.name if file.is_dir() else Path(file.name).stem


def _in_project(project: Project, path: File) -> Iterator[Part]:
    notes = project.notes
    if path.is_dir() and is_project(path):
        notes.leave_out("the project's stories, rules, responses and pipeline", path)
    for file in project.others:
        notes.leave_out("a file with no Rasa NLU data", file)
    yield from (Part(file, found, Mark(), notes.options) for file, found in project.training)
    for folder in project.tests:
        yield from _walk(folder, Mark("test"), notes)


def _walk(folder: File, outer: Mark, notes: Reading, depth: int = 0) -> Iterator[Part]:
    """`depth` counts the levels inside a subfolder of no split, where only bots' files are read."""
    siblings = children(folder) if folder.is_dir() else []
    for child in siblings:
        own = _mark(child, siblings)
        mark, found = combine(outer, own), format_of(child)
        if found is None and child.is_dir():
            if child.name == "train_test_split" or depth >= _MAX_DEPTH:
                notes.leave_out("this subfolder; name it to use it", child)
            elif has_project_data(child) and (project := Project(notes).add(child)).training:
                for part in _in_project(project, child):
                    yield replace(part, mark=combine(outer, part.mark))
            elif child.name != "node_modules" and not (child / "pyvenv.cfg").exists():
                yield from _walk(child, mark, notes, depth + bool(depth or not own.split))
        elif found is None:
            if extension(child) in _UNREAD or child.name == "nlu.md":
                notes.leave_out("a file in a form that is not read from a folder", child)
        elif found is UNKNOWN:
            if not depth or extension(child) != "json":
                notes.leave_out("a file with no NLU data", child)
        elif depth and not found.is_bot:
            notes.leave_out("this subfolder's data; name it to use it", folder)
        else:
            yield Part(child, found, mark, notes.options)


def _without_unmarked(parts: list[Part], notes: Reading) -> list[Part]:
    """Beside `train.csv`, a file such as `all.csv` may hold the test rows, so it is left out."""
    unmarked = [part.file for part in parts if not part.mark.split]
    if not (unmarked and any(part.mark == Mark("train") for part in parts)):
        return parts
    names = ", ".join(file.name for file in unmarked)
    notes.leave_out(f"{names}, named for no split; name a file to use it", unmarked[0].parent)
    return [part for part in parts if part.mark.split]


def _mark(file: File, siblings: Sequence[File]) -> Mark:
    if file.is_dir() and re.fullmatch(r"train_\d+", file.name):
        return Mark(file.name)
    mark = mark_of(stem(file), map(stem, siblings))
    # Bots name their YAML files for topics, so test_drive.yml is of no split, but bot_test.yml is.
    is_topic = mark.guessed and not mark.trailing and extension(file) in ("yml", "yaml")
    return Mark() if is_topic else mark


def _given_mark(path: Path, beside: Sequence[Path]) -> Mark:
    mark = _mark(path, beside)
    # A few-shot folder that the user names is the training data, and a guess needs other data.
    if mark.split.startswith("train_") or (mark.guessed and not beside):
        return Mark()
    outer = mark_of(path.parent.name, (other.parent.name for other in beside))
    apart = any(other.parent != path.parent for other in beside)
    return combine(mark, outer) if apart and not outer.guessed else mark
