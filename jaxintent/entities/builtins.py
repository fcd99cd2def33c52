"""The stage that gives entities of built-in kinds, such as times and amounts, their values."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import groupby, product
from typing import Any

from jaxintent.entities.duckling.clients import REMEDY, Client, connect
from jaxintent.entities.duckling.clock import Clock
from jaxintent.entities.duckling.locales import ENGLISH
from jaxintent.entities.duckling.resolver import Budget, Resolver, Value
from jaxintent.errors import DataWarning, InputError
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.sample_values import DATE, TIME_OF_DAY, TIME_RANGE
from jaxintent.text.values import CLOCK_GRAINS

type Spellings = Sequence[tuple[str, int, int, str]]  # each typo, its span and its correction

# Duckling's time on one text: to search all of it, and then to read its slots.
_SEARCH_SECONDS, _SLOT_SECONDS = 0.4, 0.3
# Training reads its texts at one moment, so that the model does not depend on the day.
TRAINING_TIME = "2020-01-01T03:00Z"
_TIMES = DATE, TIME_OF_DAY, TIME_RANGE
_THREADS = ThreadPoolExecutor(thread_name_prefix="duckling")


@dataclass(frozen=True, eq=False)
class Builtins:
    """`declared`, `inferred` and `direct` map entity types to their kinds."""

    declared: dict[str, list[str]] = field(default_factory=dict)
    inferred: dict[str, list[str]] = field(default_factory=dict)
    direct: dict[str, list[str]] = field(default_factory=dict)  # These are declared too.
    sorts: dict[str, list[str]] = field(default_factory=dict)  # each slot's usual `sort_of`
    features: Sequence[str] = ()  # the kinds whose matches the tagger reads
    locale: str = ENGLISH
    timezone: str | None = None
    client: Client | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return bool(self.declared or self.inferred)

    def connected(self, duckling: str | None = None) -> Builtins:
        """This stage with the Duckling server at that URL, or else with the bindings."""
        if not self and duckling is None:
            return self
        if client := connect(duckling):
            return replace(self, client=client)
        names = ", ".join(sorted(self.declared | self.inferred))
        if self.declared or self.features:
            raise InputError(f"this model needs Duckling for {names}: {REMEDY}")
        message = f"without Duckling, {names} get no additional_info: {REMEDY}"
        warnings.warn(message, DataWarning, stacklevel=2)
        return Builtins()

    def clock(self, now: datetime | str | None = None, timezone: str | None = None) -> Clock:
        return Clock.of(now, self.timezone if timezone is None else timezone)

    def reader(self, clock: Clock) -> ValueReader:
        return ValueReader(self, Resolver(self.client, self.locale, clock))

    @property
    def time_slots(self) -> set[str]:
        return {name for name, kinds in (self.declared | self.inferred).items() if "time" in kinds}

    @cached_property
    def feature_names(self) -> list[str]:
        """What the tagger is told that a match is."""
        return [name for kind in self.features for name in (_TIMES if kind == "time" else [kind])]


def _budgets(seconds: float) -> dict[str, Budget]:
    return defaultdict(partial(Budget, seconds))


@dataclass(frozen=True, eq=False)
class ValueReader:
    """The stage at one moment. It keeps each text's matches, and what is left of its time."""

    builtins: Builtins
    resolver: Resolver
    _searches: dict[str, Budget] = field(default_factory=partial(_budgets, _SEARCH_SECONDS))
    _slots: dict[str, Budget] = field(default_factory=partial(_budgets, _SLOT_SECONDS))
    _features: dict[str, list[Value]] = field(default_factory=dict)
    _running: list[Future[None]] = field(default_factory=list)

    def search_ahead(self, texts: Sequence[str]) -> None:
        """Starts to search the texts in a thread, so that Duckling runs while the encoder does."""

        def search() -> None:
            for text in texts:
                self._search(text, self._direct_kinds)
                self._features[text] = self._search(text, self.builtins.features)

        if self.builtins.features or self.builtins.direct:
            self._running.append(_THREADS.submit(search))

    def features(self, text: str) -> list[Value]:
        """The matches that the tagger reads."""
        self._wait()
        if text not in self._features:
            self._features[text] = self._search(text, self.builtins.features)
        return self._features[text]

    def sort_of(self, kind: str, info: dict[str, Any]) -> str:
        """A value's kind. Times are told apart further, since bots have a slot for each sort."""
        if kind != "time":
            return kind
        if "grain" not in info:
            return TIME_RANGE
        # Duckling gives "in 3 days" to the hour, which is then the present hour.
        this_hour = f"T{self.resolver.clock.now:%H}:" in info["value"]
        is_days = info["grain"] == "hour" and this_hour and len(info.get("values", ())) < 2
        return TIME_OF_DAY if info["grain"] in CLOCK_GRAINS and not is_days else DATE

    def kinds(self, name: str) -> list[str]:
        return self.builtins.declared.get(name) or self.builtins.inferred.get(name, [])

    def find(self, text: str, name: str) -> list[Value]:
        """The values in a text that would suit an entity type."""
        return self._search(text, self.kinds(name))

    def is_value(self, text: str, name: str, latent: bool) -> bool:
        """Whether all of a text is one value for an entity type. With `latent`, "7" is a time."""
        if latent and (kinds := self.kinds(name)):
            budget = self._searches[text]
            found = [self.resolver.read(text, kinds, budget)]
        else:
            found = list(self.find(text, name))
        return any(value and value.is_all_of(text) for value in found)

    def resolve(
        self, text: str, entities: list[FoundEntity], spellings: Spellings = ()
    ) -> list[FoundEntity]:
        """Gives the entities their values, and adds the matches of direct kinds."""
        self._wait()
        if self.builtins.direct:
            entities = self._with_direct(text, entities)
        entities = [
            e if e.additional_info else self.with_value(text, e, spellings) for e in entities
        ]
        for match in self._features.get(text, ()):
            for part in self._parts(text, match, entities):
                entities = self._completed(text, part, entities)
        return entities

    def with_value(self, text: str, entity: FoundEntity, spellings: Spellings = ()) -> FoundEntity:
        """Reads an entity as its type's kind: as typed, or by its synonym, or spelled right.

        If all fail, the entity stays as it is.
        """
        if not (kinds := self.kinds(entity.entity)):
            return entity
        typed, span = text[entity.start : entity.end], (entity.start, entity.end)
        budget = self._slots[text]
        known = (v for v in self._features.get(text, ()) if v.kind in kinds and v[1:3] == span)
        value = next(known, None) or self.resolver.read(typed, kinds, budget)
        corrected = typed
        for word, start, _, meant in spellings:
            corrected = corrected.replace(word, meant) if span[0] <= start < span[1] else corrected
        for other in (entity.value, corrected):
            if not value and isinstance(other, str) and other != typed:
                value = self.resolver.read(other, kinds, budget)
        if not value:
            return entity
        shown = value.inner if entity.entity in self.builtins.declared else entity.value
        return entity._replace(value=shown, additional_info=value.info)

    def _parts(self, text: str, match: Value, entities: list[FoundEntity]) -> Iterator[Value]:
        """The match or, if several slots share it, the matches that start with each of them."""
        inside = [e for e in entities if e.start < match.end and match.start < e.end]
        runs = [list(run) for _, run in groupby(inside, lambda entity: entity.title)]
        if len(runs) < 2:
            yield match
            return
        for run, stop in zip(runs, [*(run[0].start for run in runs[1:]), match.end], strict=True):
            entity = run[0]
            if text[entity.end : stop].strip() and match.kind in self.kinds(entity.entity):
                piece, budget = text[entity.start : stop], self._slots[text]
                for part in self.resolver.find(piece, [match.kind], budget)[:1]:
                    yield part._replace(
                        start=entity.start + part.start, end=entity.start + part.end
                    )

    def _completed(self, text: str, match: Value, entities: list[FoundEntity]) -> list[FoundEntity]:
        """Widens a slot inside a match over the words that change its value, as "pm" does for "8".

        It is left alone if another slot shares the match, or if a date would become a time of day.
        """
        inside = [e for e in entities if e.start < match.end and match.start < e.end]
        if len({entity.title for entity in inside}) != 1:
            return entities
        first, start, end = inside[0], inside[0].start, inside[-1].end
        if (
            match.kind not in self.kinds(first.entity)
            or not match.start <= start < end <= match.end
            or self.sort_of(match.kind, match.info) not in self.builtins.sorts.get(first.entity, ())
            or (len(inside) == 1 and first.additional_info == match.info)
            or any(entity.direct for entity in inside)
        ):
            return entities
        for left, right in product((start, match.start), (end, match.end)):
            wider = first._replace(
                start=left, end=right, value=text[left:right], additional_info=None
            )
            if (wider := self.with_value(text, wider)).additional_info == match.info:
                return [wider if e is first else e for e in entities if e not in inside[1:]]
        return entities

    def _wait(self) -> None:
        while self._running:
            self._running.pop().result()

    def _search(self, text: str, kinds: Collection[str]) -> list[Value]:
        """Duckling drops a match inside a longer one, so what it finds depends on the kinds."""
        if not kinds:
            return []
        budget = self._searches[text]
        return self.resolver.find(text, kinds, budget)

    @cached_property
    def _direct_kinds(self) -> set[str]:
        return {kind for kinds in self.builtins.direct.values() for kind in kinds}

    def _with_direct(self, text: str, tagged: list[FoundEntity]) -> list[FoundEntity]:
        """A match that the tagger found too becomes one entity, which keeps the tagger's role."""
        entities, values = list(tagged), self._search(text, self._direct_kinds)
        for name, kinds in self.builtins.direct.items():
            own = {at: entity for at, entity in enumerate(tagged) if entity.entity == name}
            for value in (value for value in values if value.kind in kinds):
                start, end, info = value.start, value.end, value.info
                found = FoundEntity(name, start, end, value.inner, 1.0, None, None, True, info)
                same = [at for at, e in own.items() if e.start < end and start < e.end]
                if len(same) == 1:
                    old = own.pop(same[0])
                    entities[same[0]] = found._replace(role=old.role, group=old.group)
                else:
                    entities.append(found)
        return sorted(entities, key=lambda entity: (entity.start, entity.end))
