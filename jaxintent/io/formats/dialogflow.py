"""A Dialogflow ES agent, in one of its languages. An entity is named for its parameter."""

import re
from typing import Any

from jaxintent.errors import InputError
from jaxintent.io.formats.documents import Document, read_json
from jaxintent.io.formats.markup import Chunk, joined
from jaxintent.io.formats.reading import Candidate, EntityType, File, Format, Reading, children
from jaxintent.io.formats.system_entities import add_slot
from jaxintent.text.examples import Entity
from jaxintent.text.predictions import FALLBACK_INTENT

_LIST_FILE = re.compile(r"(.*)_(?:usersays|entries)_([a-z-]+\d*)\.json", re.IGNORECASE)
_REFERENCE = re.compile(r"(?<!\S)@[\w.-]+")


def _is_agent(candidate: Candidate) -> bool:
    folder = candidate.file
    if not (folder.is_dir() and (folder / "intents").is_dir()):
        return False
    has_manifest = (folder / "agent.json").is_file() or (folder / "package.json").is_file()
    return has_manifest or any(_LIST_FILE.fullmatch(f.name) for f in children(folder / "intents"))


def _read(folder: File, reading: Reading) -> None:
    intents, entities = _files(folder / "intents", reading), _files(folder / "entities", reading)
    agent = folder / "agent.json"
    settings = _object(agent, reading).root if agent.is_file() else {}
    main = settings.get("language")
    if zone := settings.get("defaultTimezone"):
        reading.set_timezone(zone, str(agent))
    present = {language for lists in intents.values() for language in lists if language}
    main = str(main or min(present, default="en")).lower()
    language = _chosen_language(reading.options.language, main, present | {main}, folder)
    reading.languages.add(language)
    reading.has_fallback = True
    if others := sorted(present - {language}):
        reading.leave_out(f"the languages {', '.join(others)}; choose one with --language", folder)

    for files, old_key, read in ((intents, "userSays", _intent), (entities, "entries", _entity)):
        for stem, lists in files.items():
            if "" not in lists:
                raise InputError(f"{stem}.json is missing beside it", next(iter(lists.values())))
            about = _object(lists[""], reading)
            listed = read_json(lists[language], reading) if language in lists else about
            if listed is not about and not isinstance(listed.root, list):
                raise InputError("expected a list", listed.place(listed.root))
            usable = listed is not about or language == main
            read(about, listed, listed.each(listed.root, old_key) if usable else [], reading)


def _intent(about: Document, listed: Document, rows: list[Any], reading: Reading) -> None:
    fields, name = about.root, about.name(about.root)
    if fields.get("priority") == -1 or not rows:
        why = "is turned off" if rows else "has no training phrases"
        reading.leave_out(f"the intent {name!r}, which {why}", about.file)
        return
    if fields.get("contexts"):
        reading.leave_out(f"the contexts of {name!r}; --intents can stand for them", about.file)
    for row in rows:
        if row.get("isTemplate"):
            reading.leave_out("a template phrase", listed.place(row))
            continue
        chunks: list[Chunk] = []
        for chunk in listed.each(row, "data"):
            kind = listed.get(chunk, "meta", str).removeprefix("@")
            slot = "" if kind == "sys.ignore" else listed.get(chunk, "alias", str) or kind
            words = listed.get(chunk, "text", str)
            if marked := bool(slot and words.strip()):
                add_slot(slot, kind, listed.place(chunk), reading)
            chunks.append((words, [Entity(slot, 0, 0)] * marked))
        text, entities = joined(chunks)
        intent = FALLBACK_INTENT if fields.get("fallbackIntent") else name
        reading.add(text, intent, entities, listed.place(row))


def _entity(about: Document, listed: Document, rows: list[Any], reading: Reading) -> None:
    fields = about.root
    grows = any(map(fields.get, ("automatedExpansion", "allowFuzzyExtraction")))
    kind = reading.entity_types[about.name(fields)] = EntityType(closed=bool(rows) and not grows)
    for row in rows:
        value = listed.name(row, "value")
        texts = listed.each(row, "synonyms", str) or [value]
        if fields.get("isRegexp"):
            # Dialogflow applies ^ and $ to the parameter, but our patterns search the whole text.
            kind.patterns.append((re.sub(r"^\^|(?<!\\)\$$", "", value), listed.place(row)))
        elif any(map(_REFERENCE.search, texts)):
            reading.leave_out(f"the composite entry {value!r}", listed.place(row))
            kind.closed = False
        else:
            kind.entries.append((value, texts))


def _files(folder: File, reading: Reading) -> dict[str, dict[str, File]]:
    """Maps each intent or entity to its list file in each language, and "" to its own file."""
    found: dict[str, dict[str, File]] = {}
    for file in children(folder) if folder.exists() else ():
        if file.name.lower().endswith(".json"):
            stem, language = file.name[:-5], ""
            # An intent or an entity may itself be named like a list, as list_entries_today is.
            if (match := _LIST_FILE.fullmatch(file.name)) and reading.text(file).lstrip()[
                :1
            ] != "{":
                stem, language = match.groups()
            found.setdefault(stem, {})[language.lower()] = file
    return found


def _object(file: File, reading: Reading) -> Document:
    if not isinstance((document := read_json(file, reading)).root, dict):
        raise InputError("expected a JSON object", f"{file}:1")
    return document


def _chosen_language(asked: str | None, main: str, present: set[str], folder: File) -> str:
    wanted = (asked or main).lower().replace("_", "-")
    near = sorted(code for code in present if code.split("-")[0] == wanted.split("-")[0])
    if not near:
        raise InputError(f"this agent has no {asked!r}, only {', '.join(sorted(present))}", folder)
    return wanted if wanted in present else near[0]


AGENT = Format("Dialogflow ES (its zip or folder)", _read, _is_agent)
