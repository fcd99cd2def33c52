"""The adapter over Duckling. It bounds the work on each text, and adds percentages and zones."""

import unicodedata
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import regex

from jaxintent.entities.duckling.clients import Client, Query
from jaxintent.entities.duckling.clock import Clock
from jaxintent.errors import DataWarning

# A long text is read in overlapping windows, each of which owns the matches that start in a stride.
_WINDOW, _STRIDE = 400, 300
_LEAST_SECONDS = 0.03  # No call starts with less time than this.
# In a slot of these kinds, a number with no unit is a value too.
_MEASURES = {"amount-of-money", "distance", "duration", "ordinal", "percentage", "quantity"}
_MEASURES |= {"temperature", "volume"}
_UNUSUAL = regex.compile(r"[^ -~]")
_PERCENT = regex.compile(
    r"(?i)(?<before>百分之|\byüzde |(?<!\w)%(?=\d))| ?(?:[%٪]|パーセント|퍼센트|(?<!\p{L})"
    r"(?:per ?cent[oe]?|pct|pro[csz]ent\w*|por ?ci?ento|pour ?cent|процент\w*)\b)"
)
_SPOKEN_TIME = regex.compile(r"^(\d\d?) (?=[0-5]\d\b)")  # "9 05", as speech recognisers write it


class Value(NamedTuple):
    """`text[start:end]` is of the built-in `kind`. `info` is Duckling's whole value."""

    kind: str
    start: int
    end: int
    info: dict[str, Any]

    @property
    def inner(self) -> Any:
        """What Rasa gives as `value`. A range has `from` and `to`, and None for an open end."""
        if self.info.get("type") == "interval":
            return {end: self.info.get(end, {}).get("value") for end in ("from", "to")}
        return self.info.get("value")

    def is_all_of(self, text: str) -> bool:
        return not any(map(str.isalnum, text[: self.start] + text[self.end :]))


@dataclass
class Budget:
    """The seconds that Duckling may still spend on one text."""

    seconds: float


@dataclass(frozen=True, eq=False)
class Resolver:
    """Duckling in one locale at one moment. It asks for nothing twice."""

    client: Client | None
    locale: str
    clock: Clock
    _known: dict[Query, list[dict[str, Any]]] = field(default_factory=dict)

    def find(
        self, text: str, kinds: Collection[str], budget: Budget, latent: bool = False
    ) -> list[Value]:
        """The values of these kinds in a text, in order. With `latent`, unsure ones too."""
        if not kinds:
            return []
        text = _UNUSUAL.sub(_plain_character, text)
        dimensions = tuple(sorted(set(kinds) - {"percentage"}))
        found, start = list[Value](), 0
        while dimensions and text[start:].strip():
            is_last = len(text) - start <= _WINDOW
            stride = text.rfind(" ", start + _STRIDE // 2, start + _STRIDE)
            stop = len(text) if is_last else stride if stride > 0 else start + _STRIDE
            window = text[start : start + _WINDOW]
            query = Query(window, dimensions, latent, self.locale, self.clock.now)
            owned = [v for v in self._values(query, budget) if start + v.start < stop]
            found += [v._replace(start=start + v.start, end=start + v.end) for v in owned]
            start = max([stop, *(start + value.end for value in owned)])
        if "percentage" in kinds:
            found += self._percentages(text, budget)
        return sorted((v for v in found if v.kind in kinds), key=lambda v: (v.start, v.end))

    def read(self, text: str, kinds: Collection[str], budget: Budget) -> Value | None:
        """The one value that a slot's text holds. None if it holds none, or several."""
        if len(text) > _WINDOW:
            return None
        found = self.find(text, kinds, budget, latent=True)
        if len(found) > 1 and "time" in kinds:
            found = self.find(_SPOKEN_TIME.sub(r"\1:", text), kinds, budget, latent=True)
        if not found and not _MEASURES.isdisjoint(kinds):
            found = self.find(text, ["number"], budget)
        if not found:
            return None
        best = max(found, key=lambda value: value.end - value.start)
        return best if all(v.start < best.end and best.start < v.end for v in found) else None

    def _percentages(self, text: str, budget: Budget) -> Iterator[Value]:
        """Duckling has no such dimension, so this is a number beside a per cent sign or word."""
        signs = list(_PERCENT.finditer(text))
        starts = {sign.end(): sign.start() for sign in signs if sign["before"]}
        ends = {sign.start(): sign.end() for sign in signs if not sign["before"]}
        # The signs are hidden from Duckling, which takes "por ciento" for a hundred.
        hidden = _PERCENT.sub(lambda sign: ";" * len(sign[0]), text) if signs else ""
        for _, start, end, info in self.find(hidden, ["number"], budget):
            if start in starts or end in ends:
                span = starts.get(start, start), ends.get(end, end)
                yield Value("percentage", *span, info | {"unit": "percent"})

    def _values(self, query: Query, budget: Budget) -> Iterator[Value]:
        for match in self._matches(query, budget):
            # Duckling also answers with years and numbers that are too large to represent.
            with suppress(ValueError, OverflowError, OSError, TypeError, AttributeError):
                elapsed = match["dim"] == "time" and self._is_elapsed(match, query, budget)
                info = self._copied(match["value"], elapsed)
                if (value := Value(match["dim"], match["start"], match["end"], info)).inner is None:
                    continue
                yield value

    def _matches(self, query: Query, budget: Budget) -> list[dict[str, Any]]:
        if query not in self._known:
            matches = None
            if self.client and budget.seconds >= _LEAST_SECONDS:
                matches, seconds = self.client.parse(query, budget.seconds)
                budget.seconds -= seconds
            if matches is None:
                message = "Duckling gave no answer in time on a text, so values may be missing"
                warnings.warn(message, DataWarning, stacklevel=1)
                return []
            self._known[query] = matches
        return self._known[query]

    def _is_elapsed(self, match: dict[str, Any], query: Query, budget: Budget) -> bool:
        """Whether a time moves with the clock. That matters only across a change of offset."""
        value, minute = match["value"], timedelta(minutes=1)
        if value.get("grain") not in ("minute", "second"):
            return False
        if self.clock.in_zone(value["value"]) == self.clock.in_zone(value["value"], elapsed=True):
            return False
        moved = (datetime.fromisoformat(value["value"]) + minute).isoformat(timespec="minutes")
        later = self._matches(query._replace(now=query.now + minute), budget)
        return any(str(m["value"].get("value"))[:16] == moved[:16] for m in later)

    def _copied(self, info: Any, elapsed: bool) -> Any:
        """A deep copy of Duckling's value, with each time in the clock's zone."""
        if isinstance(info, list):
            return [self._copied(item, elapsed) for item in info]
        if not isinstance(info, dict):
            return info
        copy = {key: self._copied(item, elapsed) for key, item in info.items()}
        if "grain" in copy:
            copy["value"] = self.clock.in_zone(copy.get("value", ""), elapsed)
        return copy


def _plain_character(found: regex.Match[str]) -> str:
    """One character for one, so offsets stay. Duckling fails on NUL and on full-width digits."""
    if unicodedata.category(character := found[0]) in ("Cc", "Cs") or character.isspace():
        return " "
    if character == "’":
        return "'"
    if character.isdecimal():
        return str(int(character))
    is_wide = unicodedata.east_asian_width(character) == "F"
    return unicodedata.normalize("NFKC", character)[0] if is_wide else character
