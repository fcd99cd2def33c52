"""The layout of a Rasa project: its config, its domain, its data and the projects it imports."""

import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from jaxintent.errors import InputError
from jaxintent.io.formats import rasa
from jaxintent.io.formats.documents import Document, read_yaml
from jaxintent.io.formats.reading import File, Format, Reading, children, extension
from jaxintent.io.formats.recognise import format_of
from jaxintent.text.definitions import DUCKLING_KINDS, Builtin

_MAX_DEPTH = 12  # Links may form a loop.
_FORMATS = rasa.YAML, rasa.JSON
_DUCKLING = "DucklingEntityExtractor", "DucklingHTTPExtractor"  # the second until Rasa 2
_CONFIGS = "config.yml", "config.yaml"
_DOMAINS = "domain.yml", "domain.yaml", "domain"


def is_project(folder: File) -> bool:
    return any((folder / name).exists() for name in (*_CONFIGS, *_DOMAINS))


def has_project_data(folder: File) -> bool:
    return is_project(folder) and (folder / "data").exists()


def is_project_data(path: Path) -> bool:
    """Whether a path is a project's `data/` folder or lies inside it, and holds Rasa's data."""
    path = path.absolute()
    inside = any(each.name == "data" and is_project(each.parent) for each in (path, *path.parents))
    return inside and any(format_of(file) in _FORMATS for file in _files(path))


@dataclass
class Project:
    """Collects a project's files. What its config and its domain declare goes into `notes`."""

    notes: Reading
    training: list[tuple[File, Format]] = field(default_factory=list)  # the NLU files in data/
    others: list[File] = field(default_factory=list)  # the other files there
    tests: list[File] = field(default_factory=list)  # the tests/ folders
    _seen: set[str] = field(default_factory=set)

    def add(self, folder: File, imported: bool = False) -> Project:
        if not self._is_new(folder):
            return self
        for config in (folder / name for name in _CONFIGS if (folder / name).is_file()):
            self._read_config(config, imported)
        for file in (file for name in _DOMAINS for file in _files(folder / name)):
            self._read_domain(file)
        tests = folder / "tests"
        self.tests += [tests] if tests.exists() else []
        # Rasa finds an imported project's NLU files wherever they are.
        for data in children(folder) if imported else [folder / "data"]:
            if data.name not in ("tests", "train_test_split", *_CONFIGS, *_DOMAINS):
                self.add_data(data)
        return self

    def add_data(self, data: File) -> None:
        for file in filter(self._is_new, _files(data)):
            if (found := format_of(file)) and found in _FORMATS:
                self.training.append((file, found))
            else:
                self.others.append(file)

    def _read_config(self, file: File, imported: bool) -> None:
        document = read_yaml(file, self.notes)
        for root in (root for root in document.root if isinstance(root, dict)):
            if not imported and (language := root.get("language")) and isinstance(language, str):
                self.notes.languages.add(str(language))
            pipeline = root.get("pipeline")  # It may also be empty, or the name of a template.
            for step in pipeline if isinstance(pipeline, list) and not imported else ():
                if isinstance(step, dict) and str(step.get("name")).endswith(_DUCKLING):
                    self._read_duckling(document, step)
            for name in document.each(root, "imports", str):
                target = _resolved(file.parent / name)
                if not (target.is_dir() or target.is_file()):
                    raise InputError(f"the import {name!r} does not exist", document.place(name))
                self.add(target if target.is_dir() else cast(File, target.parent), imported=True)

    def _read_duckling(self, document: Document, step: dict[str, Any]) -> None:
        """Takes the dimensions, the locale and the zone. A data file never chooses a URL."""
        given = {
            key: value for key, value in step.items() if value not in ("", "~", "null", "None")
        }
        if isinstance(given.get("dimensions"), str):
            given["dimensions"] = [given["dimensions"]]
        for kind in document.each(given, "dimensions", str) or DUCKLING_KINDS:
            if kind in DUCKLING_KINDS:
                self.notes.builtins.append(Builtin(str(kind), direct=True))
            else:
                self.notes.leave_out(f"Duckling's dimension {kind!r}", document.place(kind))
        if locale := document.get(given, "locale", str):
            self.notes.locale = str(locale)
        if zone := document.get(given, "timezone", str):
            self.notes.set_timezone(zone, document.place(zone))

    def _read_domain(self, file: File) -> None:
        if extension(file) not in ("yml", "yaml"):
            return
        document = read_yaml(file, self.notes)
        for root in (root for root in document.root if isinstance(root, dict)):
            for item in document.get(root, "intents", list):
                # An intent that has settings is a mapping, whose first key is its name.
                name = next(iter(item), "") if isinstance(item, dict) else item
                if not (isinstance(name, str) and name.strip()):
                    raise InputError("each intent must have a name", document.place(item))
                self.notes.domain_intents.add(name.strip())

    def _is_new(self, file: File) -> bool:
        """Projects may import each other, so each folder and file is visited only once."""
        key = str(_resolved(file)).rstrip("/")
        new = key not in self._seen
        self._seen.add(key)
        return new


def _files(path: File, depth: int = 0) -> Iterator[File]:
    if path.is_file():
        yield path
    elif path.exists() and depth <= _MAX_DEPTH:
        for child in children(path):
            yield from _files(child, depth + 1)


def _resolved(path: File) -> File:
    if isinstance(path, Path):
        return path.resolve()
    return zipfile.Path(path.root) / posixpath.normpath(path.at).removesuffix(".")
