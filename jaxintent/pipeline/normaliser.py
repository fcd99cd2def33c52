"""The first stage: corrects spelling, and cleans up emoji and shouting, word for word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import regex

from jaxintent.encoders.word_table import WordTable
from jaxintent.text.examples import Example
from jaxintent.text.spelling import MAX_LETTERS, MIN_LETTERS, Speller
from jaxintent.text.tokens import UNSPACED, Splitter, fold, offsets

_MAX_LOOKUPS = 40  # of unknown words in one text, which bounds the work
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]")
# Skin tones, presentation selectors and gender signs.
_VARIANTS = regex.compile(r"\u200d[♀♂]|[\p{Emoji_Modifier}\ufe0e\ufe0f]")
_SPELLED = regex.compile(
    rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]{{{MIN_LETTERS},{MAX_LETTERS}}}", regex.V1
)
# A word with one of these beside it is part of a code, an address or a contraction.
_GLUED_BEFORE = regex.compile(r"(?<=[\w@#$/\\]|\w[.'’+:]|\d-)")
_GLUED_AFTER = regex.compile(r"[\w@/\\]|[.+:]\w|-\d|-\S*@|['’][tT]\b")
_SENTENCE_START = regex.compile(r"(?<=(^|[.!?\n])\W*)")
_MEANINGFUL = regex.compile(
    rf"\d|\p{{L}}[\p{{L}}\p{{M}}]|\p{{L}}.*\p{{L}}|{UNSPACED}|\p{{Hangul}}", regex.S
)


class Correction(NamedTuple):
    text: str
    start: int
    end: int
    corrected: str


class Normalised(NamedTuple):
    """`words` and `tagger_words` each have one entry for every word as typed."""

    text: str
    words: list[str]
    tagger_words: list[str]  # corrected only to the bot's own words, so that names stay as typed
    corrections: Sequence[Correction] = ()


@dataclass(frozen=True, eq=False)
class Normaliser:
    counts: dict[str, int]  # of the bot's words and emoji, in alphabetical order
    lone_marks: frozenset[str]  # training texts and slot values that hold no word
    dictionary: WordTable | None

    @classmethod
    def learn(
        cls,
        examples: Sequence[Example],
        other_texts: Iterable[str],
        splitter: Splitter,
        dictionary: WordTable | None,
    ) -> Normaliser:
        """`other_texts` are the bot's listed values and the names of its intents."""
        texts, others = [example.text for example in examples], list(other_texts)
        counts = Counter(_plain(word) for text in texts for word in splitter.split(text))
        counts |= Counter({_plain(word) for text in others for word in splitter.split(text)})
        kept = (word for word in counts if word[:1].isalpha() or _EMOJI.match(word))
        values = (e.text[slot.start : slot.end] for e in examples for slot in e.entities)
        marks = (
            _marks(text) for text in (*texts, *values, *others) if not _MEANINGFUL.search(text)
        )
        return cls({word: counts[word] for word in sorted(kept)}, frozenset(marks), dictionary)

    def normalise(self, text: str, typed: list[str]) -> Normalised:
        counts, shouting = self.counts, text.isupper()
        unknown = [at for at, word in enumerate(typed) if word.lower() not in counts]
        if not shouting and all(len(typed[at]) == 1 and typed[at].isascii() for at in unknown):
            return Normalised(text, typed, typed)
        words = [word.lower() for word in typed] if shouting else list(typed)
        tagger_words, corrections, spans = list(words), [], offsets(text, typed)
        for number, at in enumerate(unknown):
            word, (start, end) = words[at], spans[at]
            if _EMOJI.match(word):
                # To the encoder every emoji is the same unknown subword, so new ones are dropped.
                words[at] = tagger_words[at] = plain if (plain := _plain(word)) in counts else ""
            elif number < _MAX_LOOKUPS and _may_be_a_typo(word, text, start, end):
                meant = self._speller.correct(fold(word))
                if meant != fold(word):
                    words[at] = meant.capitalize() if word[0].isupper() else meant
                    tagger_words[at] = words[at] if meant in counts else word
                    corrections.append(Correction(typed[at], start, end, words[at]))
        ends = [0, *(end for _, end in spans)]
        parts = (text[a:b] + word for a, (b, _), word in zip(ends, spans, words, strict=False))
        return Normalised("".join(parts) + text[ends[-1] :], words, tagger_words, corrections)

    def is_stray(self, normalised: str) -> bool:
        """Whether a text is only marks, or one letter, that training never showed."""
        if _MEANINGFUL.search(normalised) or _EMOJI.search(normalised):
            return False
        return not normalised.strip() or _marks(normalised) not in self.lone_marks

    def is_lone_new_word(self, words: list[str]) -> bool:
        """Whether a text's only word is one that the bot does not have."""
        real = [word for word in words[:9] if word[:1].isalnum()]
        return len(real) == 1 and real[0].isalpha() and fold(real[0]) not in self.counts

    @cached_property
    def _speller(self) -> Speller:
        table = self.dictionary
        return (
            Speller(self.counts, table.rank, table.common_words)
            if table
            else Speller(self.counts, None, list)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_speller"}


def _may_be_a_typo(word: str, text: str, start: int, end: int) -> bool:
    """Names, which have a capital inside a sentence, and parts of codes are left alone."""
    if (
        not _SPELLED.fullmatch(word)
        or _GLUED_BEFORE.match(text, start)
        or _GLUED_AFTER.match(text, end)
    ):
        return False
    return word == word.lower() or (word.istitle() and bool(_SENTENCE_START.match(text, start)))


def _plain(word: str) -> str:
    return fold(word) if word[0].isalpha() else _VARIANTS.sub("", word)


def _marks(text: str) -> str:
    """The same for `?!`, `??!` and `!?`. Beside a letter, marks do not count."""
    characters = set(fold(text)) - set(" \t\n")
    return "".join(sorted(set(filter(str.isalpha, characters)) or characters))
