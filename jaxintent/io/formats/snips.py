"""Snips' data sets, as JSON or as YAML. An entity is named for its slot."""

import re
from collections import Counter
from typing import Any

from jaxintent.errors import InputError
from jaxintent.io.formats.documents import Document, read_json, read_yaml
from jaxintent.io.formats.markup import Chunk, joined
from jaxintent.io.formats.reading import EntityType, File, Format, Reading, signature
from jaxintent.io.formats.system_entities import add_slot, samples_of
from jaxintent.text.definitions import checked_strictness
from jaxintent.text.examples import Entity, check_text

_SLOT = re.compile(r"\[([^\[\]:]++)(?::([^\[\]]++))?\](?:\(([^)]*+)\))?")
_FALSE = "false", "no", "off", "n"
_JSON_SIGN = r'(?s)\A\s*\{(?=.*"utterances"|.*"entities"\s*:\s*\{).*?"intents"\s*:\s*\{'
_YAML_SIGN = r"""(?im)^[^\w#\n]{0,4}type["']?\s*:\W*(intent|entity)\b"""


def _read_json(file: File, reading: Reading) -> None:
    document = read_json(file, reading)
    root, reading.has_fallback = document.root, True
    reading.languages.update(filter(None, [document.get(root, "language", str)]))
    intents, entities = document.get(root, "intents", dict), document.get(root, "entities", dict)
    for intent in intents:
        for row in document.each(document.get(intents, intent, dict), "utterances"):
            chunks: list[Chunk] = []
            for chunk in document.each(row, "data"):
                kind = document.get(chunk, "entity", str)
                slot = document.get(chunk, "slot_name", str) or kind
                marked = _slot(slot, kind, document.place(chunk), reading)
                chunks.append((document.get(chunk, "text", str), marked))
            text, found = joined(chunks)
            reading.add(text, intent.strip(), found, document.place(row))
    for name in entities:
        fields = document.get(entities, name, dict)
        entries = [
            [document.name(entry, "value"), *document.each(entry, "synonyms", str)]
            for entry in document.each(fields, "data")
        ]
        _declare(name, fields, entries, document.place(fields), reading)


def _read_yaml(file: File, reading: Reading) -> None:
    document = read_yaml(file, reading)
    for root in document.each(document.root):
        _read_intent_or_entity(document, root, reading)


def _read_intent_or_entity(document: Document, root: dict[str, Any], reading: Reading) -> None:
    name, kind = document.name(root), document.get(root, "type", str).lower()
    if kind == "entity":
        values = document.get(root, "values", list)
        entries = [document.each(v if isinstance(v, list) else [v], kind=str) for v in values]
        texts = [list(map(str, entry)) for entry in entries if entry]
        _declare(name, root, texts, document.place(root), reading)
        return
    if kind != "intent":
        raise InputError("'type' must be intent or entity", document.place(root))
    kinds = {document.name(s): document.name(s, "entity") for s in document.each(root, "slots")}
    utterances = [(u.strip(), document.place(u)) for u in document.each(root, "utterances", str)]
    for text, place in utterances:
        check_text(text, place)
        for slot, entity, _ in _SLOT.findall(text):
            if entity:
                kinds.setdefault(slot, entity)

    def add_all(types: dict[str, EntityType]) -> None:
        uses: Counter[str] = Counter()
        for text, place in utterances:
            parts, chunks = _SLOT.split(text), list[Chunk]()
            for before, slot, entity, words in zip(*[iter(parts)] * 4, strict=False):
                entity = entity or kinds.get(slot, slot)
                if not words:  # A slot with no text takes its entity's values in turn.
                    listed = [value for value, _ in types.get(entity, EntityType()).entries]
                    if not (values := listed or samples_of(entity, reading.options.language)):
                        reading.leave_out(f"an utterance whose [{slot}] has no values", place)
                        break
                    words, uses[entity] = values[uses[entity] % len(values)], uses[entity] + 1
                chunks += [(before, []), (words, _slot(slot, entity, place, reading))]
            else:
                plain, found = joined([*chunks, (parts[-1], [])])
                reading.add(plain, name, found, place)

    reading.waiting.append(add_all)
    reading.has_fallback = True


def _slot(slot: str, kind: str, place: str, reading: Reading) -> list[Entity]:
    if not slot:
        return []
    add_slot(slot, kind, place, reading)
    return [Entity(slot, 0, 0)]


def _declare(
    name: str, fields: dict[str, Any], entries: list[list[str]], place: str, reading: Reading
) -> None:
    def is_on(key: str) -> bool:
        return str(fields.get(key, True)).lower() not in _FALSE

    resolves = is_on("use_synonyms")
    if not resolves and any(entry[1:] for entry in entries):
        reading.leave_out(f"the synonyms of {name!r}, which it turns off", place)
    values = [(entry[0], entry if resolves else entry[:1]) for entry in entries]
    closed = not is_on("automatically_extensible")
    given = fields.get("matching_strictness")
    strictness = 1 if given in (None, "", "null") else checked_strictness(given, place)
    reading.entity_types[name] = EntityType(values, [], closed, resolves, strictness)


JSON = Format("Snips", _read_json, signature("json", _JSON_SIGN), is_bot=True)
YAML = Format("Snips", _read_yaml, signature("yml yaml", _YAML_SIGN), is_bot=True)
