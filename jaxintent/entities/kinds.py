"""Learns a bot's built-in kinds: those that it declares, and those that its slots' values show."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from jaxintent.entities.builtins import TRAINING_TIME, Builtins
from jaxintent.entities.duckling.clients import REMEDY, connect
from jaxintent.entities.duckling.locales import ENGLISH, locale_of
from jaxintent.entities.duckling.resolver import Budget, Resolver
from jaxintent.errors import DataWarning
from jaxintent.text.definitions import KINDS, Definitions, kinds_by_entity
from jaxintent.text.examples import Example
from jaxintent.text.tokens import looks_english
from jaxintent.text.values import describe_kinds

# A slot is of a kind if nearly all its values hold one, and a good part are nothing else.
_READABLE_SHARE, _WHOLE_SHARE = 0.85, 0.25
_USUAL_SHARE = 0.2  # of a slot's values, for a sort to be one that it has
_LEAST_VALUES, _SAMPLE, _GLANCE = 3, 40, 8
_SECONDS = 0.3  # for each text
_GUESSED_LANGUAGES = "en", "de", "es", "fr", "it", "pt", "nl", "pl", "ru", "tr", "ar", "ko", "zh"


def learn_builtins(
    definitions: Definitions,
    examples: Sequence[Example],
    language: str | None = None,
    duckling: str | None = None,
    infer: bool = True,
) -> Builtins:
    """The stage for this data, with no tagger features yet. Without Duckling it is empty."""
    declared = kinds_by_entity(definitions.builtins)
    ruled = {pattern.entity for pattern in definitions.patterns}
    ruled |= {lookup.entity for lookup in definitions.lookups if lookup.closed}
    slots = {
        name: texts
        for name, texts in sorted(_annotated(examples if infer else ()).items())
        if len(texts) >= _LEAST_VALUES and name not in ruled and name not in declared
    }
    if not (declared or slots or duckling):
        return Builtins()
    if not (client := connect(duckling)):
        if declared:
            lost = describe_kinds(declared)
            message = f"Duckling is missing, so there will be no values for {lost}: {REMEDY}"
            warnings.warn(message, DataWarning, stacklevel=2)
        return Builtins()

    direct = kinds_by_entity(builtin for builtin in definitions.builtins if builtin.direct)
    stage = Builtins(declared, {}, direct, timezone=definitions.timezone, client=client)
    resolver = stage.reader(stage.clock(TRAINING_TIME)).resolver
    # `language` overrides the data's, but keeps the region that the data gives that language.
    codes = [code for code in (definitions.locale, *sorted(definitions.languages)) if code]
    if language and not (codes and codes[0].lower().startswith(language.lower())):
        codes = [language]
    locale = locale_of(codes[0]) if codes else _guessed_locale(examples, resolver)
    if not locale and declared:
        message = f"Duckling lacks the language {codes[0]!r}, so values are read as English ones"
        warnings.warn(message, DataWarning, stacklevel=2)
    resolver = replace(resolver, locale=locale or ENGLISH)
    inferred = {name: [kind] for name in slots if (kind := _kind_of(slots[name], resolver))}
    return replace(stage, inferred=inferred, locale=resolver.locale)


def for_tagger(stage: Builtins, examples: Sequence[Example], is_small: bool) -> Builtins:
    """Adds the kinds whose matches the tagger reads, and the sorts of value that each slot has.

    With many examples, matches add little and slow every message, so inferred kinds give none.
    """
    if not stage:
        return stage
    texts, reader = _annotated(examples), stage.reader(stage.clock(TRAINING_TIME))
    sorts = {}
    for name in filter(reader.kinds, texts):
        found = (v for text in texts[name] for v in reader.find(text, name) if v.is_all_of(text))
        counts = Counter(reader.sort_of(value.kind, value.info) for value in found)
        sorts[name] = sorted(s for s in counts if counts[s] >= _USUAL_SHARE * len(texts[name]))
    slots = stage.declared | (stage.inferred if is_small else {})
    kinds = {kind for name in texts.keys() & slots.keys() for kind in slots[name]}
    direct = {kind for own in stage.direct.values() for kind in own}
    if kinds:  # Where the direct kinds will do, one search serves both.
        kinds = direct if kinds <= direct else {*kinds, "number"}
    return replace(stage, sorts=sorts, features=sorted(kinds))


def _annotated(examples: Sequence[Example]) -> dict[str, list[str]]:
    """A sample of the texts of each entity type, with the commonest type first."""
    texts = defaultdict(list)
    for example in examples:
        for start, end, name in example.spans():
            texts[name].append(example.text[start:end])
    names = sorted(texts, key=lambda name: (-len(texts[name]), name))
    return {name: _sample(texts[name], _SAMPLE) for name in names}


def _sample(texts: list[str], size: int) -> list[str]:
    size = min(size, len(ordered := sorted(texts)))
    return [ordered[(2 * number + 1) * len(texts) // (2 * size)] for number in range(size)]


def _kind_of(texts: list[str], resolver: Resolver) -> str | None:
    """A bare number may be of most kinds, so only other texts count as evidence for those."""

    def whole_kinds(text: str) -> set[str]:
        found = resolver.find(text, KINDS, Budget(_SECONDS))
        kinds = {value.kind for value in found if value.is_all_of(text)}
        return {"number"} if "number" in kinds else kinds

    if not any(map(whole_kinds, _sample(texts, _GLANCE))):
        return None
    counts = Counter(kind for text in texts for kind in whole_kinds(text))
    for kind in sorted(KINDS, key=lambda kind: (kind == "number", -counts[kind])):
        if counts[kind] >= _WHOLE_SHARE * len(texts):
            readable = sum(bool(resolver.read(text, [kind], Budget(_SECONDS))) for text in texts)
            if readable >= _READABLE_SHARE * len(texts):
                return kind
    return None


def _guessed_locale(examples: Sequence[Example], resolver: Resolver) -> str | None:
    """English if its commonest words are there, or else the language that Duckling reads best."""
    texts = _sample([example.text[:200] for example in examples], _SAMPLE)
    if looks_english(texts):
        return ENGLISH
    texts += _sample([e.text[:200] for e in examples if e.entities], _SAMPLE)

    def letters_read(language: str) -> int:
        own = replace(resolver, locale=locale_of(language) or ENGLISH)
        return sum(
            sum(map(str.isalpha, text[value.start : value.end]))
            for text in texts
            for value in own.find(text, ("time", "number", "amount-of-money"), Budget(_SECONDS))
        )

    return locale_of(max(_GUESSED_LANGUAGES, key=letters_read))
