"""The values of each entity type, gathered from a bot's gazetteers, synonyms and examples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from jaxintent.text.definitions import Definitions, Synonym
from jaxintent.text.examples import Entity, Example
from jaxintent.text.tokens import plain_form


def listed_values(definitions: Definitions, examples: Sequence[Example]) -> dict[str, list[str]]:
    """Returns each entity type's gazetteer. A closed type's also has its annotated texts."""
    values: dict[str, set[str]] = defaultdict(set)
    for lookup in definitions.lookups:
        values[lookup.entity].update(lookup.values)
    for name, synonym, sure in _typed_synonyms(definitions, examples):
        if sure:
            values[name].update(synonym.texts)
    closed = {lookup.entity for lookup in definitions.lookups if lookup.closed}
    for entity, text in _annotations(examples if closed else ()):
        if entity.entity in closed:
            values[entity.entity].add(text)
    return {name: sorted(values[name]) for name in sorted(values)}


def canonical_values(
    definitions: Definitions, examples: Sequence[Example]
) -> dict[str, dict[str, Any]]:
    """Maps each type's normalised texts to their values. An example's value beats a synonym's."""
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, synonym, _ in _typed_synonyms(definitions, examples):
        for text in synonym.texts:
            values[name].setdefault(plain_form(text), synonym.value)
    given = [
        (entity.entity, plain_form(text), entity.value)
        for entity, text in _annotations(examples)
        if entity.value is not None and str(entity.value).strip() not in (text, "")
    ]
    votes = Counter(map(repr, given))
    for name, form, value in sorted(given, key=lambda row: (votes[repr(row)], repr(row))):
        values[name][form] = value
    return {name: dict(sorted(values[name].items())) for name in sorted(values)}


def _typed_synonyms(
    definitions: Definitions, examples: Sequence[Example]
) -> Iterator[tuple[str, Synonym, bool]]:
    """Yields an type, a synonym for it and whether that pairing is known, the surest first.

    A synonym with no type goes to the types that have its value, or else one of its texts, or all.
    """
    owners = defaultdict(set)
    if any(synonym.entity is None for synonym in definitions.synonyms):
        for entity, text in _annotations(examples):
            for form in {text, str(entity.value or text)}:
                owners[plain_form(form)].add(entity.entity)
        for lookup in definitions.lookups:
            for value in lookup.values:
                owners[plain_form(value)].add(lookup.entity)
    everyone = set().union(*owners.values())
    ranked = []
    for synonym in definitions.synonyms:
        if isinstance(synonym.value, str) and synonym.entity is None:
            synonym = synonym._replace(texts=(synonym.value, *synonym.texts))
        choices = [{synonym.entity}] if synonym.entity else [set(), *_guesses(synonym, owners)]
        rank, names = next(((r, n) for r, n in enumerate(choices) if n), (3, everyone))
        ranked += [(rank, name, repr(synonym), synonym) for name in names]
    for rank, name, _, synonym in sorted(ranked, key=lambda row: row[:3]):
        yield name, synonym, rank < 3


def _guesses(synonym: Synonym, owners: dict[str, set[str]]) -> list[set[str]]:
    by_text = (owners.get(plain_form(text), ()) for text in synonym.texts)
    return [owners.get(plain_form(str(synonym.value)), set()), set().union(*by_text)]


def _annotations(examples: Sequence[Example]) -> Iterator[tuple[Entity, str]]:
    for example in examples:
        for entity in example.entities:
            yield entity, example.text[entity.start : entity.end].strip()
