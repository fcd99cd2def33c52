"""Parses JSON and YAML files within size limits, and keeps the line of each value for errors."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import yaml

from jaxintent.errors import InputError
from jaxintent.io.formats.reading import MAX_DOCUMENT_BYTES, File, Reading

MAX_DEPTH = 50
MAX_ALIASED = 20_000_000  # characters that a file's aliases may stand for

_OPENINGS = re.compile(r'(?:[^"\[{]++|"(?:[^"\\]++|\\.)*+")*+[\[{]')
_KINDS = {str: "text", list: "a list", dict: "a mapping", int: "a whole number"}


class Scalar(str):
    """A YAML string. `line` is the line on which its text begins."""

    line: int
    literal: bool  # It is a `|` block, so its lines are the file's lines.


@dataclass
class Document:
    file: File
    root: Any = None
    lines: dict[int, int] = field(default_factory=dict)  # The line of each node, by its `id`.

    def place(self, node: object, lines_down: int = 0) -> str:
        line = node.line if isinstance(node, Scalar) else self.lines.get(id(node), 1)
        return f"{self.file}:{line + lines_down}"

    def get(self, node: dict[str, Any], key: str, kind: type, required: bool = False) -> Any:
        """Returns a field, which must have the given type. A missing or null field is empty."""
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
        """Returns the items of a list, or of the list under `key`. All must have the given type."""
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
            twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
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
    # A depth-first walk meets the lists and objects in the order of their opening brackets.
    waiting, line, end = [document.root], 1, 0
    while waiting and (opening := _OPENINGS.match(text, end)):
        line, end = line + text.count("\n", end, opening.end()), opening.end()
        node = waiting.pop()
        document.lines[id(node)] = line
        parts = reversed(node.values() if type(node) is dict else node)
        waiting += [part for part in parts if type(part) in (dict, list)]
    return document


def read_yaml(file: File, reading: Reading, prepare: Callable[[str], str] = str) -> Document:
    """The root is a list of the file's documents. Every scalar is a string, so `no` stays `no`."""
    document, text = Document(file), prepare(reading.text(file, MAX_DOCUMENT_BYTES))
    seen: set[yaml.Node] = set()
    aliased = 0

    def convert(node: Any, depth: int = 0) -> Any:
        nonlocal aliased
        line = node.start_mark.line + 1
        if node in seen and (aliased := aliased + 20 + len(node.value)) > MAX_ALIASED:
            cause = f"aliases expand past the limit of {MAX_ALIASED:,} characters"
            raise InputError(cause, f"{file}:{line}")
        seen.add(node)
        if isinstance(node, yaml.ScalarNode):
            value: Any = Scalar(node.value)
            value.line, value.literal = line + (node.style in ("|", ">")), node.style == "|"
            return value
        if depth >= MAX_DEPTH:
            cause = f"the YAML is nested deeper than the limit of {MAX_DEPTH}"
            raise InputError(cause, f"{file}:{line}")
        if isinstance(node, yaml.SequenceNode):
            value = [convert(item, depth + 1) for item in node.value]
        else:
            pairs = [(convert(key, depth + 1), convert(v, depth + 1)) for key, v in node.value]
            value = _mapping(pairs, file, line)
        document.lines[id(value)] = line
        return value

    try:
        roots = map(convert, yaml.compose_all(text, yaml.CBaseLoader))
        document.root = [root for root in roots if root != ""]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(f"not valid YAML ({cause})", f"{file}:{line + 1}") from None
    return document


def _mapping(pairs: list[tuple[Any, Any]], file: File, line: int) -> dict[str, Any]:
    """Builds a YAML mapping. It refuses a repeated key, and applies the merge key `<<`."""
    mapping = {}
    for key, value in pairs:
        if not isinstance(key, Scalar):
            raise InputError("a key must be text; put quotes around [ or {", f"{file}:{line}")
        if key in mapping:
            raise InputError(f"the key {key!r} stands twice in one mapping", f"{file}:{key.line}")
        mapping[str(key)] = value
    merged = mapping.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        mapping = (other if isinstance(other, dict) else {}) | mapping
    return mapping
