"""Word tokenization. Each word is a substring of the text as typed, so offsets can be recovered."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

import regex

from jaxintent.text.examples import Example

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# A run of letters with their marks, a run of digits, or any other one visible character.
_WORD = regex.compile(
    rf"[a-zA-Z]++(?![^\x00-\x7f])|[\p{{L}}--{UNSPACED}][[\p{{L}}\p{{M}}\u200c\u200d]--{UNSPACED}]*"
    r"|\d+|(?![\s\p{Cc}\p{Cf}])\X",
    regex.VERSION1,
)
_TREEBANK_WORD = regex.compile(
    r"(?i:[a-z]+?(?=n['’]t\b)|(?<=[a-z])(?:n['’]t|['’](?:[smd]|re|ve|ll))\b)|\d+(?:[.,:]\d+)+|"
    + _WORD.pattern,
    regex.VERSION1,
)
_ENGLISH = {"the", "my", "to", "is", "for", "what", "you", "of", "and", "it", "i", "how", "with"}
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def fold(word: str) -> str:
    """The form under which a word is looked up."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word).lower().translate(_STRAIGHT_QUOTES)


def plain_form(text: str) -> str:
    """The same for texts that differ only in letter case and spacing."""
    return " ".join(fold(text).split())


def looks_english(texts: Iterable[str]) -> bool:
    """Whether English function words make up a twentieth of the words, with no dictionary."""
    words = [word for text in islice(texts, 2000) for word in text.lower().split()]
    return 20 * sum(word in _ENGLISH for word in words) >= len(words)


def treebank_words(text: str) -> list[str]:
    """Words as GloVe's files list them: `don't` is `do` and `n't`, and `3.5` is one word."""
    return _TREEBANK_WORD.findall(text)


def offsets(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Where each of a text's words starts and ends."""
    found, end = [], 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        found.append((start, end))
    return found


@dataclass(frozen=True)
class Splitter:
    """Splits text into words, and splits a word further where training slots ended inside it.

    `cuts` holds those places for each such word. `prefixes` and `suffixes` were cut from several
    words, as Korean particles are, and so are cut from new words too.
    """

    on_spaces: bool = False
    cuts: dict[str, list[int]] = field(default_factory=dict)
    prefixes: Sequence[str] = ()
    suffixes: Sequence[str] = ()

    @classmethod
    def learn(cls, examples: Sequence[Example], on_spaces: bool = False) -> Splitter:
        plain = cls(on_spaces)
        starts: dict[str, set[int]] = defaultdict(set)
        ends: dict[str, set[int]] = defaultdict(set)
        for example in examples:
            text = example.text
            for start, end, _ in example.spans():
                for edge, cuts in ((start, starts), (end, ends)):
                    if 0 < edge < len(text) and " " not in text[edge - 1 : edge + 1]:
                        for left, right in offsets(text, plain.split(text)):
                            if left < edge < right:
                                cuts[_key(text[left:right])].add(edge - left)
        if not (starts or ends):
            return plain
        words = {_key(word) for example in examples for word in plain.split(example.text)}
        heads = (word[:cut] for word in starts for cut in starts[word])
        tails = (word[cut:] for word in ends for cut in ends[word])
        affixes = _usual(heads, words, str.startswith), _usual(tails, words, str.endswith)
        all_cuts = {word: sorted(starts[word] | ends[word]) for word in sorted({*starts, *ends})}
        return cls(on_spaces, all_cuts, *affixes)

    def split(self, text: str) -> list[str]:
        words = text.split() if self.on_spaces else _WORD.findall(text)
        return [part for word in words for part in self._cut(word)] if self.cuts else words

    def _cut(self, word: str) -> list[str]:
        key = _key(word)
        cuts = self.cuts.get(key) or [
            *[len(prefix) for prefix in self.prefixes if key.startswith(prefix)][:1],
            *[len(key) - len(suffix) for suffix in self.suffixes if key.endswith(suffix)][:1],
        ]
        if not cuts:
            return [word]
        return [word[start:end] for start, end in pairwise(sorted({0, *cuts, len(word)}))]


def _key(word: str) -> str:
    """Lower case, where that keeps the length."""
    return lower if len(lower := word.lower()) == len(word) else word


def _usual(affixes: Iterable[str], words: set[str], has: Callable[[str, str], bool]) -> list[str]:
    """Those cut from two words or more, and from half of all that have them. Longest first."""
    usual = [
        affix
        for affix, count in Counter(affixes).items()
        if count >= 2 and 2 * count >= sum(has(word, affix) for word in words)
    ]
    return sorted(usual, key=lambda affix: (-len(affix), affix))
