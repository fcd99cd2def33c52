"""Reads data sets from files and folders. Every command gets its splits from here."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from jaxintent.errors import DataWarning, InputError
from jaxintent.io.archives import numbered_lines
from jaxintent.io.folders import Part, find_parts, stem
from jaxintent.io.formats.reading import Options, Reading, complete_examples, definitions_from
from jaxintent.io.formats.recognise import format_of
from jaxintent.io.splits import SPLIT_WORDS, SPLITS, Mark, rank
from jaxintent.text.examples import Dataset, Example
from jaxintent.text.predictions import FALLBACK_INTENT

Source = str | PathLike[str]
Selection = list[tuple[Part, list[Example]]]  # Each file of a split, with its rows in that split.

_MAX_WARNINGS = 12


class DataSource:
    """One file, folder or zip that the user gave. `beside` holds the others given with it."""

    def __init__(self, source: Source, options: Options, beside: Sequence[Path] = ()) -> None:
        self.path, self.notes = Path(source), Reading(options)
        self.parts = find_parts(self.path, self.notes, beside)

    @property
    def splits(self) -> set[str]:
        """The splits that its rows are marked with. "" stands for rows that have no mark."""
        complete_examples([part.reading for part in self.parts])
        return {mark.split for part in self.parts for mark, _ in part.rows()} or {""}

    @property
    def readings(self) -> list[Reading]:
        """Its notes, and the files that have been read so far."""
        return [self.notes, *(part.reading for part in self.parts if "reading" in vars(part))]


def open_sources(sources: Iterable[Source], options: Options) -> list[DataSource]:
    paths = list(map(Path, sources))
    return [DataSource(path, options, [p for p in paths if p != path]) for path in paths]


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

    It returns the rows of `split`. Without that, it returns the rows of `default`, or all rows if
    the data is not divided into splits. `language` chooses among a Dialogflow agent's languages.
    A table's columns are given by name or by number.
    """
    options = Options(encoding, language, text_column, intent_column)
    return read_with(options, sources, split, default)


def read_with(
    options: Options, sources: Iterable[Source], split: str | None = None, default: str = "train"
) -> Dataset:
    opened = open_sources(sources, options)
    dataset = gather(opened, split, default)
    warn_of_left_out(opened)
    return dataset


def select(sources: Sequence[DataSource], split: str) -> Selection:
    """Finds the rows of one split. Rows with no mark are training rows."""
    parts = [
        part
        for source in sources
        for part in source.parts
        # A row's mark can move it to a later split than its file's, but never to an earlier one.
        if part.mark.guessed or rank(part.mark.split) <= rank(split)
    ]
    complete_examples([part.reading for part in parts])
    selection = []
    for part in parts:
        rows = [e for mark, rows in part.rows() if (mark.split or "train") == split for e in rows]
        if rows or (not part.reading.examples and (part.mark.split or "train") == split):
            selection.append((part, rows))
    return selection


def gather(sources: Sequence[DataSource], split: str | None, default: str = "train") -> Dataset:
    """Returns the rows of `split`, or else of `default`, with their bot's definitions."""
    if not sources:
        return Dataset()
    wanted = split_named(split or default)
    selection = select(sources, wanted) or _undivided(sources, split, wanted)
    examples = [example for _, rows in selection for example in rows]
    for source in sources:
        is_read = len(source.readings) > len(source.parts) > 0
        if is_read and all(reading.is_empty for reading in source.readings):
            raise InputError("there are no examples here", source.path)
    if not examples and not any(part.reading.faults for part, _ in selection):
        raise InputError("there are no examples here", sources[0].path)
    if wanted == "train" and examples:
        _check_guesses(sources, examples)
    readings = [*(source.notes for source in sources), *(part.reading for part, _ in selection)]
    return Dataset(examples, definitions_from(readings))


def gather_splits(sources: Sequence[DataSource]) -> dict[str, Dataset]:
    """Returns those of train, valid and test that have rows."""
    for source in sources:
        for name in sorted(source.splits - {"", *SPLITS}):
            source.notes.leave_out(f"the split {name!r}; name its folder to use it", source.path)
    names = [name for name in SPLITS if any(rows for _, rows in select(sources, name))]
    return {name: gather(sources, name) for name in names or ["train"]}


def split_named(name: str) -> str:
    return SPLIT_WORDS.get(name.lower(), name)


def _undivided(sources: Sequence[DataSource], split: str | None, wanted: str) -> Selection:
    """Returns all the rows of data that is not divided into splits, or else explains the error."""
    parts = [part for source in sources for part in source.parts]
    present = {name for source in sources for name in source.splits}
    given = all(part.given for part in parts)
    if split is None:
        whole = present == {""} or (given and len(present) == 1)
    else:
        whole = present == {""} and given and all(len(source.parts) == 1 for source in sources)
    named = [part for part in parts if whole or (not part.mark.split and stem(part.file) == split)]
    if parts and not named:
        names = ", ".join(sorted({name or "train" for name in present}))
        cause = f"there is no {wanted!r} split here, only {names}; --split chooses another"
        raise InputError(cause, sources[0].path)
    return [(part, [e for _, rows in part.rows() for e in rows]) for part in named]


def _check_guesses(sources: Sequence[DataSource], training: list[Example]) -> None:
    """Names the rows that only a guess holds out, and stops if they look like a topic's rows."""
    trained = {example.intent for example in training} | {FALLBACK_INTENT}
    errors = []
    for source in sources:
        for mark, place, rows in _guessed(source):
            if not mark.trailing and trained.isdisjoint(example.intent for example in rows):
                errors.append(f"{place} ({mark.split})")
            source.notes.leave_out(
                f"of training, because its name suggests {mark.split} data", place
            )
    if errors:
        raise InputError(
            f"is this held-out data or a topic to train on? {', '.join(errors)}. The name suggests "
            "a split, but the training data has none of its intents. Rename it, to `test` or "
            "`valid` or to a name without such a word, or give its rows a `split` column"
        )


def _guessed(source: DataSource) -> Iterator[tuple[Mark, str, list[Example]]]:
    """Yields the mark, the file or sheet, and the rows of each guess that holds rows out."""
    for part in source.parts:
        for mark, rows in part.rows() if "reading" in vars(part) else ():
            places = defaultdict(list)
            for example in rows if mark.guessed and mark.split != "train" else ():
                places[example.place.rpartition(":")[0]].append(example)
            yield from ((mark, place, examples) for place, examples in places.items())


def left_out(sources: Iterable[DataSource]) -> list[tuple[str, str]]:
    notes = (note for source in sources for r in source.readings for note in r.left_out)
    return list(dict.fromkeys(notes))


def warn_of_left_out(sources: Iterable[DataSource]) -> None:
    """Gives one warning for each kind of thing that was left out, with its first few places."""
    places = defaultdict(list)
    for place, what in left_out(sources):
        places[what].append(place)
    messages = [
        f"{', '.join(at[:5])}: left out {what}"
        + (f" (and in {len(at) - 5} more places; `jaxintent check` lists all)" if at[5:] else "")
        for what, at in places.items()
    ]
    if rest := messages[_MAX_WARNINGS:]:
        messages[_MAX_WARNINGS:] = [f"{len(rest)} more are left out; `jaxintent check` lists all"]
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=3)


def read_texts(source: Source) -> list[str]:
    """Returns a data set's training texts, or the lines of any other file."""
    path = Path(source)
    if path.is_dir() or format_of(path):
        return read_dataset(path).texts
    return [line for _, line in numbered_lines(path)]


def has_split(source: Source, split: str) -> bool:
    return bool(select([DataSource(source, Options())], split))
