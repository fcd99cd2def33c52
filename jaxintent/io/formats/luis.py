"""A LUIS app, or a file of its batch tests."""

import re
from collections.abc import Iterator
from typing import Any

from jaxintent.errors import InputError
from jaxintent.io.formats.documents import Document, read_json
from jaxintent.io.formats.jsonl import in_code_points, whole_offsets
from jaxintent.io.formats.reading import Candidate, File, Format, Reading, signature
from jaxintent.io.formats.system_entities import kinds_of
from jaxintent.io.splits import Mark
from jaxintent.text.definitions import Builtin, Lookup, Pattern, Synonym
from jaxintent.text.examples import Entity
from jaxintent.text.predictions import FALLBACK_INTENT

_NOT_CARRIED = {
    "patternAnyEntities": "Pattern.any entities",
    "patterns": "template patterns",
}


def _is_luis(candidate: Candidate) -> object:
    if not signature("json", r"\A\s*\[")(candidate):
        app = r'(?s)\A\s*\{.*"(LabeledTestSetU|u)tterances"\s*:\s*\['
        return signature("json", app)(candidate)
    # A batch test with no entities differs from our own rows only by LUIS's `None` intent.
    keys = set(re.findall(r'"(\w+)"\s*:', candidate.text))
    has_none = re.search(r'"intent"\s*:\s*"None"', candidate.text)
    return "startPos" in keys or (has_none and keys == {"text", "intent", "entities"})


def _read(file: File, reading: Reading) -> None:
    document = read_json(file, reading)
    app = document.root
    is_test = isinstance(app, dict) and "LabeledTestSetUtterances" in app
    if isinstance(app, dict) and not is_test and "utterances" not in app:
        raise InputError("this is neither a LUIS app nor in another known format", file)
    for row in document.each(app, "LabeledTestSetUtterances" if is_test else "utterances"):
        text, intent = document.get(row, "text", str), document.name(row, "intent")
        entities = in_code_points(list(_labels(document, document.each(row, "entities"))), text)
        label = FALLBACK_INTENT if intent == "None" else intent
        reading.add(text, label, entities, document.place(row), Mark("test" if is_test else ""))
    if is_test or not isinstance(app, dict):
        return
    reading.languages.update(filter(None, [document.get(app, "culture", str)]))
    reading.has_fallback = True
    used = {example.intent for example in reading.examples.get(Mark(), ())} | {"None"}
    for row in document.each(app, "intents"):
        if (name := document.name(row)) not in used:
            reading.leave_out(f"the intent {name!r}, which has no utterances", document.place(row))
    for key, what in _NOT_CARRIED.items():
        if items := document.get(app, key, list):
            reading.leave_out(f"{len(items)} {what}", document.place(items))

    _read_prebuilts(document, reading)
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


def _read_prebuilts(document: Document, reading: Reading) -> None:
    """LUIS finds these wherever they stand. Old apps list their names alone."""
    app, names = document.root, set()
    for row in (
        *document.get(app, "prebuiltEntities", list),
        *document.get(app, "bing_entities", list),
    ):
        names.add(name := row if isinstance(row, str) else document.name(row))
        reading.builtins += [Builtin(kind, name, direct=True) for kind in kinds_of(name)]
        if not kinds_of(name):
            what = f"the prebuilt {name}; it is learned only where the utterances label it"
            reading.leave_out(what, document.place(row))
    # A learned entity that must be a prebuilt one has that one's value.
    waiting = list(document.each(app, "entities"))
    for row in waiting:
        waiting += [
            child for child in document.get(row, "children", list) if isinstance(child, dict)
        ]
        required = [f for f in document.each(row, "features") if f.get("isRequired")]
        models = {document.get(f, "modelName", str) for f in required}
        for model in sorted(names & {*models, document.get(row, "instanceOf", str)}):
            reading.builtins += [Builtin(kind, document.name(row)) for kind in kinds_of(model)]


def _labels(
    document: Document, labels: list[dict[str, Any]], parents: tuple[str, ...] = ()
) -> Iterator[Entity]:
    """Yields the innermost labels. The parent is the role, and any outer labels are the group."""
    for label in labels:
        name, _, child = document.name(label, "entity").partition("::")
        role = document.get(label, "role", str) or child
        if inner := document.each(label, "children"):
            yield from _labels(document, inner, (*parents, role or name))
            continue
        place = document.place(label)
        start, last = whole_offsets(label.get("startPos"), label.get("endPos"), place)
        *outer, role = (*parents, role) if role or not parents else parents
        yield Entity(name, start, last + 1, role=role or None, group=".".join(outer) or None)


JSON = Format("LUIS", _read, _is_luis, is_bot=True)
