"""Finds inconsistent annotation: a value that is tagged in one row and bare in similar ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jaxintent.text.examples import Example
from jaxintent.text.tokens import Splitter, fold, offsets

_MAX_WORDS = 4


class BareValue(NamedTuple):
    example: Example
    value: str
    entity: str
    tagged_in: Example


def bare_values(examples: Sequence[Example]) -> Iterator[BareValue]:
    """Rows are similar if they share the intent, or the words on both sides of the value.

    A value that similar rows leave bare over three times as often as they tag it is an ordinary
    word, as "me" is in a bot that knows one song of that name.
    """
    tagged: dict[tuple, list[tuple[str, Example]]] = defaultdict(list)
    for example in examples:
        for keys, start, end in _phrases(example) if example.entities else ():
            for name in (name for *span, name in example.spans() if span == [start, end]):
                for key in keys:
                    tagged[key].append((name, example))
    values, bare = {key[0] for key in tagged}, defaultdict(list)
    for example in examples if tagged else ():
        for keys, start, end in _phrases(example, values):
            covered = any(e.start < end and start < e.end for e in example.entities)
            if not covered and (known := [key for key in keys if key in tagged]):
                key = known[0]
                bare[key].append(BareValue(example, example.text[start:end], *tagged[key][0]))
    for key, found in bare.items():
        if len(found) <= 3 * len(tagged[key]):
            yield from found


def _phrases(
    example: Example, among: set[str] | None = None
) -> Iterator[tuple[list[tuple], int, int]]:
    """Each short run of words, with its span and the keys under which rows count as similar."""
    typed = Splitter().split(example.text)
    words, spans = ["", *map(fold, typed), ""], offsets(example.text, typed)
    for first in range(1, len(words) - 1):
        for stop in range(first + 1, min(first + _MAX_WORDS + 1, len(words))):
            value, around = " ".join(words[first:stop]), (words[first - 1], words[stop])
            if among is None or value in among:
                keys = [(value, example.intent), *[(value, around)] * any(around)]
                yield keys, spans[first - 1][0], spans[stop - 2][1]
