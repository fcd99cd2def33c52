"""The stage that gives entities of built-in kinds, such as times and amounts, their values."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from jaxintent.entities.duckling.clients import REMEDY, Client, connect
from jaxintent.entities.duckling.clock import Clock
from jaxintent.entities.duckling.locales import ENGLISH
from jaxintent.entities.duckling.resolver import Budget, Resolver, Value
from jaxintent.errors import DataWarning, InputError
from jaxintent.text.predictions import FoundEntity

# Duckling's time on one text: to search all of it, and then to read its slots.
_SEARCH_SECONDS, _SLOT_SECONDS = 0.4, 0.3


@dataclass(frozen=True, eq=False)
class Builtins:
    """`declared`, `inferred` and `direct` map entity types to their kinds."""

    declared: dict[str, list[str]] = field(default_factory=dict)
    inferred: dict[str, list[str]] = field(default_factory=dict)
    direct: dict[str, list[str]] = field(default_factory=dict)  # These are declared too.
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

    def reader(self, now: datetime | str | None = None, timezone: str | None = None) -> ValueReader:
        clock = Clock.of(now, self.timezone if timezone is None else timezone)
        return ValueReader(self, Resolver(self.client, self.locale, clock))


@dataclass(frozen=True, eq=False)
class ValueReader:
    """The stage at one moment. It searches each text once."""

    builtins: Builtins
    resolver: Resolver
    _searched: dict[str, tuple[list[Value], list[Value]]] = field(default_factory=dict)

    def search(self, text: str) -> tuple[list[Value], list[Value]]:
        """The values of the direct kinds, and those that are the tagger's features.

        Duckling drops a match inside a longer one, so what it finds depends on the kinds asked for.
        """
        if text not in self._searched:
            budget, find = Budget(_SEARCH_SECONDS), self.resolver.find
            direct = {kind for kinds in self.builtins.direct.values() for kind in kinds}
            found = find(text, direct, budget), find(text, self.builtins.features, budget)
            self._searched[text] = found
        return self._searched[text]

    def resolve(self, text: str, entities: list[FoundEntity]) -> list[FoundEntity]:
        """Gives the entities their values, and adds the matches of direct kinds."""
        if self.builtins.direct:
            entities = self._with_direct(text, entities)
        budget = Budget(_SLOT_SECONDS)
        return [e if e.additional_info else self._with_value(text, e, budget) for e in entities]

    def _with_value(self, text: str, entity: FoundEntity, budget: Budget) -> FoundEntity:
        declared = self.builtins.declared.get(entity.entity)
        if not (kinds := declared or self.builtins.inferred.get(entity.entity)):
            return entity
        typed, span = text[entity.start : entity.end], (entity.start, entity.end)
        known = (v for v in self.search(text)[1] if v.kind in kinds and (v.start, v.end) == span)
        value = next(known, None) or self.resolver.read(typed, kinds, budget)
        if not value and isinstance(entity.value, str) and entity.value != typed:  # a synonym's
            value = self.resolver.read(entity.value, kinds, budget)
        if not value:
            return entity
        return entity._replace(
            value=value.inner if declared else entity.value, additional_info=value.info
        )

    def _with_direct(self, text: str, tagged: list[FoundEntity]) -> list[FoundEntity]:
        """A match that the tagger found too becomes one entity, which keeps the tagger's role."""
        entities = list(tagged)
        for name, kinds in self.builtins.direct.items():
            own = {at: entity for at, entity in enumerate(tagged) if entity.entity == name}
            for value in (value for value in self.search(text)[0] if value.kind in kinds):
                start, end, info = value.start, value.end, value.info
                found = FoundEntity(name, start, end, value.inner, 1.0, None, None, True, info)
                same = [at for at, e in own.items() if e.start < end and start < e.end]
                if len(same) == 1:
                    old = own.pop(same[0])
                    entities[same[0]] = found._replace(role=old.role, group=old.group)
                else:
                    entities.append(found)
        return sorted(entities, key=lambda entity: (entity.start, entity.end))
