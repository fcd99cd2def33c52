"""A lexicon as pairs of rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product

import numpy as np

from jaxintent.text.lexicon import Lexicon, Pair
from jaxintent.text.vectors import WordVectors

# The smallest classes are listed as pairs up to this many; the others are worked in tiles.
LISTED_PAIRS = 2_000_000
_TILE = 256


@dataclass(frozen=True)
class Share:
    """What one lexicon gave to one term. For classes, `kept` counts classes and `unknown` words."""

    lexicon: str
    term: str
    words: int
    kept: int
    unknown: int
    self_pairs: int = 0
    repeats: int = 0


@dataclass(frozen=True)
class Constraints:
    """Pairs are `[pairs, 2]`: distinct, with the lower row first."""

    synonyms: np.ndarray
    antonyms: np.ndarray
    related: np.ndarray
    large_classes: list[np.ndarray]
    shares: list[Share]


def constraints_of(lexicon: Lexicon, vectors: WordVectors) -> Constraints:
    found: dict[str, list[np.ndarray]] = {"synonyms": [], "antonyms": [], "related": []}
    shares = []
    for source in lexicon.sources:
        for term in ("synonyms", "antonyms"):
            if listed := getattr(source, term):
                pairs, share = _pair_rows(source, term, listed, vectors)
                found[term].append(pairs)
                shares.append(share)
        if source.related:
            classes, share = _class_rows(source, vectors)
            found["related"] += classes
            shares.append(share)

    classes = sorted(found["related"], key=len)
    small = int(np.sum(np.cumsum([len(c) * (len(c) - 1) // 2 for c in classes]) <= LISTED_PAIRS))
    related = [c[np.column_stack(np.triu_indices(len(c), 1))] for c in classes[:small]]
    synonyms, antonyms = _distinct(found["synonyms"]), _distinct(found["antonyms"])
    return Constraints(synonyms, antonyms, _distinct(related), classes[small:], shares)


def among(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each pair is one of the others."""
    return np.isin(_keys(pairs), _keys(others))


def in_a_class(pairs: np.ndarray, classes: Sequence[np.ndarray]) -> np.ndarray:
    """Whether each pair's words share one of the classes."""
    shared = np.zeros(len(pairs), bool)
    for members in classes:
        shared |= np.isin(pairs, members, kind="table").all(axis=1)
    return shared


def tiled(classes: Sequence[np.ndarray], words: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of the kernel's `Classes`."""
    blocks: list[np.ndarray] = []
    tiles: list[tuple[int, int, int]] = []
    membership = np.zeros((words, len(classes)), bool)
    for number, members in enumerate(classes):
        membership[members, number] = True
        first = len(blocks)
        padded = np.pad(members, (0, -len(members) % _TILE), constant_values=-1)
        blocks += list(padded.reshape(-1, _TILE))
        tiles += product(range(first, len(blocks)), range(first, len(blocks)), [number])
    return np.array(blocks, np.int32), np.array(tiles, np.int32), membership


def _pair_rows(
    source: Lexicon, term: str, listed: Sequence[Pair], vectors: WordVectors
) -> tuple[np.ndarray, Share]:
    rows = vectors.rows(chain.from_iterable(listed), not source.exact_case).reshape(len(listed), 2)
    known = rows[(rows >= 0).all(axis=1)]
    different = known[known[:, 0] != known[:, 1]]
    pairs = _distinct([different])
    dropped = -np.diff([len(rows), len(known), len(different), len(pairs)])
    return pairs, Share(source.name, term, len(np.unique(pairs)), len(pairs), *dropped.tolist())


def _class_rows(source: Lexicon, vectors: WordVectors) -> tuple[list[np.ndarray], Share]:
    rows = [vectors.rows(members, not source.exact_case) for members in source.related]
    unknown = sum(int((members < 0).sum()) for members in rows)
    classes = [known for members in rows if len(known := np.unique(members[members >= 0])) > 1]
    words = len(np.unique(np.concatenate([[], *classes])))
    return classes, Share(source.name, "related", words, len(classes), unknown)


def _keys(pairs: np.ndarray) -> np.ndarray:
    return pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]


def _distinct(lists: list[np.ndarray]) -> np.ndarray:
    pairs = np.sort(np.concatenate([np.empty((0, 2), np.int32), *lists]), axis=1)
    return pairs[np.unique(_keys(pairs), return_index=True)[1]]
