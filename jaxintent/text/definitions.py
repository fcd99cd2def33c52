"""What a bot declares beside its examples: gazetteers, patterns, built-in kinds and more."""

import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import regex

from jaxintent.errors import InputError

DUCKLING_KINDS = (
    *("time", "duration", "number", "ordinal", "amount-of-money", "temperature"),
    *("distance", "volume", "quantity", "email", "phone-number", "url"),
)
KINDS = (*DUCKLING_KINDS, "percentage")
MAX_PATTERN_SIZE = 1_000_000
_LEAST_REPEATS = regex.compile(r"([)}]?)\{(\d{1,10})")


class Lookup(NamedTuple):
    """A gazetteer: the listed values of an entity type.

    A `closed` type has no other values. A `direct` match is an entity in any context.
    `strictness` is the share of a value's words that a slot must have to count as that value.
    """

    entity: str
    values: tuple[str, ...]
    closed: bool = False
    direct: bool = False
    strictness: float = 1.0


def checked_strictness(value: Any, place: str) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= float(value) <= 1:
            return float(value)
    raise InputError(f"the strictness must be a number from 0 to 1, not {value!r}", place)


class Synonym(NamedTuple):
    """Each of `texts` means `value`. With no `entity`, its type is inferred from the examples."""

    value: Any
    texts: tuple[str, ...]
    entity: str | None = None


@dataclass(frozen=True)
class Pattern:
    """A regular expression for an entity type, checked as it is made."""

    entity: str
    pattern: str
    direct: bool = False
    place: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        # The regex compiler unrolls required repeats, so nested ones can exhaust memory.
        repeats = [(group, int(count)) for group, count in _LEAST_REPEATS.findall(self.pattern)]
        nested = math.prod(count or 1 for group, count in repeats if group)
        if nested * max([1, *(count for group, count in repeats if not group)]) > MAX_PATTERN_SIZE:
            cause = f"the pattern's repeats multiply to over {MAX_PATTERN_SIZE:,}"
            raise InputError(cause, self.place)
        try:
            self.compiled()
        except (regex.error, RecursionError, OverflowError, ValueError) as error:
            raise InputError(f"not a regular expression ({error})", self.place) from None

    def compiled(self) -> regex.Pattern:
        return regex.compile(self.pattern, regex.IGNORECASE)


@dataclass(frozen=True)
class Builtin:
    """The entity type `entity`, by default named as its kind, holds values such as times.

    With `direct`, every value of that kind is such an entity, in any context.
    """

    kind: str
    entity: str = ""
    direct: bool = False
    place: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            cause = f"there is no built-in kind {self.kind!r}, only {', '.join(KINDS)}"
            raise InputError(cause, self.place)
        object.__setattr__(self, "entity", self.entity or self.kind)


def kinds_by_entity(builtins: Iterable[Builtin]) -> dict[str, list[str]]:
    kinds = defaultdict(list)
    for name, kind in sorted({(builtin.entity, builtin.kind) for builtin in builtins}):
        kinds[name].append(kind)
    return dict(kinds)


def checked_zone(name: str, place: str = "") -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError, TypeError:
        setting = "the time zone" if place else "`timezone`"
        cause = f"{setting} must be an IANA name such as Europe/Berlin, not {name!r:.80}"
        raise InputError(cause, place) from None


@dataclass(frozen=True)
class Definitions:
    """`retrieval_intents` are the labels `a/b` that are answered as `a`, with the response `b`.

    `has_fallback`: the bot counts "no intent" as an intent, so one more is enough to train.
    `domain_intents`: intents that the bot declares, with or without examples, as for buttons.
    `locale`, `timezone`: what built-in values are read in, such as en_GB and Europe/London.
    """

    lookups: tuple[Lookup, ...] = ()
    synonyms: tuple[Synonym, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    retrieval_intents: frozenset[str] = frozenset()
    languages: frozenset[str] = frozenset()
    has_fallback: bool = False
    domain_intents: frozenset[str] = frozenset()
    builtins: tuple[Builtin, ...] = ()
    locale: str | None = None
    timezone: str | None = None

    def __add__(self, other: Definitions) -> Definitions:
        return Definitions(
            self.lookups + other.lookups,
            self.synonyms + other.synonyms,
            self.patterns + other.patterns,
            self.retrieval_intents | other.retrieval_intents,
            self.languages | other.languages,
            self.has_fallback or other.has_fallback,
            self.domain_intents | other.domain_intents,
            self.builtins + other.builtins,
            self.locale or other.locale,
            self.timezone or other.timezone,
        )


def definitions_of(data: object) -> Definitions:
    """Returns a data set's definitions. A plain list of examples has empty ones."""
    return getattr(data, "definitions", None) or Definitions()
