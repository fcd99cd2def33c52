"""Reads WordNet's database files: `data.noun`, `data.verb`, `data.adj` and `data.adv`."""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from jaxintent.errors import InputError
from jaxintent.io.archives import numbered_lines
from jaxintent.io.catalogue import catalogue
from jaxintent.text.lexicon import Lexicon, Pair

FILES = {"noun": "data.noun", "verb": "data.verb", "adjective": "data.adj", "adverb": "data.adv"}
SYSTEM_FOLDER = Path("/usr/share/wordnet")
ANTONYM, HYPONYM, SIMILAR, SATELLITE = "!", "~", "&", "s"


class Synset(NamedTuple):
    words: list[str]
    # Each is a word of this synset, the offset of another synset, and its antonym's index there.
    antonyms: list[tuple[str, str, int]]
    # The offsets of its hyponyms or, for a head adjective, of its satellites.
    narrower: list[str]


def read_wordnet(
    folder: str | Path | None = None, parts_of_speech: Collection[str] | None = None
) -> Lexicon:
    """Reads antonyms, synonyms within each synset, and a class of each synset and its hyponyms.

    Only single words are kept. `parts_of_speech` limits the classes, not the pairs.
    """
    database = _find(folder)
    synonyms: list[Pair] = []
    antonyms: list[Pair] = []
    related: list[list[str]] = []
    for part, name in FILES.items():
        synsets = _read_synsets(database / name)
        for synset in synsets.values():
            synonyms += combinations(_single(synset.words), 2)
        try:
            antonyms += _antonyms(synsets)
            if parts_of_speech is None or part in parts_of_speech:
                related += _classes(synsets)
        except LookupError:
            cause = "a pointer leads nowhere: the file is damaged or cut short"
            raise InputError(cause, database / name) from None
    return Lexicon(synonyms, antonyms, related, name="WordNet", exact_case=True)


def _find(folder: str | Path | None) -> Path:
    if folder is None:
        usual = [os.environ.get("WNSEARCHDIR"), SYSTEM_FOLDER, catalogue()["wordnet"].path]
        candidates = [Path(each) for each in usual if each]
    else:
        candidates = [Path(folder), Path(folder, "dict")]
    for candidate in candidates:
        if (candidate / FILES["noun"]).is_file():
            return candidate
    advice = "run `jaxintent download wordnet`, or install Debian's wordnet-base"
    raise InputError(f"found no WordNet database ({FILES['noun']}); {advice}", folder)


def _read_synsets(path: Path) -> dict[str, Synset]:
    synsets = {}
    for number, line in numbered_lines(path):
        offset, *fields = line.partition("|")[0].split() or [""]
        if offset.isdigit() and len(offset) < 8:  # Skips the licence's numbered lines.
            continue
        try:
            synsets[offset] = _synset(fields)
        except ValueError, IndexError:
            raise InputError("this is not a WordNet synset", f"{path}:{number}") from None
    return synsets


def _synset(fields: list[str]) -> Synset:
    """Fields: file, type, word count, (word, id)..., pointer count, (kind, offset, pos, ends)..."""
    end = 3 + 2 * int(fields[2], 16)
    # An adjective may carry its position, as in "galore(ip)".
    synset = Synset([word.partition("(")[0] for word in fields[3:end:2]], [], [])
    for start in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
        kind, offset, _, ends = fields[start : start + 4]
        if kind == ANTONYM:
            # Words count from 1; 0 means the whole synset, for which its first word stands.
            source, target = (max(place - 1, 0) for place in bytes.fromhex(ends))
            synset.antonyms.append((synset.words[source], offset, target))
        elif kind == HYPONYM or (kind == SIMILAR and fields[1] != SATELLITE):
            synset.narrower.append(offset)
    return synset


def _antonyms(synsets: dict[str, Synset]) -> Iterator[Pair]:
    for synset in synsets.values():
        for word, offset, place in synset.antonyms:
            opposite = synsets[offset].words[place]
            if "_" not in word + opposite:
                yield word, opposite


def _classes(synsets: dict[str, Synset]) -> Iterator[list[str]]:
    for synset in synsets.values():
        if synset.narrower:
            family = [synset, *(synsets[offset] for offset in synset.narrower)]
            words = _single(word for member in family for word in member.words)
            if len(words) > 1:
                yield words


def _single(words: Iterable[str]) -> list[str]:
    return [word for word in dict.fromkeys(words) if "_" not in word]
