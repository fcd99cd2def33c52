"""JSON and YAML files, with the line of each part, and with limits."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from jaxintent.errors import InputError
from jaxintent.io.formats.reading import File, Reading

MAX_DOCUMENT_BYTES = 100 << 20
MAX_DEPTH = 50
MAX_ALIASED = 20_000_000  # characters that a file's aliases may stand for

_OPENINGS = re.compile(r'(?:[^"\[{]++|"(?:[^"\\]++|\\.)*+")*+[\[{]')
_KINDS = {str: "text", list: "a list", dict: "a mapping", int: "a whole number"}
_YAML_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Scalar(str):
    """YAML's text. `line` is where the text itself begins."""

    line: int
    literal: bool  # Its lines are those of the file.


@dataclass
class Document:
    file: File
    root: Any = None
    lines: dict[int, int] = field(default_factory=dict)  # by `id`

    def place(self, node: object, lines_down: int = 0) -> str:
        line = node.line if isinstance(node, Scalar) else self.lines.get(id(node), 1)
        return f"{self.file}:{line + lines_down}"

    def get(self, node: dict[str, Any], key: str, kind: type, required: bool = False) -> Any:
        """A field of the given kind. One that is absent or null is empty."""
        value = node.get(key)
        if value is None or value == "":
            if required:
                raise InputError(f"{key!r} is missing", self.place(node))
            return kind()
        if kind is str and type(value) in (int, float):
            return str(value)
        if not isinstance(value, kind):
            raise InputError(f"{key!r} must be {_KINDS[kind]}", self.place(node))
        return value

    def name(self, node: dict[str, Any], key: str = "name") -> str:
        return str(self.get(node, key, str, required=True)).strip()

    def each(self, node: dict[str, Any] | list[Any], key: str = "", kind: type = dict) -> list[Any]:
        """The items of a list, or of a field that is one. All must be of one kind."""
        items = self.get(node, key, list) if isinstance(node, dict) else node
        if kind is str:
            items = [str(item) if type(item) in (int, float) else item for item in items]
        for item in items:
            if not isinstance(item, kind):
                place = self.place(item if isinstance(item, Scalar | list | dict) else items)
                raise InputError(f"each item of {key or 'the list'} must be {_KINDS[kind]}", place)
        return items


def read_json(file: File, reading: Reading) -> Document:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(
                key for key, kept in zip(keys, [*found, None], strict=False) if key != kept
            )
            raise InputError(f"the key {twice!r} stands twice in one object", file)
        return found

    text = reading.text(file, MAX_DOCUMENT_BYTES)
    try:
        document = Document(file, json.loads(text, object_pairs_hook=mapping, strict=False))
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg})", f"{file}:{error.lineno}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply", file) from None
    except ValueError as error:
        raise error if isinstance(error, InputError) else InputError(str(error), file) from None
    # Lists and objects open in the order in which a walk meets them.
    waiting, line, end = [document.root], 1, 0
    while waiting and (opening := _OPENINGS.match(text, end)):
        line, end = line + text.count("\n", end, opening.end()), opening.end()
        node = waiting.pop()
        document.lines[id(node)] = line
        parts = reversed(node.values() if type(node) is dict else node)
        waiting += [part for part in parts if type(part) in (dict, list)]
    return document


def read_yaml(file: File, reading: Reading, prepare: Callable[[str], str] = str) -> Document:
    """Its root is the list of the file's documents. Every scalar is text, so `no` stays `no`."""
    document, text = Document(file), prepare(reading.text(file, MAX_DOCUMENT_BYTES))
    try:
        events = yaml.parse(text, _YAML_PARSER)
        document.root = [node for node, _ in _Composer(document, events).nodes(0) if node != ""]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(f"not valid YAML ({cause})", f"{file}:{line + 1}") from None
    return document


@dataclass
class _Composer:
    document: Document
    events: Iterator[Any]
    anchors: dict[str, tuple[Any, int]] = field(default_factory=dict)
    aliased: int = 0

    def nodes(self, depth: int) -> Iterator[tuple[Any, int]]:
        """Each node up to the end of this collection, and its size with aliases written out."""
        for event in self.events:
            line = event.start_mark.line + 1
            if isinstance(event, yaml.ScalarEvent):
                node: Any = Scalar(event.value)
                node.line, node.literal = line + (event.style in ("|", ">")), event.style == "|"
                size = len(node) + 20
            elif isinstance(event, yaml.CollectionStartEvent):
                node, size = self._collection(event, depth, line)
            elif isinstance(event, yaml.AliasEvent):
                yield self._alias(str(event.anchor), line)
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                return
            else:
                continue
            if event.anchor:
                self.anchors[event.anchor] = node, size
            yield node, size

    def _collection(self, event: Any, depth: int, line: int) -> tuple[Any, int]:
        if depth >= MAX_DEPTH:
            raise self._error(f"the YAML is nested deeper than the limit of {MAX_DEPTH}", line)
        parts = list(self.nodes(depth + 1))
        node: Any = [part for part, _ in parts]
        if isinstance(event, yaml.MappingStartEvent):
            node = self._mapping(node, line)
        self.document.lines[id(node)] = line
        return node, 20 + sum(size for _, size in parts)

    def _mapping(self, parts: list[Any], line: int) -> dict[str, Any]:
        mapping = {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            if not isinstance(key, Scalar):
                raise self._error("a key must be text; put quotes around [ or {", line)
            if key in mapping:
                raise self._error(f"the key {key!r} stands twice in one mapping", key.line)
            mapping[str(key)] = value
        merged = mapping.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            mapping = (other if isinstance(other, dict) else {}) | mapping
        return mapping

    def _alias(self, anchor: str, line: int) -> tuple[Any, int]:
        if anchor not in self.anchors:
            raise self._error(f"the alias *{anchor} has no anchor before it", line)
        self.aliased += self.anchors[anchor][1]
        if self.aliased > MAX_ALIASED:
            raise self._error(f"aliases expand past the limit of {MAX_ALIASED:,} characters", line)
        return self.anchors[anchor]

    def _error(self, cause: str, line: int) -> InputError:
        return InputError(cause, f"{self.document.file}:{line}")
