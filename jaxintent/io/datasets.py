"""Finds the splits of a data set, and the reader for each."""

import warnings
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path

import regex

from jaxintent.errors import DataWarning, InputError
from jaxintent.io.iob import read_iob, read_sequence_folder
from jaxintent.io.jsonl import read_jsonl
from jaxintent.io.lines import numbered_lines
from jaxintent.text.examples import Dataset, Example

Source = str | PathLike[str]
Reader = Callable[[Path], Iterator[Example]]

_FILE_READERS: dict[str, Reader] = {".jsonl": read_jsonl, ".ndjson": read_jsonl, ".iob": read_iob}
_SPLIT_WORDS = {
    **dict.fromkeys(["test", "tests", "testing", "testset", "heldout", "holdout"], "test"),
    **dict.fromkeys(["valid", "validation", "val", "dev", "eval"], "valid"),
    **dict.fromkeys(["train", "training", "trainset"], "train"),
}
_FORMATS = "JSON Lines (.jsonl), .iob, or a folder with seq.in and label"


def read_dataset(*sources: Source, split: str | None = None, default: str = "train") -> Dataset:
    """Reads and joins files or folders.

    From a folder that holds several splits it takes `split`, or else `default`. A file, or a
    folder without splits, is read whole.
    """
    examples: list[Example] = []
    for path in map(Path, sources):
        parts = _parts(path, split, default)
        found = [example for part, reader in parts for example in reader(part)]
        if not found:
            raise InputError("there are no examples here", path)
        examples += found
    return Dataset(examples)


def read_texts(source: Source) -> list[str]:
    """A data set's training texts, or the lines of any other file."""
    path = Path(source)
    if path.is_dir() or _reader(path):
        return read_dataset(path).texts
    return [line for _, line in numbered_lines(path)]


def has_split(source: Source, split: str) -> bool:
    return split in _splits(Path(source))


def _parts(path: Path, split: str | None, default: str) -> list[tuple[Path, Reader]]:
    if not path.exists():
        raise InputError("no such file or folder", path)
    if reader := _reader(path):
        return [(path, reader)]
    splits = _splits(path)
    if not splits:
        raise InputError(f"found no data; expected {_FORMATS}", path)
    if split is None and splits.keys() == {""}:
        return splits[""]
    wanted = (split or default).lower()
    wanted = _SPLIT_WORDS.get(wanted, wanted)
    # Files named for no split are training data, unless others are named so.
    if wanted == "train" and "train" not in splits and "" in splits:
        return splits[""]
    parts = splits.get(wanted) or [part for part in splits.get("", []) if part[0].stem == split]
    if not parts:
        names = sorted({*splits, *(part.stem for part, _ in splits.get("", []))} - {""})
        raise InputError(f"there is no {wanted!r} split here, only {', '.join(names)}", path)
    if wanted == "train" and "" in splits:
        left_out = ", ".join(part.name for part, _ in splits[""])
        message = f"{path}: left out {left_out}, named for no split; name a file to train on it"
        warnings.warn(message, DataWarning, stacklevel=3)
    return parts


def _splits(folder: Path) -> dict[str, list[tuple[Path, Reader]]]:
    """A folder's readable parts by split; those named for none are under ""."""
    splits: dict[str, list[tuple[Path, Reader]]] = {}
    if not folder.is_dir() or _reader(folder):
        return splits
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        split = _split_of(path)
        if reader := _reader(path):
            splits.setdefault(split, []).append((path, reader))
        elif split and path.is_dir():
            files = [file for file in sorted(path.glob("[!.]*")) if file.is_file()]
            for file in files:
                if reader := _reader(file):
                    splits.setdefault(split, []).append((file, reader))
    return splits


def _split_of(path: Path) -> str:
    """The split that a name speaks of. `train_5`, a few-shot set, is a split of its own."""
    if path.is_dir() and regex.fullmatch(r"train_\d+", path.name):
        return path.name
    words = {word.lower() for word in regex.findall(r"\p{Lu}?\p{Ll}+|\p{Lu}+", path.stem)}
    return next((split for word, split in _SPLIT_WORDS.items() if word in words), "")


def _reader(path: Path) -> Reader | None:
    if not path.is_dir():
        return _FILE_READERS.get(path.suffix.lower())
    has_texts = any(child.name.lower() == "seq.in" for child in path.iterdir())
    return read_sequence_folder if has_texts else None
