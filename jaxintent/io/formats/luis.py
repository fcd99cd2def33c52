"""A LUIS app, or a file of its batch tests."""

from collections.abc import Iterator
from typing import Any

from jaxintent.io.formats.documents import Document
from jaxintent.io.formats.jsonl import in_code_points, whole_offsets
from jaxintent.io.formats.reading import Reading
from jaxintent.text.definitions import Lookup, Pattern, Synonym
from jaxintent.text.examples import Entity
from jaxintent.text.predictions import FALLBACK_INTENT

_NOT_CARRIED = {
    "prebuiltEntities": "prebuilt entities",
    "bing_entities": "prebuilt entities",
    "patternAnyEntities": "Pattern.any entities",
    "patterns": "template patterns",
}


def read_luis(document: Document, reading: Reading) -> None:
    app = document.root
    for row in document.each(app, "utterances"):
        text, intent = document.get(row, "text", str), document.name(row, "intent")
        entities = in_code_points(list(_labels(document, row, "entities", reading)), text)
        reading.add(
            text, FALLBACK_INTENT if intent == "None" else intent, entities, document.place(row)
        )
    if not isinstance(app, dict):
        return
    reading.languages.update(filter(None, [document.get(app, "culture", str)]))
    reading.has_fallback = True
    used = {example.intent for example in reading.splits[""]} | {"None"}
    for row in document.each(app, "intents"):
        if (name := document.name(row)) not in used:
            reading.leave_out(f"the intent {name!r}, which has no utterances", document.place(row))
    for key, what in _NOT_CARRIED.items():
        if items := document.get(app, key, list):
            reading.leave_out(f"{len(items)} {what}", document.place(items))

    # LUIS finds list and regex entities wherever their text stands.
    for row in document.each(app, "closedLists"):
        name, entries = document.name(row), []
        for entry in document.each(row, "subLists"):
            value = document.name(entry, "canonicalForm")
            entries.append(Synonym(value, (value, *document.each(entry, "list", str)), name))
        reading.synonyms += entries
        values = tuple(text for entry in entries for text in entry.texts)
        reading.lookups.append(Lookup(name, values, closed=True, direct=True))
    for key, direct in (("regex_entities", True), ("regex_features", False)):
        for row in document.each(app, key):
            pattern = document.get(row, "regexPattern" if direct else "pattern", str, required=True)
            reading.patterns.append(
                Pattern(document.name(row), pattern, direct, document.place(row))
            )
    for row in (*document.each(app, "model_features"), *document.each(app, "phraselists")):
        words = tuple(filter(None, map(str.strip, document.get(row, "words", str).split(","))))
        if row.get("activated", True):
            reading.lookups.append(Lookup(document.name(row), words))
        else:
            reading.leave_out("a phrase list that is turned off", document.place(row))


def _labels(
    document: Document, row: dict[str, Any], key: str, reading: Reading
) -> Iterator[Entity]:
    """Of nested labels, the innermost."""
    for label in document.each(row, key):
        name, _, child = document.name(label, "entity").partition("::")
        if label.get("children"):
            what = f"the outer entity {name!r}; its children are learned"
            reading.leave_out(what, document.place(label))
            yield from _labels(document, label, "children", reading)
            continue
        start, last = whole_offsets(
            label.get("startPos"), label.get("endPos"), document.place(label)
        )
        yield Entity(name, start, last + 1, role=document.get(label, "role", str) or child or None)
