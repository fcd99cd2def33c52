"""Moves a tagged slot's edges to where the training data would have put them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from jaxintent.text.examples import Example
from jaxintent.text.predictions import FoundEntity
from jaxintent.text.tokens import UNSPACED

_PART = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]++"
# An e-mail address, or letters and digits joined by marks: a code, a hyphenated name, a number.
_COMPOUND = regex.compile(
    rf"{_PART}(?:(?:[-_.+%]*+@|[-_+]|(?<=\d)[.,:/](?=\d)|\.(?=\S{{1,64}}@)|(?<=@\S{{1,255}})\.|['’](?![sS]\b)){_PART})*+",
    regex.V1,
)
_PUNCTUATION = ".,;:!?…。，！？"


@dataclass(frozen=True)
class Boundaries:
    """The exceptions that the training data shows. Anything else is mended."""

    cuts: frozenset[str]  # shapes of the two characters around an edge inside a compound
    punctuated: frozenset[str]  # a type, then a mark that one of its values begins or ends with
    adjacent: frozenset[str]  # types that follow themselves with nothing but space between

    @classmethod
    def learn(cls, examples: Sequence[Example]) -> Boundaries:
        cuts, punctuated, adjacent = set(), set(), set()
        for example in examples:
            text, spans = example.text, example.spans()
            compounds = _compounds(text) if spans else {}
            for start, end, name in spans:
                cuts |= {_shape(text, edge) for edge in (start, end) if edge in compounds}
                punctuated |= {name + c for c in (text[start], text[end - 1]) if c in _PUNCTUATION}
            for (_, end, name), (start, _, following) in pairwise(spans):
                if name == following and end <= start and not text[end:start].strip():
                    adjacent.add(name)
        return cls(frozenset(cuts), frozenset(punctuated), frozenset(adjacent))

    def mend(self, text: str, entities: list[FoundEntity]) -> list[FoundEntity]:
        """Trims punctuation, completes compounds, and joins the parts of one value."""
        compounds, mended = _compounds(text) if entities else {}, list[FoundEntity]()
        for entity in entities:
            name, start, end = entity[:3]
            marks = " " + "".join(c for c in _PUNCTUATION if name + c not in self.punctuated)
            end = start + len(text[start:end].rstrip(marks))
            start = end - len(text[start:end].lstrip(marks.replace(".", "")))
            if start == end:
                continue
            if start in compounds and _shape(text, start) not in self.cuts:
                start = compounds[start][0]
            if end in compounds and _shape(text, end) not in self.cuts:
                end = compounds[end][1]
            entity = entity._replace(start=start, end=end)
            if mended and (joined := self._joined(text, mended[-1], entity)):
                mended[-1] = joined
            else:
                mended.append(entity)
        return [entity._replace(value=text[entity.start : entity.end]) for entity in mended]

    def _joined(self, text: str, first: FoundEntity, second: FoundEntity) -> FoundEntity | None:
        """One entity for two that overlap, or that are neighbours of one type."""
        same, overlap = first.title == second.title, second.start < first.end
        if not same and first[1:3] == second[1:3] and first.confidence == second.confidence:
            return None  # one slot that stands for two entities
        touching = not text[first.end : second.start].strip() and first.entity not in self.adjacent
        if not (overlap or (same and touching)):
            return None
        surer = max(first, second, key=lambda entity: entity.confidence)
        least = min(first.confidence, second.confidence)
        return surer._replace(start=first.start, end=max(first.end, second.end), confidence=least)


def _compounds(text: str) -> dict[int, tuple[int, int]]:
    """For each place strictly inside a compound, that compound's span."""
    spans = (found.span() for found in _COMPOUND.finditer(text) if not found[0].isalpha())
    return {place: span for span in spans for place in range(span[0] + 1, span[1])}


def _shape(text: str, edge: int) -> str:
    pair = text[edge - 1 : edge + 1].replace("’", "'")
    return "".join("0" if c.isdigit() else "a" if c.isalpha() else c for c in pair)
