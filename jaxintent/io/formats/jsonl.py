"""Our own format: one JSON object a line, an example or a definition."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from jaxintent.errors import InputError
from jaxintent.io.atomic import replacing
from jaxintent.io.formats.benchmarks import massive_entities
from jaxintent.io.formats.documents import read_json
from jaxintent.io.formats.reading import File, Format, Reading, signature
from jaxintent.io.splits import SPLIT_FIELDS, Mark, rank, row_split, split_in
from jaxintent.text.definitions import (
    Builtin,
    Definitions,
    Lookup,
    Pattern,
    Synonym,
    checked_strictness,
    checked_zone,
)
from jaxintent.text.examples import Dataset, Entity, check_text
from jaxintent.text.tokens import Splitter, offsets

_WHOLE = re.compile(r"-?[0-9]{1,9}(\.0)?")
_EXAMPLE, _ENTITY = {"text", "intent"}, {"entity", "start", "end"}
_EXAMPLE_KEYS = {*_EXAMPLE, "entities", "split", "expect"}
_DEFINITIONS = {"lookup", "synonym", "regex", "builtin", "language", "locale", "timezone"}
_DEFINITIONS |= {"retrieval_intents", "domain_intents", "has_fallback"}
# A list with intents, or an object with one of our keys. A vocabulary has these words with numbers.
_ROWS_SIGN = r'(?is)\A\s*\[.*"intent"\s*:|"(intent|lookup|synonym|regex|builtin)"\s*:\s*"'
_ROWS_SIGN += r'|\A\s*\{\s*"text"'


def _read_list(file: File, reading: Reading) -> None:
    """Reads a .json file: a list of rows, a single row, or JSON Lines under the wrong extension."""
    if re.match(r"\s*\{.*\}\s*?\n\s*\{", reading.text(file)):
        return _read_lines(file, reading)
    document = read_json(file, reading)
    for row in [document.root] if isinstance(document.root, dict) else document.each(document.root):
        add_row(row, document.place(row), reading)


def _read_lines(file: File, reading: Reading) -> None:
    name = str(file)
    for number, line in reading.lines(file):
        place = f"{name}:{number}"
        add_row(parse_line(line, place), place, reading)


def write_jsonl(splits: Mapping[str, Dataset], path: Path) -> None:
    """Writes the examples and then the first split's definitions. Held-out rows keep their mark."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        for name, examples in splits.items():
            split = {"split": name} if len(splits) > 1 or name in ("valid", "test") else {}
            file.writelines(_line(example.to_dict() | split) for example in examples)
        file.writelines(map(_line, _definition_rows(next(iter(splits.values())).definitions)))


