"""Reads lexicons, recognising each format by its content."""

from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path

from jaxintent.errors import InputError
from jaxintent.io.archives import open_text
from jaxintent.io.lexicons import ppdb, roget, word_lists
from jaxintent.io.lexicons.word_lists import PARTS_OF_SPEECH, data_lines
from jaxintent.io.lexicons.wordnet import read_wordnet
from jaxintent.text.lexicon import Lexicon, Pair


def read_lexicon(
    *,
    synonyms: Iterable[str | Path] = (),
    antonyms: Iterable[str | Path] = (),
    related: Iterable[str | Path] = (),
    wordnet: bool | str | Path = False,
    parts_of_speech: Collection[str] | None = None,
) -> Lexicon:
    """Merges the files into one lexicon. `wordnet` is WordNet's folder, or True to find it."""
    _check_parts(parts_of_speech)
    lexicons = [
        *map(read_synonyms, _paths(synonyms)),
        *map(read_antonyms, _paths(antonyms)),
        *(read_related(path, parts_of_speech) for path in _paths(related)),
    ]
    if wordnet:
        lexicons.append(read_wordnet(None if wordnet is True else wordnet, parts_of_speech))
    return sum(lexicons, Lexicon())


def read_synonyms(path: str | Path) -> Lexicon:
    """Reads a pair of words from each line, or PPDB 2.0's `Equivalence` rules."""
    return Lexicon(synonyms=_read_pairs(Path(path), "Equivalence"), name=Path(path).name)


def read_antonyms(path: str | Path) -> Lexicon:
    """Reads a pair of words from each line, or PPDB 2.0's `Exclusion` rules."""
    return Lexicon(antonyms=_read_pairs(Path(path), "Exclusion"), name=Path(path).name)


def read_related(path: str | Path, parts_of_speech: Collection[str] | None = None) -> Lexicon:
    """Reads a class of related words from each line, or from each head of Roget's Thesaurus.

    `parts_of_speech` drops the classes that are marked with any other part of speech.
    """
    _check_parts(parts_of_speech)
    path = Path(path)
    with open_text(path) as file:
        text = file.read()
    if roget.is_roget(text):
        classes = roget.classes(text)
    else:
        classes = word_lists.classes(data_lines(text.split("\n")), path)
    parts = PARTS_OF_SPEECH.values() if parts_of_speech is None else parts_of_speech
    related = [words for part, words in classes if part is None or part in parts]
    if not any(len(words) > 1 for words in related):
        among = "" if parts_of_speech is None else f" among {', '.join(parts)}"
        raise InputError(f"found no class of two or more words{among}; a line is a class", path)
    return Lexicon(related=related, name=path.name)


def _read_pairs(path: Path, ppdb_relation: str) -> list[Pair]:
    with open_text(path) as text:
        rest = data_lines(text)
        opening = next(rest, None)
        lines = chain([opening] if opening else [], rest)
        if opening and ppdb.is_ppdb(opening[1]):
            pairs, kind = list(ppdb.pairs(lines, path, ppdb_relation)), ppdb_relation
        else:
            pairs, kind = list(word_lists.pairs(lines, path)), "word"
    if not pairs:
        raise InputError(f"the file holds no {kind} pairs", path)
    return pairs


def _paths(paths: Iterable[str | Path]) -> Iterable[str | Path]:
    return [paths] if isinstance(paths, str | Path) else paths


def _check_parts(parts_of_speech: Collection[str] | None) -> None:
    for part in parts_of_speech or ():
        if part not in PARTS_OF_SPEECH.values():
            raise word_lists.unknown_part_of_speech(part)
