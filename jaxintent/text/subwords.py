"""A checkpoint's subword tokenizer (WordPiece, Unigram or BPE)."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer, Truncation
from tokenizers.models import WordPiece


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
        mark = "" if self.is_wordpiece else "\u0120" if "\u0120" in ids else "\u2581"
        words = (subword.removeprefix(mark) for subword in subwords if subword.startswith(mark))
        return [word for word in words if word.isalnum()]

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
