"""A lexicon: synonyms, antonyms and classes of related words."""

from collections.abc import Sequence
from dataclasses import dataclass

Pair = tuple[str, str]


@dataclass(frozen=True, repr=False)
class Lexicon:
    """Pairs of synonyms, pairs of antonyms, and classes of related words. `a + b` merges two.

    A merged lexicon remembers its `parts`, so that a report can give each one's share by `name`.
    A word with no vector takes that of its lower-case form, unless `exact_case` is set.
    """

    synonyms: Sequence[Pair] = ()
    antonyms: Sequence[Pair] = ()
    related: Sequence[Sequence[str]] = ()
    name: str = "lexicon"
    exact_case: bool = False
    parts: tuple[Lexicon, ...] = ()

    def __add__(self, other: Lexicon) -> Lexicon:
        return Lexicon(
            [*self.synonyms, *other.synonyms],
            [*self.antonyms, *other.antonyms],
            [*self.related, *other.related],
            parts=(*self.sources, *other.sources),
        )

    def __bool__(self) -> bool:
        return bool(self.synonyms or self.antonyms or self.related)

    def __repr__(self) -> str:
        sizes = len(self.synonyms), len(self.antonyms), len(self.related)
        return "Lexicon({} synonym pairs, {} antonym pairs, {} classes)".format(*sizes)

    @property
    def sources(self) -> tuple[Lexicon, ...]:
        return self.parts or ((self,) if self else ())
