"""Data sets from files and folders, by split."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from jaxintent.errors import DataWarning, InputError
from jaxintent.io.folders import Part, find_parts, split_of
from jaxintent.io.formats.reading import SPLIT_WORDS, Options, Reading, definitions_from
from jaxintent.io.formats.recognise import reader_of
from jaxintent.io.lines import numbered_lines
from jaxintent.text.examples import Dataset, Example

Source = str | PathLike[str]

_MAX_WARNINGS = 12


class DataSource:
    """One file or folder. Each of its parts is read once, and only when it is wanted."""

    def __init__(self, source: Source, options: Options) -> None:
        self.path, self.notes = Path(source), Reading(options)
        self.parts = find_parts(self.path, self.notes)
        self._readings: dict[int, Reading] = {}

    @property
    def splits(self) -> set[str]:
        """Its files' splits or, where their names give none, those that their rows give."""
        named = {part.split for part in self.parts}
        if named != {""}:
            return named
        inner = {name for part in self.parts for name in self._read(part).splits}
        return inner if len(inner) > 1 else {""}

    def chosen(self, split: str | None, default: str) -> list[tuple[Reading, str | None]]:
        """The readings that hold a split, each with the name of its rows there, or None for all."""
        splits, asked = self.splits, (split or default).lower()
        wanted = SPLIT_WORDS.get(asked, asked)
        whole = len(self.parts) == 1 and str(self.parts[0].file) == str(self.path)
        if splits == {""} and (split is None or whole or wanted == "train"):
            return [(self._read(part), None) for part in self.parts]
        if all(not part.split for part in self.parts) and wanted in splits:
            names = [wanted, ""] if wanted == "train" else [wanted]
            return [(self._read(part), name) for part in self.parts for name in names]
        unnamed = [part for part in self.parts if not part.split]
        parts = [part for part in self.parts if part.split == wanted]
        if wanted == "train" and parts and unnamed:
            left_out = ", ".join(part.file.name for part in unnamed)
            self.notes.leave_out(
                f"{left_out}, named for no split; name a file to use it", self.path
            )
        if wanted == "train" and not parts and unnamed:
            return [(self._read(part), name) for part in unnamed for name in ("train", "")]
        if not (parts := parts or [part for part in unnamed if _stem(part) == split]):
            stems = map(_stem, unnamed) if splits == {p.split for p in self.parts} else ()
            names = sorted({*splits, *stems} - {""})
            raise InputError(
                f"there is no {wanted!r} split here, only {', '.join(names)}", self.path
            )
        readings = list(map(self._read, parts))
        mixed = wanted == "train" and any(len(reading.splits) > 1 for reading in readings)
        return [(r, name) for r in readings for name in (("train", "") if mixed else (None,))]

    def _read(self, part: Part) -> Reading:
        if id(part) not in self._readings:
            part.reader(part.file, reading := Reading(self.notes.options))
            self._readings[id(part)] = reading
        return self._readings[id(part)]

    @property
    def readings(self) -> list[Reading]:
        """Those made so far."""
        return [self.notes, *self._readings.values()]


def read_dataset(
    *sources: Source,
    split: str | None = None,
    default: str = "train",
    encoding: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
    intent_column: str | None = None,
) -> Dataset:
    """Reads and joins files or folders, and warns of whatever it leaves out.

    Where one holds several splits it takes `split`, or else `default`; otherwise all of it.
    `language` chooses among a Dialogflow agent's. A table's columns go by name or number.
    """
    return read_with(
        Options(encoding, language, text_column, intent_column), sources, split, default
    )


def read_with(
    options: Options, sources: Iterable[Source], split: str | None = None, default: str = "train"
) -> Dataset:
    opened = [DataSource(source, options) for source in sources]
    dataset = gather(opened, split, default)
    warn_of_left_out(opened)
    return dataset


def gather(sources: Iterable[DataSource], split: str | None, default: str = "train") -> Dataset:
    chosen = {source: source.chosen(split, default) for source in sources}
    readings = {id(r): r for s in chosen for r in (s.notes, *(r for r, _ in chosen[s]))}
    definitions = definitions_from(list(readings.values()))
    examples: list[Example] = []
    for source, parts in chosen.items():
        before = len(examples)
        for reading, name in parts:
            for split_name, rows in reading.splits.items():
                examples += rows if name in (None, split_name) else ()
        declares = any(r.lookups or r.synonyms or r.patterns or r.entity_types for r, _ in parts)
        if len(examples) == before and not (declares or any(r.faults for r, _ in parts)):
            raise InputError("there are no examples here", source.path)
    if chosen and not examples and not any(reading.faults for reading in readings.values()):
        raise InputError("there are no examples here", next(iter(chosen)).path)
    return Dataset(examples, definitions)


def gather_splits(sources: list[DataSource], by_own_name: bool = False) -> dict[str, Dataset]:
    """Train, valid and test, where there are any.

    A source with no splits is for training or, with `by_own_name`, for what its name says.
    """
    holders = defaultdict(list)
    for source in sources:
        own = split_of(source.path) if by_own_name and source.splits == {""} else ""
        for name in {name or own or "train" for name in source.splits}:
            holders[name if name in ("valid", "test") else "train"].append(source)
    names = (name for name in ("train", "valid", "test") if name in holders)
    return {name: gather(dict.fromkeys(holders[name]), None, name) for name in names}


def left_out(sources: Iterable[DataSource]) -> list[tuple[str, str]]:
    notes = (note for source in sources for r in source.readings for note in r.left_out)
    return list(dict.fromkeys(notes))


def warn_of_left_out(sources: Iterable[DataSource]) -> None:
    places = defaultdict(list)
    for place, what in left_out(sources):
        places[what].append(place)
    messages = [
        f"{first}: left out {what}" + (f" (and in {len(more)} more places)" if more else "")
        for what, (first, *more) in places.items()
    ]
    if rest := messages[_MAX_WARNINGS:]:
        messages[_MAX_WARNINGS:] = [f"{len(rest)} more are left out; `jaxintent check` lists all"]
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=3)


def read_texts(source: Source) -> list[str]:
    """A data set's training texts, or the lines of any other file."""
    path = Path(source)
    if path.is_dir() or reader_of(path):
        return read_dataset(path).texts
    return [line for _, line in numbered_lines(path)]


def has_split(source: Source, split: str) -> bool:
    return split in DataSource(source, Options()).splits


def _stem(part: Part) -> str:
    return Path(part.file.name).stem
