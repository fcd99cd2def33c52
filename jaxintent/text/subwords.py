"""A checkpoint's subword tokenizer (WordPiece, Unigram or BPE)."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer, Truncation
from tokenizers.models import WordPiece

from jaxintent.text.corpus import starts_of
from jaxintent.text.tokens import offsets


@dataclass(frozen=True, eq=False)
class SubwordTokenizer:
    """`definition` is the content of a `tokenizer.json`."""

    definition: bytes

    def encode(
        self, texts: Sequence[str], special: bool = False, limit: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The subword ids of all the texts end to end, and how many each text has.

        `special` adds the markers such as [CLS], and `limit` truncates each text.
        """
        truncation = Truncation(max_length=limit) if limit else None
        encodings = self._compiled.encode_batch(
            texts, add_special_tokens=special, padding=None, truncation=truncation
        )
        ids = [encoding.ids for encoding in encodings]
        lengths = np.fromiter(map(len, ids), np.int64, len(ids))
        return np.fromiter(chain.from_iterable(ids), np.int32), lengths

    def align(self, texts: Sequence[str], words: Sequence[list[str]]) -> tuple[np.ndarray, ...]:
        """For each word of each text, its first subword's position and the position after its last.

        The tokenizer gives no offsets, so the characters of each run between spaces are shared
        out among its subwords by their lengths.
        """
        runs = [text.split() for text in texts]
        flat = list(chain.from_iterable(runs))
        ids, counts = self.encode(flat)
        sizes, owners = (
            np.array(list(map(self._length, ids.tolist()))),
            np.arange(len(flat)).repeat(counts),
        )
        lengths = np.array(list(map(len, flat)))
        totals = np.bincount(owners, sizes, len(flat))
        within = (sizes.cumsum() - starts_of(totals)[owners]) / np.maximum(totals, 1)[owners]
        ends = starts_of(lengths)[owners] + within * lengths[owners]
        joined = list(map("".join, runs))
        spans = np.array([s for t, w in zip(joined, words, strict=True) for s in offsets(t, w)])
        bases = starts_of(np.array(list(map(len, joined)), int)).repeat(list(map(len, words)))
        starts, stops = spans.reshape(-1, 2).T + bases
        before = np.searchsorted(ends, bases + 1e-3)
        firsts, lasts = np.searchsorted(ends, starts + 1e-3), np.searchsorted(ends, stops - 1e-3)
        return firsts - before, np.maximum(firsts, lasts) + 1 - before

    def rank(self, word: str) -> int | None:
        """A whole word's place among the subwords, which are roughly in order of frequency."""
        forms = (self._word_mark + form for form in (word, word.capitalize()))
        ids = [found for found in map(self.id_of, forms) if found is not None]
        return max(min(ids) - self._first_word, 0) if ids else None

    def for_single_words(self) -> SubwordTokenizer:
        """Byte-level BPE, as in RoBERTa, knows a word by the space before it. This adds that."""
        definition = json.loads(self.definition)
        if (definition.get("pre_tokenizer") or {}).get("type") != "ByteLevel":
            return self
        definition["pre_tokenizer"]["add_prefix_space"] = True
        return SubwordTokenizer(json.dumps(definition).encode())

    def id_of(self, subword: str) -> int | None:
        return self._compiled.token_to_id(subword)

    def whole_words(self) -> list[str]:
        """The subwords that are words in themselves, in the vocabulary's order."""
        ids = self._compiled.get_vocab()
        subwords = sorted(ids, key=ids.__getitem__)
        mark = self._word_mark
        words = (subword.removeprefix(mark) for subword in subwords if subword.startswith(mark))
        return [word for word in words if word.isalnum()]

    def _length(self, number: int) -> int:
        subword = "?" if number == self.unknown_id else self._compiled.id_to_token(number) or ""
        return len(subword.removeprefix(self._word_mark or "##"))

    @cached_property
    def _word_mark(self) -> str:
        """What a subword that begins a word starts with."""
        return "" if self.is_wordpiece else "\u2581" if self.id_of("\u0120") is None else "\u0120"

    @cached_property
    def _first_word(self) -> int:
        """Markers and single characters come before the commonest word."""
        return self.id_of(f"{self._word_mark}the") or 0

    @cached_property
    def unknown_id(self) -> int | None:
        named = self.is_wordpiece and json.loads(self.definition)["model"]["unk_token"]
        return self.id_of(named or getattr(self._parsed.model, "unk_token", None) or "<unk>")

    @cached_property
    def is_wordpiece(self) -> bool:
        return isinstance(self._parsed.model, WordPiece)

    @cached_property
    def _parsed(self) -> Tokenizer:
        return Tokenizer.from_str(self.definition.decode())

    @cached_property
    def _compiled(self) -> CompiledTokenizer:
        return self._parsed.compile()
