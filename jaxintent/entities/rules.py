"""Gazetteer and regex matching, which gives the tagger its features and entities their values."""

import warnings
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import regex

from jaxintent.entities.partial_matches import PartialMatcher, word_runs
from jaxintent.entities.synonyms import canonical_values, listed_values
from jaxintent.errors import DataWarning
from jaxintent.text.definitions import Definitions, Pattern
from jaxintent.text.examples import Example
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.tokens import Splitter, fold, offsets, plain_form

PATTERN_SECONDS = 0.1  # for one pattern on one text
MAX_VALUE_WORDS = 100


class Match(NamedTuple):
    """The words `[first:stop]` match the gazetteer or a pattern of the type `Rules.names[rule]`."""

    rule: int
    first: int
    stop: int


@dataclass(frozen=True, eq=False)
class Rules:
    """A bot's gazetteers, patterns and synonyms by entity type. A model saves them as JSON."""

    lists: dict[str, list[str]] = field(default_factory=dict)  # gazetteers, in case-folded words
    patterns: dict[str, list[str]] = field(default_factory=dict)
    values: dict[str, dict[str, Any]] = field(default_factory=dict)  # canonical values, by text
    closed: Sequence[str] = ()
    direct: Sequence[str] = ()
    strictness: dict[str, float] = field(default_factory=dict)  # of types with partial matching

    @classmethod
    def learn(
        cls, definitions: Definitions, examples: Sequence[Example], splitter: Splitter
    ) -> Rules:
        lists = {}
        for name, values in listed_values(definitions, examples).items():
            phrases = [list(map(fold, splitter.split(value))) for value in values]
            lists[name] = sorted({" ".join(p) for p in phrases if 0 < len(p) <= MAX_VALUE_WORDS})
            if any(len(phrase) > MAX_VALUE_WORDS for phrase in phrases):
                message = f"values of {name!r} with over {MAX_VALUE_WORDS} words are left out"
                warnings.warn(message, DataWarning, stacklevel=2)
        patterns = defaultdict(set)
        for pattern in definitions.patterns:
            if _is_quick(pattern, examples):
                patterns[pattern.entity].add(pattern.pattern)
        declared: list[Any] = [*definitions.lookups, *definitions.patterns]
        partial = {(x.entity, x.strictness) for x in definitions.lookups if x.strictness < 1}
        return cls(
            lists,
            {name: sorted(patterns[name]) for name in sorted(patterns)},
            canonical_values(definitions, examples),
            sorted({lookup.entity for lookup in definitions.lookups if lookup.closed}),
            sorted({rule.entity for rule in declared if rule.direct}),
            dict(sorted(partial)),
        )

    @cached_property
    def names(self) -> list[str]:
        return sorted({*self.lists, *self.patterns})

    def matches(self, text: str, typed: list[str], folded: list[str]) -> list[Match]:
        """Finds each type's leftmost longest matches, given the words as typed and case-folded."""
        found, phrases = [], self._phrases
        for first, phrase in enumerate(folded):
            stop = first + 1
            while (rules := phrases.get(phrase)) is not None:
                for rule in rules:
                    found.append(Match(rule, first, stop))
                if stop == len(folded):
                    break
                phrase, stop = f"{phrase} {folded[stop]}", stop + 1
        if self.patterns:
            found += self._pattern_matches(text, typed)
        if len(found) < 2:
            return found
        kept: list[Match] = []
        for match in sorted(found, key=lambda match: (match.rule, match.first, -match.stop)):
            if not kept or kept[-1].rule != match.rule or kept[-1].stop <= match.first:
                kept.append(match)
        return kept

    def resolve(
        self, text: str, typed: list[str], matches: list[Match], tagged: list[FoundEntity]
    ) -> list[FoundEntity]:
        """Restricts closed types to their gazetteers, adds direct matches and resolves synonyms."""
        if self.closed or self.direct:
            spans = offsets(text, typed)
            listed = [
                (self.names[m.rule], spans[m.first][0], spans[m.stop - 1][1]) for m in matches
            ]
            snapped = (self._snapped_to_match(entity, listed, text) for entity in tagged)
            direct = (
                FoundEntity(*s, None, 1.0, direct=True) for s in listed if s[0] in self.direct
            )
            # Of two entities with the same type and span, the tagger's is kept for its role.
            tagged = list({e[:3]: e for e in [*direct, *snapped] if e}.values())
            tagged.sort(key=lambda entity: (entity.start, entity.end))
        return [entity._replace(value=self.value(entity, text)) for entity in tagged]

    def _snapped_to_match(
        self, entity: FoundEntity, listed: list[tuple[str, int, int]], text: str
    ) -> FoundEntity | None:
        spans = [
            (start, end)
            for name, start, end in listed
            if name == entity.entity and start < entity.end and entity.start < end
        ]
        if spans and (entity.entity in self.closed or entity.entity in self.direct):
            start, end = max(spans, key=lambda span: span[1] - span[0])
            return entity._replace(start=start, end=end)
        return self._partial_match(entity, text) if entity.entity in self.closed else entity

    def value(self, entity: FoundEntity, text: str) -> Any:
        """An entity's canonical value, or else its text."""
        typed, values = text[entity.start : entity.end], self.values.get(entity.entity)
        form = plain_form(typed)
        if values and form not in values and entity.entity in self.strictness:
            form = self._partial[entity.entity].completion(form) or form
        return values.get(form, typed) if values else typed

    def _partial_match(self, entity: FoundEntity, text: str) -> FoundEntity | None:
        """Cuts a slot of a closed type to its longest part that partly matches a value."""
        if entity.entity in self.strictness:
            for start, end in word_runs(text, entity.start, entity.end):
                if self._partial[entity.entity].completion(text[start:end]):
                    return entity._replace(start=start, end=end)
        return None

    @cached_property
    def _partial(self) -> dict[str, PartialMatcher]:
        return {
            name: PartialMatcher(self.values.get(name) or self.lists.get(name) or (), strictness)
            for name, strictness in self.strictness.items()
        }

    def _pattern_matches(self, text: str, typed: list[str]) -> Iterator[Match]:
        starts: list[int] = []
        for rule, pattern in self._compiled:
            try:
                found = list(pattern.finditer(text, timeout=PATTERN_SECONDS))
            except TimeoutError:
                message = f"a pattern of {self.names[rule]!r} was too slow on a text, and skipped"
                warnings.warn(message, DataWarning, stacklevel=2)
                continue
            if found and typed and not starts:
                starts, ends = map(list, zip(*offsets(text, typed), strict=True))
            for match in found if typed else ():
                start = match.end() - len(match[0].lstrip())
                end = start + len(match[0].strip())
                first, last = bisect_left(starts, start), bisect_left(ends, end)
                if first <= last < len(ends) and (starts[first], ends[last]) == (start, end):
                    yield Match(rule, first, last + 1)

    @cached_property
    def _compiled(self) -> list[tuple[int, regex.Pattern]]:
        return [
            (self.names.index(name), Pattern(name, pattern).compiled())
            for name, patterns in self.patterns.items()
            for pattern in patterns
        ]

    @cached_property
    def _phrases(self) -> dict[str, tuple[int, ...]]:
        """Maps each gazetteer phrase to its types, and each prefix of a phrase to no types."""
        phrases: dict[str, tuple[int, ...]] = {}
        for name, listed in self.lists.items():
            rule = (self.names.index(name),)
            for phrase in listed:
                for beginning in accumulate(phrase.split(" ")[:-1], "{} {}".format):
                    phrases.setdefault(beginning, ())
                phrases[phrase] = phrases.get(phrase, ()) + rule
        return phrases


def _is_quick(pattern: Pattern, examples: Sequence[Example]) -> bool:
    compiled = pattern.compiled()
    try:
        for example in examples:
            compiled.findall(example.text, timeout=PATTERN_SECONDS)
    except TimeoutError:
        message = f"the pattern of {pattern.entity!r} is left out: it is too slow on the examples"
        warnings.warn(f"{pattern.place}: {message}".lstrip(": "), DataWarning, stacklevel=2)
        return False
    return True