def parse_line(line: str, place: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass  # Python's json module writes NaN, which only it can read.
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a line of JSON ({getattr(error, 'msg', error)})", place) from None


def add_row(item: Any, place: str, reading: Reading) -> None:
    is_plain = type(item) is dict and item.keys() <= _EXAMPLE_KEYS
    row = item if is_plain else fields(item, set(), place)
    if "text" not in row:
        if "annot_utt" in row:
            return _add_massive(fields(row, {"utt", "intent"}, place), place, reading)
        if "intent" not in row and row.keys() & _DEFINITIONS:
            return _add_definition(row, place, reading)
    if not row.keys() >= _EXAMPLE:
        fields(row, _EXAMPLE, place)
    if "entities" not in row and (other := row.keys() & {"slots", "entity", "spans"}):
        raise InputError(f"slots go under 'entities', not {min(other)!r}", place)
    _add(row, row["text"], entities_in(row, row["text"], place), place, reading)


def entities_in(row: dict[str, Any], text: str, place: str) -> tuple[Entity, ...]:
    if not (listed := row.get("entities")):
        return ()
    if not isinstance(listed, list):
        raise InputError("'entities' must be a list", place)
    check_text(text, place)
    return in_code_points([_entity(item, place) for item in listed], text)


def fields(item: object, required: set[str], place: str) -> dict[str, Any]:
    """Returns an object's fields with lower-case keys, and checks that the required ones exist."""
    if not isinstance(item, dict):
        names = ", ".join(sorted(required or _EXAMPLE))
        raise InputError(f"expected an object with {names}", place)
    found = {key.strip().lower(): value for key, value in item.items()}
    if missing := required - found.keys():
        raise InputError(f"{min(missing)!r} is missing", place)
    return found


def whole_offsets(start: Any, end: Any, place: str) -> tuple[int, int]:
    if not all(_WHOLE.fullmatch(str(offset)) for offset in (start, end)):
        raise InputError(f"offsets must be whole numbers, not {start!r} and {end!r}", place)
    return int(float(start)), int(float(end))


def _entity(item: Any, place: str) -> Entity:
    row = item if type(item) is dict and item.keys() == _ENTITY else fields(item, _ENTITY, place)
    name, start, end = _name(row["entity"]), row["start"], row["end"]
    if not (isinstance(name, str) and name):
        raise InputError(f"an entity's type must be a name, not {name!r}", place)
    if type(start) is not int or type(end) is not int:
        start, end = whole_offsets(start, end, place)
    if len(row) == len(_ENTITY):
        return Entity(name, start, end)
    role, group = _name(row.get("role")), _name(row.get("group"))
    if not all(isinstance(part, str | None) for part in (role, group)):
        raise InputError("an entity's role and group must be names", place)
    return Entity(name, start, end, row.get("value"), role, group)


def _name(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip()
    return str(value) if type(value) is int else value


def _add(row: dict[str, Any], text: Any, entities: Any, place: str, reading: Reading) -> None:
    try:
        strict = [row_split(row[key], place) for key in SPLIT_FIELDS[:2] if key in row]
    except InputError as error:
        reading.refuse(error)
    else:
        splits = [*strict, *(split_in(row[key]) for key in SPLIT_FIELDS[2:] if key in row), ""]
        mark, expect = Mark(max(splits, key=rank)), row.get("expect", ())
        reading.add(text, _name(row["intent"]), entities, place, mark, expect)


def _add_massive(row: dict[str, Any], place: str, reading: Reading) -> None:
    if locale := row.get("locale"):
        reading.languages.add(str(locale))
    entities = massive_entities(row["utt"], row["annot_utt"], place)
    _add(row, row["utt"], entities, place, reading)


def _add_definition(row: dict[str, Any], place: str, reading: Reading) -> None:
    def text(key: str) -> str:
        if not isinstance(row.get(key), str) or not row[key]:
            raise InputError(f"{key!r} must be text", place)
        return row[key]

    def texts(key: str) -> tuple[str, ...]:
        if not (isinstance(row.get(key), list) and all(isinstance(v, str) for v in row[key])):
            raise InputError(f"{key!r} must be a list of texts", place)
        return tuple(row[key])

    closed, direct = row.get("closed") is True, row.get("direct") is True
    if "lookup" in row:
        strictness = checked_strictness(row.get("strictness", 1), place)
        reading.lookups.append(Lookup(text("lookup"), texts("values"), closed, direct, strictness))
    elif "synonym" in row:
        entity = text("entity") if row.get("entity") else None
        reading.synonyms.append(Synonym(row["synonym"], texts("texts"), entity))
    elif "regex" in row:
        reading.patterns.append(Pattern(text("regex"), text("pattern"), direct, place))
    elif "builtin" in row:
        name = "" if row.get("entity") is None else text("entity").strip()
        reading.builtins.append(Builtin(text("builtin").strip().lower(), name, direct, place))
    elif row.keys() & {"language", "locale", "timezone"}:
        reading.languages.update([text("language")] if "language" in row else [])
        if "locale" in row:
            reading.locale = text("locale")
        if "timezone" in row:
            reading.timezone = checked_zone(text("timezone"), place).key
    elif "has_fallback" in row:
        reading.has_fallback = row["has_fallback"] is True
    elif "domain_intents" in row:
        reading.domain_intents.update(texts("domain_intents"))
    else:
        reading.retrieval_intents.update(texts("retrieval_intents"))


def _definition_rows(definitions: Definitions) -> Iterator[dict[str, Any]]:
    for name, values, closed, direct, strictness in definitions.lookups:
        partial = {"strictness": strictness} if strictness < 1 else {}
        yield {"lookup": name, "values": values, "closed": closed, "direct": direct, **partial}
    for value, texts, entity in definitions.synonyms:
        yield {"synonym": value, "texts": texts, **({"entity": entity} if entity else {})}
    for pattern in definitions.patterns:
        yield {"regex": pattern.entity, "pattern": pattern.pattern, "direct": pattern.direct}
    for builtin in definitions.builtins:
        yield {"builtin": builtin.kind, "entity": builtin.entity, "direct": builtin.direct}
    yield from (
        {key: value} for key in ("locale", "timezone") if (value := getattr(definitions, key))
    )
    if definitions.has_fallback:
        yield {"has_fallback": True}
    if definitions.retrieval_intents:
        yield {"retrieval_intents": sorted(definitions.retrieval_intents)}
    if definitions.domain_intents:
        yield {"domain_intents": sorted(definitions.domain_intents)}
    yield from ({"language": language} for language in sorted(definitions.languages))


def _line(row: dict[str, Any]) -> str:
    """Formats a row, and escapes the characters that some programs take for the end of a line."""
    line = json.dumps(row, ensure_ascii=False)
    return (json.dumps(row) if re.search("[\x85\u2028\u2029\ud800-\udfff]", line) else line) + "\n"


def in_code_points(entities: list[Entity], text: str) -> tuple[Entity, ...]:
    """Converts offsets from UTF-16 units, which JavaScript counts, if they then fit better."""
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
    # The format says code points, so a span that cuts a word is converted only if that mends it.
    is_better = after[:2] < before[:2] or (after < before and not after[2])
    return tuple(converted if is_better else entities)


def _misfit(entities: list[Entity], text: str) -> tuple[int, int, int]:
    """Counts the spans that leave the text, that differ from their value, and that cut a word."""
    inside = [e for e in entities if 0 <= e.start < e.end <= len(text)]
    differing = sum(text[e.start : e.end] != e.value for e in inside)
    starts, ends = map(set, zip(*offsets(text, Splitter().split(text)), (-1, -1), strict=True))
    cutting = sum(e.start not in starts or e.end not in ends for e in inside)
    return len(entities) - len(inside), differing, cutting


LINES = Format("JSON Lines", _read_lines, signature("jsonl ndjson"))
LIST = Format("JSON Lines", _read_list, signature("json", _ROWS_SIGN))
