"""Finds the data in a file, a folder or a zip, and the split that each part belongs to."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import regex

from jaxintent.errors import InputError
from jaxintent.io.formats.documents import read_yaml
from jaxintent.io.formats.reading import SPLIT_WORDS, File, Reader, Reading, children, open_zip
from jaxintent.io.formats.recognise import FORMATS, extension, looks_like_data, reader_of
from jaxintent.io.formats.tables import read_csv

_BOT_FILES = "yml", "yaml", "json"
# Bots name files for topics, such as test_drive.yml. Only these words may stand by a split's.
_PLAIN_WORDS = {"nlu", "data", "dataset", "set", "examples", "intents", "utterances", "split"}
_UNREAD = "xls", "ods", "numbers", "lu", "parquet", "zip"
_FOREIGN_FOLDERS = "node_modules", "train_test_split"  # Rasa puts copies of rows in the second.
_MAX_FOLDER_DEPTH = 6


class Part(NamedTuple):
    file: File
    reader: Reader
    split: str  # "" where its name gives none


def find_parts(path: Path, notes: Reading) -> list[Part]:
    """What is passed over is listed in `notes`."""
    if not path.exists():
        raise InputError("no such file or folder", path)
    source: File = path
    if path.is_file() and extension(path) == "zip":
        source = zipfile.Path(open_zip(path))
        while len(inside := children(source)) == 1 and inside[0].is_dir() and not reader_of(source):
            source = inside[0]
    if reader := read_csv if path.is_file() and extension(path) == "txt" else reader_of(source):
        return [Part(source, reader, "")]
    parts = list(_in_folder(source, notes)) if source.is_dir() else []
    if not parts:
        raise InputError(f"found no data; expected {FORMATS}", path)
    return parts


def split_of(file: File) -> str:
    """The split that a name speaks of. `train_5`, a few-shot set, is a split of its own."""
    if file.is_dir() and re.fullmatch(r"train_\d+", file.name):
        return file.name
    stem = file.name.rpartition(".")[0] or file.name
    words = {word.lower() for word in regex.findall(r"\p{Lu}?\p{Ll}+|\p{Lu}+", stem)}
    if extension(file) in ("yml", "yaml") and words - _PLAIN_WORDS - SPLIT_WORDS.keys():
        return "test" if stem.lower().endswith(("test", "tests")) else ""
    return next((split for word, split in SPLIT_WORDS.items() if word in words), "")


def _in_folder(folder: File, notes: Reading) -> Iterator[Part]:
    names = {child.name: child for child in children(folder)}
    configs = [names[name] for name in ("config.yml", "config.yaml") if name in names]
    is_project = bool(configs or names.keys() & {"domain", "domain.yml", "domain.yaml"})
    for config in configs:
        _read_language(config, notes)
    if is_project and "data" in names and names["data"].is_dir():
        notes.leave_out("all but the NLU data in data/: the domain, config and the like", folder)
        parts = list(_walk(names["data"], "", notes))
        rest = "train" if any(part.split == "train" for part in parts) else ""
        yield from (part._replace(split=part.split or rest) for part in parts)
        if "tests" in names and names["tests"].is_dir():
            yield from _walk(names["tests"], "test", Reading(notes.options))
    else:
        yield from _walk(folder, "", notes)


def _walk(folder: File, split: str, notes: Reading, depth: int = 0) -> Iterator[Part]:
    """`depth` counts from a subfolder that is named for no split. There only bots' files count."""
    for child in children(folder):
        own, reader = split or split_of(child), reader_of(child)
        if reader is None and child.is_dir():
            foreign = child.name in _FOREIGN_FOLDERS or (child / "pyvenv.cfg").exists()
            if depth < _MAX_FOLDER_DEPTH and not foreign:
                yield from _walk(child, own, notes, depth + bool(depth or split or not own))
        elif reader is None:
            if extension(child) in _UNREAD or child.name == "nlu.md":
                notes.leave_out("a file in a form that is not read from a folder", child)
        elif not looks_like_data(child, bots_only=depth > 0):
            if extension(child) != "json":
                notes.leave_out("a file with no NLU data", child)
        elif depth and extension(child) not in _BOT_FILES:
            notes.leave_out("this subfolder's data; name it to use it", folder)
        else:
            yield Part(child, reader, own)


def _read_language(config: File, notes: Reading) -> None:
    for root in read_yaml(config, notes).root:
        if isinstance(root, dict) and isinstance(root.get("language"), str) and root["language"]:
            notes.languages.add(str(root["language"]))
