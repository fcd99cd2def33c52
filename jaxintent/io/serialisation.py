"""Nested dataclasses as JSON, arrays and files. Nothing is pickled.

In the JSON, an object has one key that says what it stands for: "array", "file", "dict", "set" or
the name of a dataclass. Fields with `repr=False` are not saved.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def serialise(root: object) -> tuple[Any, dict[str, np.ndarray], dict[str, bytes]]:
    """The JSON tree, its arrays and its files. What two stages share is stored once."""
    arrays: dict[str, np.ndarray] = {}
    files: dict[str, bytes] = {}
    stored: dict[int, dict[str, str]] = {}

    def convert(value: Any, *path: str) -> Any:
        if id(value) in stored:
            return stored[id(value)]
        if isinstance(value, bytes):
            files[name := f"{path[0]}-tokenizer.json"] = value
            return stored.setdefault(id(value), {"file": name})
        if hasattr(value, "__array__"):
            arrays[name := "/".join(path)] = np.asarray(value)
            return stored.setdefault(id(value), {"array": name})
        if is_dataclass(value):
            saved = {f.name: getattr(value, f.name) for f in fields(value) if f.repr}
            return {type(value).__name__: convert(saved, *path)["dict"]}
        if isinstance(value, dict):
            return {"dict": {key: convert(item, *path, key) for key, item in value.items()}}
        if isinstance(value, frozenset):
            return {"set": sorted(value)}
        if isinstance(value, list | tuple):
            return [convert(item, *path, str(index)) for index, item in enumerate(value)]
        return value

    return convert(root), arrays, files


def deserialise(
    tree: Any, arrays: Mapping[str, np.ndarray], files: Mapping[str, bytes], classes: Iterable[type]
) -> Any:
    """The reverse of `serialise`. Only `classes` are ever instantiated."""
    makers: dict[str, Any] = {"dict": dict} | {kind.__name__: kind for kind in classes}
    leaves: dict[str, Any] = {"array": arrays.__getitem__, "file": files.get, "set": frozenset}

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(convert, value))
        if not isinstance(value, dict):
            return value
        [(kind, content)] = value.items()
        if kind in leaves:
            return leaves[kind](content)
        return makers[kind](**{key: convert(item) for key, item in content.items()})

    return convert(tree)
