"""Reads a message as the answer to a form's question, which named the slots that it expects."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from jaxintent.entities.answers import core_spans, is_question, is_remark
from jaxintent.entities.builtins import ValueReader
from jaxintent.entities.rules import Rules
from jaxintent.text.examples import Entity, Example
from jaxintent.text.negation import find_negation
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.tokens import Splitter, fold, offsets, plain_form

_MAX_CHARACTERS = 200  # A longer message is left to the tagger.
_MAX_WORDS = 4  # of a bare answer, unless the examples have longer values


@dataclass(frozen=True, eq=False)
class Forms:
    """What the examples show about each slot. A slot is an entity type, or `type:role`."""

    intents: dict[str, list[str]] = field(default_factory=dict)  # that have each slot
    digests: dict[str, frozenset[int]] = field(default_factory=dict)  # of each type's texts
    longest: dict[str, int] = field(default_factory=dict)  # each type's most words
    coded: frozenset[str] = frozenset()  # the types whose texts all have digits
    carriers: dict[str, frozenset[str]] = field(
        default_factory=dict
    )  # words outside slots, by intent
    features: Sequence[str] = ()  # slots that the tagger is told of when they are expected

    @classmethod
    def learn(cls, examples: Sequence[Example], splitter: Splitter) -> Forms:
        if not any(example.entities for example in examples):
            return cls()
        intents, texts, carriers = (defaultdict[str, set[str]](set) for _ in range(3))
        for example in examples:
            text = example.text
            for entity in example.entities:
                texts[entity.entity].add(example.text[entity.start : entity.end])
                text = text[: entity.start].ljust(entity.end) + text[entity.end :]
                for slot in _names(entity):
                    intents[slot].add(example.intent)
            carriers[example.intent].update(w for w in splitter.split(text) if w[0].isalpha())
        return cls(
            {slot: sorted(intents[slot]) for slot in sorted(intents)},
            {name: frozenset(map(_digest, texts[name])) for name in sorted(texts)},
            {name: max(len(text.split()) for text in texts[name]) for name in sorted(texts)},
            frozenset(name for name in texts if all(map(_has_digit, texts[name]))),
            {intent: frozenset(map(fold, carriers[intent])) for intent in sorted(carriers)},
            sorted(intents) if any(example.expect for example in examples) else (),
        )

    @cached_property
    def all_carriers(self) -> frozenset[str]:
        return frozenset[str]().union(*self.carriers.values())

    def slots_of(self, intents: Collection[str]) -> list[str]:
        return [name for name in self.digests if not set(self.intents[name]).isdisjoint(intents)]


class Reading(NamedTuple):
    """What the model made of a message without regard to the question."""

    text: str
    entities: list[FoundEntity]
    intent: str | None  # None if it is refused
    is_typical: bool  # whether it is much like that intent's examples


class Answer(NamedTuple):
    entities: list[FoundEntity]
    slots: Sequence[str] = ()  # the slots that it fills; none if it is no answer


@dataclass(frozen=True, eq=False)
class FormFiller:
    forms: Forms
    rules: Rules
    splitter: Splitter
    values: ValueReader

    def answer(self, reading: Reading, expect: Sequence[str]) -> Answer:
        """Fills an expected slot, unless the message is a question or a request of its own."""
        text, entities = reading[:2]
        tagged = [e for e in entities if not _names(e).isdisjoint(expect)]
        filled = [slot for slot in expect if any(slot in _names(e) for e in tagged)]
        if len(text) > _MAX_CHARACTERS or not (spans := core_spans(text)):
            return Answer(entities, filled)
        start, end = spans[-1]
        core = text[start:end]
        has_slot = any(reading.intent in self.forms.intents.get(slot, ()) for slot in expect)
        is_own = reading.intent is not None and not has_slot
        if not tagged and (exact := self._exact(reading, expect, spans)):
            return exact
        sure = [e for e in tagged if self._is_sure(text, e)]
        if any(e.start <= start and end <= e.end for e in sure):
            return Answer(entities, filled)
        is_request = is_own and (reading.is_typical or self._is_worded_as(reading, core))
        is_aside = is_question(text, core) or find_negation(core, english=True)
        if (
            is_request
            or is_aside
            or any(is_remark(text[e.start : e.end]) for e in tagged if not (has_slot or sure))
        ):
            # A tagger that was told of the question may have forced the slot.
            return Answer([e for e in entities if has_slot or e in sure or e not in tagged])
        if len(expect) > 1:  # Each word is then a slot, as a first and a last name are.
            stands = bool(tagged) and not len(tagged) < len(core.split()) == len(expect)
        else:
            stands = bool(sure)
        # The tagger's edges also stand if they leave out words that the bot knows are no values.
        rest = (f"{text[start : e.start]} {text[e.end : end]}" for e in tagged)
        stands |= any(self._carrier_share(words, self.forms.all_carriers) for words in rest)
        if not stands and (bare := self._bare(reading, expect, start, end)):
            return bare
        return Answer(entities, filled) if tagged else self._within(reading, expect)

    def listed(self, reading: Reading, slots: Sequence[str]) -> Answer:
        """Fills one of `slots` if the whole message is one of its listed or annotated values."""
        text = reading.text
        for start, end in core_spans(text) if len(text) <= _MAX_CHARACTERS else ():
            if owners := [slot for slot in slots if self._is_listed(text[start:end], slot)]:
                if tagged := [e.entity for e in reading.entities if e.entity in owners]:
                    return Answer(reading.entities, tagged)
                return self._filled(reading, [self._entity(text, owners[0], start, end)])
        return Answer(reading.entities)

    def _exact(
        self, reading: Reading, expect: Sequence[str], spans: list[tuple[int, int]]
    ) -> Answer | None:
        """The message is nothing but a listed value, a pattern's match or a value of the kind."""
        text = reading.text
        for latent in (False, True):
            for start, end in spans:
                for slot in expect:
                    name, typed = self._type(slot), text[start:end]
                    if self._is_listed(typed, name) or (
                        self.values.is_value(typed, name, latent)
                        and not self._suits_another(reading, name)
                        and (_has_digit(typed) or not self._is_request(reading, typed))
                    ):
                        return self._filled(reading, [self._entity(text, slot, start, end)])
        return None

    def _bare(self, reading: Reading, expect: Sequence[str], start: int, end: int) -> Answer | None:
        """A few words of any sort fill a slot of free text, such as a name."""
        text, core = reading.text, reading.text[start:end]
        slots = [slot for slot in expect if self._is_free(self._type(slot), core)]
        longest = max([_MAX_WORDS, *(self.forms.longest.get(self._type(s), 0) for s in slots)])
        if not slots or len(core.split()) > longest or is_remark(core):
            return None
        others = [e for e in reading.entities if _names(e).isdisjoint(expect)]
        if any(self._is_typed(text, e) and 2 * (e.end - e.start) > len(core) for e in others):
            return None
        if (
            len(self.splitter.split(core)) > 1
            and self._carrier_share(core, self.forms.all_carriers) > 0.5
        ):
            return None
        spans = [(start, end)]
        if len(slots) == len(core.split()):  # as a first and a last name are
            spans = [(start + a, start + b) for a, b in offsets(core, core.split())]
        found = [self._entity(text, slot, *span) for slot, span in zip(slots, spans, strict=False)]
        return self._filled(reading, found)

    def _within(self, reading: Reading, expect: Sequence[str]) -> Answer:
        """The one value for an expected slot that the tagger missed in a longer answer."""
        for slot in expect:
            free = [
                (start, end)
                for start, end in self._candidates(reading.text, self._type(slot))
                if not any(
                    e.start < end and start < e.end for e in reading.entities if not e.direct
                )
            ]
            if len(free) == 1:
                return self._filled(reading, [self._entity(reading.text, slot, *free[0])])
        return Answer(reading.entities)

    def _candidates(self, text: str, name: str) -> Iterator[tuple[int, int]]:
        """A one or an ordinal in words is left out: "one moment" and "a second" are idioms."""
        for value in self.values.find(text, name):
            is_idiom = value.kind == "ordinal" or value.inner == 1
            if not is_idiom or _has_digit(text[value.start : value.end]):
                yield value.start, value.end
        if not self.values.kinds(name):
            yield from self._matched(text, name)

    def _matched(self, text: str, name: str) -> list[tuple[int, int]]:
        if name not in self.rules.names:
            return []
        words = self.splitter.split(text)
        spans, rule = offsets(text, words), self.rules.names.index(name)
        matches = self.rules.matches(text, words, list(map(fold, words)))
        return [(spans[m.first][0], spans[m.stop - 1][1]) for m in matches if m.rule == rule]

    def _is_listed(self, typed: str, name: str) -> bool:
        is_known = _digest(typed) in self.forms.digests.get(name, ())
        return is_known or (0, len(typed)) in self._matched(typed, name)

    def _is_sure(self, text: str, entity: FoundEntity) -> bool:
        typed = text[entity.start : entity.end]
        return bool(entity.additional_info) or self._is_listed(typed, entity.entity)

    def _is_typed(self, text: str, entity: FoundEntity) -> bool:
        """Whether it is surely of its type, and that type is not free text."""
        listed = entity.entity in self.rules.names
        return self._is_sure(text, entity) and (listed or bool(entity.additional_info))

    def _is_free(self, name: str, core: str) -> bool:
        """Whether a type takes any text. One whose values all have digits needs a digit."""
        if self.values.kinds(name) or name in self.rules.closed:
            return False
        is_pattern = name in self.rules.patterns and name not in self.forms.digests
        return not is_pattern and (name not in self.forms.coded or _has_digit(core))

    def _is_request(self, reading: Reading, typed: str) -> bool:
        """Whether the words belong to another intent, as "morning" does to a greeting."""
        has_slots = bool(self.forms.slots_of([reading.intent or ""]))
        return reading.is_typical and not has_slots and self._is_worded_as(reading, typed)

    def _is_worded_as(self, reading: Reading, core: str) -> bool:
        return self._carrier_share(core, self.forms.carriers.get(reading.intent or "", ())) >= 0.5

    def _carrier_share(self, text: str, carriers: Collection[str]) -> float:
        words = [fold(word) for word in self.splitter.split(text) if word[0].isalpha()]
        return sum(word in carriers for word in words) / max(len(words), 1)

    def _suits_another(self, reading: Reading, name: str) -> bool:
        """Whether the tagger found a date where the slot has only times, or the reverse."""
        infos = (e.additional_info for e in reading.entities if e.additional_info and not e.direct)
        found = {self.values.sort_of("time", info) for info in infos if "grain" in info}
        own = self.values.builtins.sorts.get(name)
        return bool(found and own and found.isdisjoint(own))

    def _type(self, slot: str) -> str:
        """A type's own name may have a colon too."""
        is_type = slot in self.forms.digests or slot in self.rules.names or self.values.kinds(slot)
        return slot if is_type else slot.rpartition(":")[0] or slot

    def _entity(self, text: str, slot: str, start: int, end: int) -> FoundEntity:
        role = slot[len(self._type(slot)) + 1 :] or None
        entity = FoundEntity(self._type(slot), start, end, None, 1.0, role)
        return self.values.with_value(text, entity._replace(value=self.rules.value(entity, text)))

    def _filled(self, reading: Reading, found: list[FoundEntity]) -> Answer:
        """The new entities replace the tagger's there. Direct ones of other types stay."""
        start, end, names = found[0].start, found[-1].end, {entity.entity for entity in found}
        kept = [
            e
            for e in reading.entities
            if e.end <= start or end <= e.start or (e.direct and e.entity not in names)
        ]
        entities = sorted([*found, *kept], key=lambda entity: (entity.start, entity.end))
        return Answer(entities, [entity.title for entity in found])


def _digest(text: str) -> int:
    """Annotated texts may be customers' names, so the model keeps only their checksums."""
    return zlib.crc32(plain_form(text).encode())


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _names(entity: Entity | FoundEntity) -> set[str]:
    """What `expect` may call it."""
    return {entity.entity, f"{entity.entity}:{entity.role}"} if entity.role else {entity.entity}
