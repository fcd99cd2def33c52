"""What a reader is given, and what it fills."""

import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

from jaxintent.errors import InputError
from jaxintent.io.archives import reading_errors
from jaxintent.io.splits import Mark
from jaxintent.text.definitions import Definitions, Lookup, Pattern, Synonym
from jaxintent.text.examples import Entity, Example

File = Path | zipfile.Path

_NO_MARK = Mark()
MAX_FILE_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 200 << 20
MAX_FOLDER_DEPTH = 6


@dataclass(frozen=True)
class Options:
    encoding: str | None = None
    language: str | None = None  # which of a Dialogflow agent's
    text_column: str | None = None
    intent_column: str | None = None
    lenient: bool = False  # A bad example goes into `faults`, and the reading goes on.


@dataclass
class EntityType:
    """As Snips and Dialogflow declare one. It serves each slot that names it."""

    entries: list[tuple[str, list[str]]] = field(default_factory=list)  # a value and its texts
    patterns: list[tuple[str, str]] = field(default_factory=list)  # with their places
    closed: bool = False
    resolves: bool = True  # whether its texts give way to their value
    strictness: float = 1.0


@dataclass
class Reading:
    options: Options
    examples: dict[Mark, list[Example]] = field(default_factory=lambda: defaultdict(list))
    lookups: list[Lookup] = field(default_factory=list)
    synonyms: list[Synonym] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)
    retrieval_intents: set[str] = field(default_factory=set)
    languages: set[str] = field(default_factory=set)
    has_fallback: bool = False
    domain_intents: set[str] = field(default_factory=set)
    story_places: set[str] = field(default_factory=set)  # of the examples from test stories
    entity_types: dict[str, EntityType] = field(default_factory=dict)
    slot_types: set[tuple[str, str]] = field(default_factory=set)
    # Examples that wait for entity types, which another file may hold.
    waiting: list[Callable[[dict[str, EntityType]], None]] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)  # a place, and what
    faults: list[InputError] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        declared = self.lookups or self.synonyms or self.patterns or self.entity_types
        return not (self.examples or declared or self.domain_intents or self.faults)

    def add(
        self, text: Any, intent: Any, entities: Iterable[Entity], place: str, mark: Mark = _NO_MARK
    ) -> None:
        try:
            example = Example(text, intent, tuple(entities), place)
            self.examples[mark].append(example)
        except InputError as error:
            self.refuse(error)

    def refuse(self, error: InputError) -> None:
        if not self.options.lenient:
            raise error
        self.faults.append(error)

    def leave_out(self, what: str, place: object) -> None:
        self.left_out.append((str(place), what))

    def text(self, file: File, limit: int = MAX_FILE_BYTES) -> str:
        encoding = self.options.encoding or "utf-8"
        try:
            text = read_bytes(file, limit).decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise InputError(f"--encoding {encoding} is not a text encoding") from None
        except UnicodeError as error:
            line = getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise self._not_text(f"{file}:{line}") from None
        if "\0" in text[:100]:
            raise self._not_text(file, "it holds NUL bytes, so ")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def lines(self, file: File) -> Iterator[tuple[int, str]]:
        """Each line that is not blank, stripped, with its number counted from 1."""
        numbered = enumerate(map(str.strip, self.text(file).split("\n")), 1)
        return (line for line in numbered if line[1])

    def _not_text(self, place: object, why: str = "") -> InputError:
        name = self.options.encoding or "UTF-8"
        return InputError(
            f"{why}this is not {name} text; save it as UTF-8, or give --encoding", place
        )


Reader = Callable[[File, Reading], None]


def read_bytes(file: File, limit: int) -> bytes:
    if isinstance(file, Path) and file.is_file() and file.stat().st_size > limit:
        raise _too_large(file, limit)
    with reading_errors(file), file.open("rb") as stream:
        data = stream.read(limit + 1)
    if len(data) > limit:
        raise _too_large(file, limit)
    return data


def open_zip(file: File) -> zipfile.ZipFile:
    """It is read in place. One that would unpack past the limit is refused."""
    with reading_errors(file):
        archive = zipfile.ZipFile(BytesIO(read_bytes(file, MAX_UNPACKED_BYTES)))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB", file)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise InputError("this archive has a password; unpack it first", file)
    archive.filename = str(file)
    return archive


def children(folder: File) -> list[File]:
    """In order, without what systems and editors leave behind."""
    with reading_errors(folder):
        found = [c for c in folder.iterdir() if not c.name.startswith((".", "~$", "__"))]
    return sorted(found, key=lambda child: child.name)


def extension(file: File) -> str:
    return file.name.rpartition(".")[2].lower() if "." in file.name else ""


def complete_examples(readings: list[Reading]) -> None:
    """Makes the examples that waited for entity types, which another file may declare."""
    types = {name: kind for reading in readings for name, kind in reading.entity_types.items()}
    for reading in readings:
        while reading.waiting:
            reading.waiting.pop(0)(types)


def definitions_from(readings: list[Reading]) -> Definitions:
    """Joins the readings' definitions."""
    types = {name: kind for reading in readings for name, kind in reading.entity_types.items()}
    whole = Reading(Options())
    slots = defaultdict(list)
    pairs = set().union(*(reading.slot_types for reading in readings))
    for slot, name in sorted(pairs | {(n, n) for n in types.keys() - {n for _, n in pairs}}):
        slots[slot].append(types.get(name, EntityType()))
    for slot, kinds in slots.items():
        for kind in kinds:
            _declare(slot, kind, all(each.closed for each in kinds), whole)
    every = [*readings, whole]
    return Definitions(
        tuple(lookup for reading in every for lookup in reading.lookups),
        tuple(synonym for reading in every for synonym in reading.synonyms),
        tuple(pattern for reading in every for pattern in reading.patterns),
        frozenset().union(*(reading.retrieval_intents for reading in every)),
        frozenset().union(*(reading.languages for reading in every)),
        any(reading.has_fallback for reading in every),
        frozenset().union(*(reading.domain_intents for reading in every)),
    )


def _declare(slot: str, kind: EntityType, closed: bool, into: Reading) -> None:
    values = tuple(text for _, texts in kind.entries for text in texts)
    if values or (closed and kind.patterns):
        into.lookups.append(Lookup(slot, values, closed, strictness=kind.strictness))
    if kind.resolves:
        into.synonyms += [Synonym(value, tuple(texts), slot) for value, texts in kind.entries]
    into.patterns += [Pattern(slot, pattern, place=place) for pattern, place in kind.patterns]


def _too_large(file: File, limit: int) -> InputError:
    return InputError(f"the file is larger than the limit of {limit >> 20:,} MB", file)
