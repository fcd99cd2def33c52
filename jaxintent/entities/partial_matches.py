"""Partial gazetteer matching, in which "rolling stones" stands for "the rolling stones"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import regex

from jaxintent.text.tokens import plain_form

_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\w+")
_MAX_SLOT_WORDS = 20


class PartialMatcher:
    """Matches a text whose words are, in order, at least the share `strictness` of a value's."""

    def __init__(self, values: Iterable[str], strictness: float) -> None:
        self._strictness = strictness
        self._by_word: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        for words, value in sorted(((_words(v), v) for v in values), key=lambda row: len(row[0])):
            for word in set(words):
                self._by_word[word].append((words, value))

    def completion(self, text: str) -> str | None:
        """Returns the shortest value that the text matches, or None."""
        words = _words(text)
        for whole, value in min((self._by_word.get(w, []) for w in words), key=len, default=[]):
            rest = iter(whole)
            if len(words) / len(whole) >= self._strictness and all(w in rest for w in words):
                return value
        return None


def word_runs(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yields the span of each run of words in `text[start:end]`, the longest first."""
    words = list(_WORD.finditer(text, start, end))[:_MAX_SLOT_WORDS]
    for length in range(len(words), 0, -1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            yield first.start(), last.end()


def _words(text: str) -> list[str]:
    return _WORD.findall(plain_form(text))
