"""Data augmentation for the slot tagger."""

import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from jaxintent.entities.rules import PATTERN_SECONDS
from jaxintent.entities.synonyms import listed_values
from jaxintent.text.corpus import Corpus, ranges
from jaxintent.text.definitions import Definitions, Pattern
from jaxintent.text.examples import Entity, Example
from jaxintent.text.tags import chunks

_PER_TYPE = 60
MAX_CHARACTERS = 200
_ALPHABETS = string.digits, string.ascii_lowercase, string.ascii_uppercase

Slot = tuple[int, Entity]  # a row, and one of its entities


def augmented_examples(
    examples: Sequence[Example], definitions: Definitions, rng: np.random.Generator
) -> Iterator[tuple[int, Example]]:
    """New examples, each with the number of the row that it was made from.

    Most have a listed value swapped into a slot. The rest are negative examples, with such a value
    inserted untagged into a sentence whose intent never has that type.
    """
    slots: dict[str, list[Slot]] = defaultdict(list)
    for row, example in enumerate(examples):
        for entity in example.entities if len(example.text) <= 4 * MAX_CHARACTERS else ():
            slots[entity.entity].append((row, entity))
    values = _values(examples, slots, definitions, rng)
    budget = max(4 * _PER_TYPE, len(examples) // 2) // max(len(values), 1)
    for name, choices in values.items():
        count = min(max(_PER_TYPE, len(slots[name]) // 4), max(budget, 8))
        picks = [choices[index] for index in np.resize(rng.permutation(len(choices)), count)]
        for value, index in zip(picks, rng.integers(len(slots[name]), size=count), strict=True):
            row, entity = slots[name][index]
            if made := spliced(examples[row], entity.start, entity.end, value, entity):
                yield row, made
        intents = {examples[row].intent for row, _ in slots[name]}
        hosts = [
            row
            for row, example in enumerate(examples)
            if example.intent not in intents
            and " " in example.text[1:-1]
            and len(example.text) < MAX_CHARACTERS
        ]
        rows = rng.choice(hosts, count // 2).tolist() if hosts else []
        for value, row in zip(picks, rows, strict=False):
            text = examples[row].text
            place = int(rng.choice([at for at, c in enumerate(f"{text} ") if c == " "]))
            if made := spliced(examples[row], place, place, f" {value}", None):
                yield row, made


def swap_slot_values(corpus: Corpus, rate: float, rng: np.random.Generator) -> Corpus:
    """Gives a share of the slots the words of another slot of their type and intent."""
    firsts, stops, types = chunks(corpus.tags)
    owners = np.repeat(np.arange(len(corpus.lengths)), corpus.lengths)[firsts]
    slots = np.flatnonzero(types >= 0)
    kinds = types[slots] * (corpus.intents.max() + 2) + corpus.intents[owners[slots]]
    donors = np.empty_like(slots)
    donors[np.argsort(kinds, kind="stable")] = slots[np.lexsort([rng.random(len(slots)), kinds])]
    sources = np.arange(len(firsts))
    sources[slots] = np.where(rng.random(len(slots)) < rate, donors, slots)
    sizes = (stops - firsts)[sources]
    places = ranges(firsts[sources], sizes)
    lengths = np.bincount(owners, sizes, len(corpus.lengths)).astype(np.int64)
    return Corpus(corpus.words[places], corpus.tags[places], lengths, corpus.intents)


def _values(
    examples: Sequence[Example],
    slots: dict[str, list[Slot]],
    definitions: Definitions,
    rng: np.random.Generator,
) -> dict[str, list[str]]:
    """For each annotated type that has rules or roles, values to put in its slots."""
    values = defaultdict(set, {k: set(v) for k, v in listed_values(definitions, examples).items()})
    typed = {
        name: sorted({examples[row].text[e.start : e.end] for row, e in found})
        for name, found in slots.items()
    }
    for pattern in sorted(definitions.patterns, key=repr):
        values[pattern.entity].update(_variants(pattern, typed.get(pattern.entity, []), rng))
    for name, found in slots.items():
        if any(entity.role or entity.group for _, entity in found):
            values[name].update(typed[name])
    usable = {
        name: sorted(v for v in values[name] if v.strip() and len(v) <= MAX_CHARACTERS)
        for name in sorted(slots)
    }
    return {name: choices for name, choices in usable.items() if choices}


def _variants(pattern: Pattern, values: list[str], rng: np.random.Generator) -> Iterator[str]:
    """Strings that fit the pattern, reached from known ones by small random changes."""
    compiled = pattern.compiled()
    with suppress(TimeoutError):
        for value in values[:10]:
            for _ in range(200 if len(value) <= MAX_CHARACTERS else 0):
                at = rng.integers(len(value))
                alphabet = next((a for a in _ALPHABETS if value[at] in a), value[at])
                new = "".join(rng.choice(list(alphabet), rng.choice([0, 1, 1, 1, 2])))
                changed = value[:at] + new + value[at + 1 :]
                if changed and compiled.fullmatch(changed, timeout=PATTERN_SECONDS):
                    yield (value := changed)


def spliced(
    example: Example, start: int, end: int, value: str, slot: Entity | None
) -> Example | None:
    """With `value` in place of `text[start:end]`. None if that would cut another entity."""
    shift, entities = len(value) - (end - start), []
    for entity in example.entities:
        if entity is slot:
            entities.append(replace(entity, end=end + shift, value=None))
        elif entity.end <= start:
            entities.append(entity)
        elif entity.start >= end:
            entities.append(replace(entity, start=entity.start + shift, end=entity.end + shift))
        else:
            return None
    text = example.text[:start] + value + example.text[end:]
    return replace(example, text=text, entities=tuple(entities))
