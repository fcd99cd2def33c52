"""What all formats share: the `Format` that describes one, and the `Reading` that it fills."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from jaxintent.errors import InputError
from jaxintent.io.archives import reading_errors
from jaxintent.io.splits import Mark
from jaxintent.text.definitions import Builtin, Definitions, Lookup, Pattern, Synonym, checked_zone
from jaxintent.text.examples import Entity, Example

File = Path | zipfile.Path

_NO_MARK = Mark()
SYSTEM_PREFIXES = "sys.", "snips/"  # of Dialogflow's and Snips' built-in entity types
MAX_FILE_BYTES = 1 << 30
MAX_DOCUMENT_BYTES = 100 << 20
MAX_UNPACKED_BYTES = 200 << 20


@dataclass(frozen=True)
class Options:
    encoding: str | None = None
    language: str | None = None  # It chooses among a Dialogflow agent's languages.
    text_column: str | None = None
    intent_column: str | None = None
    lenient: bool = False  # A bad example goes into `faults`, and the reading goes on.


@dataclass
class EntityType:
    """A Snips or Dialogflow entity type. Each slot of this type gets its gazetteer and synonyms."""

    entries: list[tuple[str, list[str]]] = field(default_factory=list)  # a value and its texts
    patterns: list[tuple[str, str]] = field(default_factory=list)  # a regex and its place
    closed: bool = False
    resolves: bool = True  # A slot's text is replaced by its canonical value.
    strictness: float = 1.0


@dataclass
class Reading:
    """What one file gave: its examples by split, its definitions, and what was left out."""

    options: Options
    examples: dict[Mark, list[Example]] = field(default_factory=lambda: defaultdict(list))
    lookups: list[Lookup] = field(default_factory=list)
    synonyms: list[Synonym] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)
    builtins: list[Builtin] = field(default_factory=list)
    locale: str | None = None
    timezone: str | None = None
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
        return not (
            self.examples or declared or self.builtins or self.domain_intents or self.faults
        )

    def add(
        self,
        text: Any,
        intent: Any,
        entities: Iterable[Entity],
        place: str,
        mark: Mark = _NO_MARK,
        expect: Any = (),
    ) -> None:
        try:
            example = Example(text, intent, tuple(entities), place, expect)
            self.examples[mark].append(example)
        except InputError as error:
            self.refuse(error)

    def refuse(self, error: InputError) -> None:
        if not self.options.lenient:
            raise error
        self.faults.append(error)

    def set_timezone(self, name: object, place: str) -> None:
        """Takes a bot's zone. An unknown one does not keep the bot from being read."""
        try:
            self.timezone = checked_zone(str(name), place).key
        except InputError:
            self.leave_out(f"the unknown time zone {name!r}", place)

    def leave_out(self, what: str, place: object) -> None:
        self.left_out.append((str(place), what))

    def text(self, file: File, limit: int = MAX_FILE_BYTES) -> str:
        encoding = self.options.encoding or "UTF-8"
        advice = f"this is not {encoding} text; save it as UTF-8, or give --encoding"
        try:
            text = read_bytes(file, limit).decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise InputError(f"--encoding {encoding} is not a text encoding") from None
        except UnicodeError as error:
            line = getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(advice, f"{file}:{line}") from None
        if "\0" in text[:100]:
            raise InputError(f"it holds NUL bytes, so {advice}", file)
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def lines(self, file: File) -> Iterator[tuple[int, str]]:
        """Yields each line that is not blank, stripped, with its number counted from 1."""
        numbered = enumerate(map(str.strip, self.text(file).split("\n")), 1)
        return (line for line in numbered if line[1])


@dataclass
class Candidate:
    """A file or a folder whose format is not known yet."""

    file: File

    @cached_property
    def text(self) -> str:
        """The file's ASCII characters, which are the same in any usual encoding."""
        text = read_bytes(self.file, MAX_DOCUMENT_BYTES).decode("ascii", "ignore")
        return text.replace("\0", "").replace("\r", "\n")


class Format(NamedTuple):
    name: str
    read: Callable[[File, Reading], None]
    recognises: Callable[[Candidate], object]
    is_bot: bool = False  # A bot's own files are also read from subfolders of any name.


def signature(extensions: str, pattern: str = "") -> Callable[[Candidate], object]:
    """Recognises a file by its extension and, if one is given, by a regex on its text."""
    return lambda candidate: (
        extension(candidate.file) in extensions.split()
        and not candidate.file.is_dir()
        and (not pattern or re.search(pattern, candidate.text))
    )


def read_bytes(file: File, limit: int) -> bytes:
    with reading_errors(file), file.open("rb") as stream:
        too_large = isinstance(file, Path) and file.stat().st_size > limit
        if too_large or len(data := stream.read(limit + 1)) > limit:
            raise InputError(f"the file is larger than the limit of {limit >> 20:,} MB", file)
    return data


def open_zip(file: File) -> zipfile.ZipFile:
    """Opens a zip without unpacking it, and refuses one that would unpack past the limit."""
    with reading_errors(file):
        archive = zipfile.ZipFile(BytesIO(read_bytes(file, MAX_UNPACKED_BYTES)))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB", file)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise InputError("this archive has a password; unpack it first", file)
    archive.filename = str(file)
    return archive


def children(folder: File) -> list[File]:
    """Lists a folder by name, without hidden files and editors' lock files."""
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
    """Joins the readings' definitions, and gives each slot those of its entity type."""
    types = {name: kind for reading in readings for name, kind in reading.entity_types.items()}
    whole = Reading(Options())
    slots = defaultdict(list)
    pairs = set().union(*(reading.slot_types for reading in readings))
    for slot, name in sorted(pairs | {(n, n) for n in types.keys() - {n for _, n in pairs}}):
        slots[slot].append(types.get(name, EntityType()))
    for slot, kinds in slots.items():
        closed = all(kind.closed for kind in kinds)
        for kind in kinds:
            values = tuple(text for _, texts in kind.entries for text in texts)
            if values or (closed and kind.patterns):
                whole.lookups.append(Lookup(slot, values, closed, strictness=kind.strictness))
            if kind.resolves:
                whole.synonyms += [Synonym(v, tuple(texts), slot) for v, texts in kind.entries]
            whole.patterns += [Pattern(slot, regex, place=place) for regex, place in kind.patterns]
    every = [*readings, whole]
    # A slot that also has a type of the bot's own, in some intent, cannot be read as a built-in.
    mixed = {slot for slot, name in pairs if name in types and not name.startswith(SYSTEM_PREFIXES)}
    return Definitions(
        tuple(lookup for reading in every for lookup in reading.lookups),
        tuple(synonym for reading in every for synonym in reading.synonyms),
        tuple(pattern for reading in every for pattern in reading.patterns),
        frozenset().union(*(reading.retrieval_intents for reading in every)),
        frozenset().union(*(reading.languages for reading in every)),
        any(reading.has_fallback for reading in every),
        frozenset().union(*(reading.domain_intents for reading in every)),
        tuple(dict.fromkeys(b for r in every for b in r.builtins if b.entity not in mixed)),
        next(filter(None, (reading.locale for reading in every)), None),
        next(filter(None, (reading.timezone for reading in every)), None),
    )
