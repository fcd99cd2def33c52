"""Rasa's training data, as YAML or as JSON."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jaxintent.errors import InputError
from jaxintent.io.formats.documents import Document, Scalar, read_json, read_yaml
from jaxintent.io.formats.jsonl import entities_in
from jaxintent.io.formats.markup import parse_markup
from jaxintent.io.formats.reading import Candidate, File, Format, Reading, signature
from jaxintent.io.splits import Mark
from jaxintent.text.definitions import Lookup, Pattern, Synonym

_ITEMS = "intent", "synonym", "regex", "lookup"
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+|\\U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}")


def _unescaped(text: str) -> str:
    """Decodes `\\u00e9` and the like anywhere in the file. Rasa does so in ASCII files only."""

    def decode(match: re.Match[str]) -> str:
        units = match[0].encode().decode("raw_unicode_escape").encode("utf-16", "surrogatepass")
        decoded = units.decode("utf-16", "replace")
        # Characters that would break the YAML stay as typed.
        return (
            match[0]
            if re.search(r'[\0-\x1f\x7f-\x9f"\u2028\u2029\ufffd-\uffff]', decoded)
            else decoded
        )

    return _ESCAPES.sub(decode, text)


def _is_yaml(candidate: Candidate) -> object:
    """Recognises NLU data and test stories. The `nlu:` of endpoints.yml holds a URL instead."""
    stories = r"|^[ -]*user\s*:" if _is_named_for_tests(candidate.file) else ""
    pattern = r"""(?m)^[^\w#\n]{0,4}nlu["']?\s*:(?!\s*url:)|"nlu"\s*:\s*\[""" + stories
    return signature("yml yaml", pattern)(candidate)


def _read_yaml(file: File, reading: Reading) -> None:
    document = read_yaml(file, reading, _unescaped)
    for root in document.each(document.root):
        _read_sections(document, root, reading)


def _read_sections(document: Document, root: dict[str, Any], reading: Reading) -> None:
    sections = {"nlu", "version"}
    if _is_named_for_tests(document.file):
        sections.add("stories")
        for story in document.each(root, "stories"):
            _read_steps(document, document.each(story, "steps"), reading)
    for key in sorted(root.keys() - sections):
        reading.leave_out(f"the section {key!r}, which is not NLU data", document.place(root[key]))
    for item in document.each(root, "nlu"):
        kinds = [kind for kind in _ITEMS if kind in item]
        if len(kinds) != 1:
            cause = f"expected one of {', '.join(_ITEMS)}, with examples; found {', '.join(item)}"
            raise InputError(cause, document.place(item))
        kind, name = kinds[0], document.name(item, kinds[0])
        for key in sorted(item.keys() - {kind, "examples", "metadata"}):
            reading.leave_out(f"the key {key!r}", document.place(item[key]))
        lines = list(_examples(document, item, reading))
        if not lines:
            reading.leave_out(f"the {kind} {name!r}, which has no examples", document.place(item))
        elif kind == "intent":
            for line, place in lines:
                _add_marked_up(line, name, place, Mark(), reading)
        elif kind == "regex":
            reading.patterns += [Pattern(name, line, place=place) for line, place in lines]
        elif kind == "synonym":
            reading.synonyms.append(Synonym(name, tuple(line for line, _ in lines)))
        else:
            reading.lookups.append(Lookup(name, tuple(line for line, _ in lines)))


def _read_json(file: File, reading: Reading) -> None:
    document = read_json(file, reading)
    data = document.get(document.root, "rasa_nlu_data", dict)
    for key in ("common_examples", "intent_examples", "entity_examples"):
        for row in document.each(data, key):
            text, place = document.get(row, "text", str), document.place(row)
            if intent := document.get(row, "intent", str).strip():
                _note_retrieval(intent, reading)
                reading.add(text, intent, entities_in(row, text, place), place)
            else:
                reading.leave_out("an example with no intent", place)
    for row in document.each(data, "entity_synonyms"):
        texts = tuple(document.each(row, "synonyms", str))
        reading.synonyms.append(Synonym(document.name(row, "value"), texts))
    for row in document.each(data, "regex_features"):
        pattern = document.get(row, "pattern", str, required=True)
        reading.patterns.append(Pattern(document.name(row), pattern, place=document.place(row)))
    for row in document.each(data, "lookup_tables"):
        if isinstance(row.get("elements"), str):
            what = f"the lookup in the file {row['elements']!r}; list its values here"
            reading.leave_out(what, document.place(row))
        else:
            values = tuple(document.each(row, "elements", str))
            reading.lookups.append(Lookup(document.name(row), values))


def _is_named_for_tests(file: File) -> bool:
    return file.name.startswith("test_") or "tests" in Path(str(file)).parts[-3:-1]


def _read_steps(document: Document, steps: list[dict[str, Any]], reading: Reading) -> None:
    """Adds the `user:` lines of a test story to the test split."""
    for step in steps:
        _read_steps(document, document.each(step, "or"), reading)
        if not (text := document.get(step, "user", str)).strip():
            continue
        place, intent = document.place(text), document.get(step, "intent", str).strip()
        if not intent or text.startswith("/"):
            reading.leave_out("a story's message that is a payload or has no intent", place)
            continue
        if step.get("entities") and "]" not in text:
            reading.leave_out("a story's entities that are not marked in its text", place)
        reading.story_places.add(place)
        _add_marked_up(text.strip(), intent, place, Mark("test"), reading)


def _add_marked_up(line: str, intent: str, place: str, mark: Mark, reading: Reading) -> None:
    _note_retrieval(intent, reading)
    try:
        text, entities = parse_markup(line, place)
    except InputError as error:
        reading.refuse(error)
    else:
        reading.add(text, intent, entities, place, mark)


def _note_retrieval(intent: str, reading: Reading) -> None:
    if all(intent.partition("/")):
        reading.retrieval_intents.add(intent)


def _examples(
    document: Document, item: dict[str, Any], reading: Reading
) -> Iterator[tuple[str, str]]:
    """Yields each example and its place, from a block of `- ` lines or from a list."""
    examples = item.get("examples", "")
    if "metadata" in item:
        reading.leave_out("metadata", document.place(item["metadata"]))
    if isinstance(examples, dict):
        raise InputError("write `examples: |`, then a `- ` line for each", document.place(examples))
    if isinstance(examples, list):
        for row in examples:
            if isinstance(row, dict) and "metadata" in row:
                reading.leave_out("metadata", document.place(row["metadata"]))
            text = row.get("text") if isinstance(row, dict) else row
            if not isinstance(text, Scalar):
                raise InputError(
                    "an example must be text; write `examples: |`", document.place(row)
                )
            yield text.strip(), document.place(text)
        return
    if examples and not examples.literal and " - " in examples:
        raise InputError(
            "these examples run together; write `examples: |`", document.place(examples)
        )
    for number, line in enumerate(map(str.strip, examples.split("\n"))):
        place = document.place(examples, number) if line else ""
        if line.startswith("-") and (text := line[1:].strip()):
            yield text, place
        elif line.strip("-") and not line.startswith("#"):
            reading.leave_out(f"the line {line[:60]!r}, which does not begin with '- '", place)


YAML = Format("Rasa", _read_yaml, _is_yaml, is_bot=True)
JSON = Format("Rasa", _read_json, signature("json", r'(?s)\A\s*\{.*"rasa_nlu_data"'), is_bot=True)
