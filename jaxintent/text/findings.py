"""The checks of `jaxintent check`: label conflicts, leaks between splits and doubtful spans."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from jaxintent.text.annotation import bare_values
from jaxintent.text.examples import Example, label_parts
from jaxintent.text.tokens import Splitter, offsets, plain_form

RARE = 5
# These fail the check. The others are warnings.
ERRORS = {"bad_example", "conflict", "overlap", "similar_labels", "shared_with_test"}


class Finding(NamedTuple):
    kind: str
    place: str
    message: str

    def to_dict(self) -> dict[str, object]:
        match = regex.fullmatch(r"(.*):(\d+)", self.place)
        file, line = (match[1], int(match[2])) if match else (self.place, None)
        level = "error" if self.kind in ERRORS else "warning"
        location = {"file": file, "line": line}
        return {"kind": self.kind, "level": level, **location, "message": self.message}


def find_faults(
    splits: Mapping[str, Sequence[Example]], outside: Collection[str], story_places: Collection[str]
) -> Iterator[Finding]:
    """Checks the examples of each split, and the splits against each other.

    The labels in `outside` are out of scope, so they need no training examples. Rasa's test
    stories, at `story_places`, test the dialogue and may repeat training texts.
    """
    everything = [example for examples in splits.values() for example in examples]
    by_form = {name: _grouped(rows, lambda e: plain_form(e.text)) for name, rows in splits.items()}
    for groups in by_form.values():
        for same in groups.values():
            yield from _duplicates(same)
    for example in everything:
        if example.entities:
            yield from _span_faults(example)
    for intent, rows in _grouped(splits.get("train", ()), lambda e: e.intent).items():
        if len(rows) < RARE and intent not in outside:
            message = f"the intent {intent!r} has only {len(rows)} of the {RARE} examples advised"
            yield Finding("rare_intent", rows[0].place, message)
    for bare in bare_values(splits.get("train", ())):
        message = f"{bare.value!r} is not tagged here, but is a {bare.entity!r} at"
        yield Finding(
            "inconsistent_annotation", bare.example.place, f"{message} {bare.tagged_in.place}"
        )
    yield from _similar_labels("intent", ((e.intent, e.place) for e in everything))
    types = ((entity.entity, e.place) for e in everything for entity in e.entities)
    yield from _similar_labels("entity", types)
    if trained := by_form.get("train"):
        known = {example.intent for example in splits["train"]} | set(outside)
        for name in sorted(splits.keys() - {"train"}):
            for form, rows in by_form[name].items():
                if form in trained:
                    message = f"this {name} text is also trained on, at {trained[form][0].place}"
                    other = "story" if all(row.place in story_places for row in rows) else name
                    yield Finding(f"shared_with_{other}", rows[0].place, message)
            for intent, rows in _grouped(splits[name], lambda e: e.intent).items():
                if intent not in known:
                    message = f"the intent {intent!r} has no training examples"
                    yield Finding("unseen_intent", rows[0].place, message)


def counts(examples: Iterable[Example]) -> tuple[dict[str, int], dict[str, int]]:
    """Counts each intent and each entity type, and lists the commonest first."""
    rows = list(examples)
    intents = Counter(example.intent for example in rows)
    entities = Counter(entity.entity for example in rows for entity in example.entities)
    return dict(intents.most_common()), dict(entities.most_common())


def _duplicates(same: list[Example]) -> Iterator[Finding]:
    firsts = {same[0].intent: same[0]}
    for example in same[1:]:
        first = firsts.setdefault(example.intent, example)
        if first is example:
            other = f"{same[0].intent!r} at {same[0].place}"
            message = f"{example.text[:80]!r} is labelled {example.intent!r} here, and {other}"
            yield Finding("conflict", example.place, message)
        else:
            alike = example.text != first.text or example.slots() == first.slots()
            message = f"repeats {first.place}" + ("" if alike else ", with other entities")
            yield Finding("duplicate", example.place, f"{example.text[:80]!r} {message}")


def _span_faults(example: Example) -> Iterator[Finding]:
    text, slots = example.text, example.slots()
    words = offsets(text, Splitter().split(text))
    starts, ends = {start for start, _ in words}, {end for _, end in words}

    def named(start: int, end: int, label: str) -> str:
        return f"the {label_parts(label)[0]!r} at [{start}, {end}), {text[start:end][:80]!r},"

    for first, second in pairwise(slots):
        if second[0] < first[1] and first[:2] != second[:2]:
            message = f"{named(*first)} overlaps {named(*second)} and only the longer is learned"
            yield Finding("overlap", example.place, message)
    for entity in example.entities:
        span, words_there = (entity.start, entity.end), text[entity.start : entity.end]
        if span[0] not in starts or span[1] not in ends:
            how = "cuts a word" if words_there == words_there.strip() else "has a space at its edge"
            yield Finding("misplaced_span", example.place, f"{named(*span, entity.entity)} {how}")


def _similar_labels(what: str, labels: Iterable[tuple[str, str]]) -> Iterator[Finding]:
    places: dict[str, str] = {}
    for label, place in labels:
        places.setdefault(label, place)
    alike = _grouped(places, lambda name: regex.sub(r"[\s_]", "", name.casefold()))
    for first, *others in alike.values():
        for other in others:
            message = f"the {what} {other!r} differs only in case or spaces from {first!r}"
            yield Finding("similar_labels", places[other], f"{message} at {places[first]}")


def _grouped[Item](
    items: Iterable[Item], key: Callable[[Item], Hashable]
) -> dict[Hashable, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
