"""Our own format: one JSON object a line, with `text`, `intent` and perhaps `entities`."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxintent.errors import InputError
from jaxintent.io.lines import numbered_lines
from jaxintent.text.examples import Entity, Example, check_text
from jaxintent.text.tokens import Splitter, offsets

_WHOLE = re.compile(r"-?[0-9]{1,9}(\.0)?")


def read_jsonl(path: Path) -> Iterator[Example]:
    return (_example(row, place) for row, place in read_objects(path, {"text", "intent"}))


def read_objects(path: Path, required: set[str]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each line's fields, and its place."""
    for number, line in numbered_lines(path):
        place = f"{path}:{number}"
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"not a line of JSON ({getattr(error, 'msg', error)})", place
            ) from None
        yield _fields(row, required, place), place


def _example(row: dict[str, Any], place: str) -> Example:
    text, listed = row["text"], row.get("entities") or []
    check_text(text, place)
    if not isinstance(listed, list):
        raise InputError("'entities' must be a list", place)
    if "entities" not in row and (other := row.keys() & {"slots", "entity", "spans"}):
        raise InputError(f"slots go under 'entities', not {min(other)!r}", place)
    entities = [_entity(item, place) for item in listed]
    return Example(text, _name(row["intent"]), _in_code_points(entities, text), place)


def _entity(item: object, place: str) -> Entity:
    fields = _fields(item, {"entity", "start", "end"}, place)
    name, start, end = _name(fields["entity"]), fields["start"], fields["end"]
    if not (isinstance(name, str) and name):
        raise InputError(f"an entity's type must be a name, not {name!r}", place)
    if not all(_WHOLE.fullmatch(str(offset)) for offset in (start, end)):
        raise InputError(f"offsets must be whole numbers, not {start!r} and {end!r}", place)
    role, group = _name(fields.get("role")), _name(fields.get("group"))
    return Entity(name, int(float(start)), int(float(end)), fields.get("value"), role, group)


def _fields(item: object, required: set[str], place: str) -> dict[str, Any]:
    """An object's fields, with keys in any letter case."""
    if not isinstance(item, dict):
        raise InputError(f"expected an object with {', '.join(sorted(required))}", place)
    fields = {key.strip().lower(): value for key, value in item.items()}
    if missing := required - fields.keys():
        raise InputError(f"{min(missing)!r} is missing", place)
    return fields


def _name(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip()
    return str(value) if type(value) is int else value


def _in_code_points(entities: list[Entity], text: str) -> tuple[Entity, ...]:
    """Converts offsets that count UTF-16 units, as JavaScript's do, where the line shows it."""
    if not entities or text.isascii() or max(text) <= "\uffff":
        return tuple(entities)
    points, units = {0: 0}, 0
    for point, character in enumerate(text, 1):
        units += 1 + (character > "\uffff")
        points[units] = point
    converted = [
        replace(e, start=points.get(e.start, -1), end=points.get(e.end, -1)) for e in entities
    ]
    before, after = _misfit(entities, text), _misfit(converted, text)
    # The format says code points, so a ragged span is converted only if that makes it clean.
    return tuple(
        converted if after[:2] < before[:2] or (after < before and not after[2]) else entities
    )


def _misfit(entities: list[Entity], text: str) -> tuple[int, int, int]:
    """Counts spans outside the text, spans that differ from their value, and ragged spans."""
    inside = [e for e in entities if 0 <= e.start < e.end <= len(text)]
    differing = sum(text[e.start : e.end] != e.value for e in inside)
    starts, ends = map(set, zip(*offsets(text, Splitter().split(text)), (-1, -1), strict=True))
    ragged = sum(e.start not in starts or e.end not in ends for e in inside)
    return len(entities) - len(inside), differing, ragged
