"""Learns a bot's built-in kinds: those that it declares, and those that its slots' values show."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from jaxintent.entities.builtins import Builtins
from jaxintent.entities.duckling.clients import REMEDY, connect
from jaxintent.entities.duckling.locales import ENGLISH, locale_of
from jaxintent.entities.duckling.resolver import Budget, Resolver, Value
from jaxintent.errors import DataWarning
from jaxintent.text.definitions import KINDS, Definitions, kinds_by_entity
from jaxintent.text.examples import Example
from jaxintent.text.values import describe_kinds

# A slot is of a kind if nearly all its values hold one, and a good part are nothing else.
_READABLE_SHARE, _WHOLE_SHARE = 0.85, 0.25
_LEAST_VALUES, _SAMPLE, _GLANCE = 3, 40, 8
_SECONDS = 0.3  # for each text
# Inference reads every value against one date, so that training does not depend on the day.
_NOW = "2020-01-01T00:00Z"
_ENGLISH_WORDS = {"the", "to", "my", "i", "is", "for", "you", "what", "please", "and", "it", "at"}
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
    slots = _annotated(examples if infer else (), ruled | declared.keys())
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
    resolver = stage.reader(_NOW).resolver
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


def _annotated(examples: Sequence[Example], skipped: set[str]) -> dict[str, list[str]]:
    """A sample of the texts of each entity type that has enough of them."""
    texts = defaultdict(list)
    for example in examples:
        for start, end, name in example.spans():
            texts[name].append(example.text[start:end])
    names = sorted(name for name in texts.keys() - skipped if len(texts[name]) >= _LEAST_VALUES)
    return {name: _sample(texts[name], _SAMPLE) for name in names}


def _sample(texts: list[str], size: int) -> list[str]:
    size = min(size, len(ordered := sorted(texts)))
    return [ordered[(2 * number + 1) * len(texts) // (2 * size)] for number in range(size)]


def _kind_of(texts: list[str], resolver: Resolver) -> str | None:
    """A bare number may be of most kinds, so only other texts count as evidence for those."""

    def whole_kinds(text: str) -> set[str]:
        found = resolver.find(text, KINDS, Budget(_SECONDS))
        kinds = {value.kind for value in found if _is_whole(value, text)}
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


def _is_whole(value: Value, text: str) -> bool:
    return not any(map(str.isalnum, text[: value.start] + text[value.end :]))


def _guessed_locale(examples: Sequence[Example], resolver: Resolver) -> str | None:
    """English if its commonest words are there, or else the language that Duckling reads best."""
    texts = _sample([example.text[:200] for example in examples], _SAMPLE)
    if 2 * sum(not _ENGLISH_WORDS.isdisjoint(text.lower().split()) for text in texts) >= len(texts):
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
