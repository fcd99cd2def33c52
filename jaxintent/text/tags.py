"""The one place that knows BIO tags.

For entity type number k, counted from 0, B is tag 2k + 1 and I is 2k + 2. O is tag 0.
"""

import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from jaxintent.errors import DataWarning, InputError
from jaxintent.text.examples import Entity, Example, label_parts

OUTSIDE = 0
_BESIDE = "\x1e"


def tag_count(type_count: int) -> int:
    return 2 * type_count + 1


def allowed_transitions(tags: int) -> np.ndarray:
    """[tags + 1, tags]: may the column's tag follow the row's? The last row is the start."""
    before, after = np.arange(tags + 1)[:, None], np.arange(tags)
    return ~_is_inside(after) | (before == after) | (before == after - 1)


def merged_slots(example: Example) -> list[tuple[int, int, str]]:
    """Slots of one span become one, with a name that `slot_kinds` takes apart."""
    if len(slots := example.slots()) < 2:
        return slots
    spans = groupby(slots, key=lambda slot: slot[:2])
    return [(start, end, _BESIDE.join(slot[2] for slot in same)) for (start, end), same in spans]


def slot_kinds(name: str) -> list[tuple[str, str | None, str | None]]:
    """The type, role and group of each entity that a slot stands for."""
    return list(map(label_parts, name.split(_BESIDE)))


def slot_names(examples: Sequence[Example]) -> list[str]:
    return sorted({name for example in examples for _, _, name in merged_slots(example)})


def tags_of(
    example: Example, offsets: Sequence[tuple[int, int]], types: Mapping[str, int]
) -> list[int]:
    """A tag for each word. Of two slots that overlap, the longer is kept, with a warning."""
    tags = [OUTSIDE] * len(offsets)
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    for start, end, name in sorted(merged_slots(example), key=lambda span: span[0] - span[1]):
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        if first >= stop or any(tags[first:stop]):
            cause = "holds no word" if first >= stop else "overlaps another slot"
            place = example.place or repr(example.text)
            name = slot_kinds(name)[0][0]
            message = f"{place}: the {name!r} at [{start}, {end}) {cause} and is not learned"
            warnings.warn(message, DataWarning, stacklevel=2)
        else:
            tags[first:stop] = [2 * types[name] + 1] + [2 * types[name] + 2] * (stop - first - 1)
    return tags


def chunks(tags: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cuts valid tags into slots and single outside words: first place, stop, and type or -1."""
    firsts = np.flatnonzero(~_is_inside(tags))
    return firsts, np.append(firsts, len(tags))[1:], (tags[firsts] - 1) // 2


def entities_of(
    tags: Sequence[str], offsets: Sequence[tuple[int, int]], place: str = ""
) -> tuple[Entity, ...]:
    """Reads written tags as conlleval does: an I that continues nothing begins a slot."""
    entities: list[Entity] = []
    open_type = None
    for tag, (start, end) in zip(tags, offsets, strict=True):
        prefix, name = tag[:2].upper(), tag[2:]
        if prefix == "O":
            open_type = None
            continue
        if prefix not in ("B-", "I-") or not name:
            raise InputError(f"{tag!r} is not a tag: expected O, B-type or I-type", place)
        if prefix == "I-" and name == open_type:
            start = entities.pop().start
        entities.append(Entity(name, start, end))
        open_type = name
    return tuple(entities)


def _is_inside(tags: np.ndarray) -> np.ndarray:
    return (tags > OUTSIDE) & (tags % 2 == 0)
