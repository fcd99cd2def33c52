"""Keeps "don't send it" from being answered as "send it"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from jaxintent.text.negation import ANY_NEGATION, Negation, find_negation
from jaxintent.text.tokens import Splitter, fold, looks_english

_MOSTLY_NEGATIVE = 0.3  # of an intent's examples, as for `deny` or a complaint


@dataclass(frozen=True, eq=False)
class NegationGuard:
    """An intent is overruled if a negated clause would get it in the affirmative too."""

    english: bool
    negated: list[frozenset[str]]  # for each intent, the content words that its examples negate
    negative: list[bool]  # for each intent, whether many of its examples hold a negation

    @classmethod
    def learn(cls, texts: Sequence[str], intents: np.ndarray, classes: int) -> NegationGuard:
        english, negated = looks_english(texts), [set[str]() for _ in range(classes + 1)]
        for text, intent in zip(texts, intents.tolist(), strict=True):
            for cue in ANY_NEGATION.finditer(text):
                negated[intent].update(
                    filter(_is_content, Splitter().split(fold(text[cue.end() :]))[:3])
                )
        shares = np.bincount(intents, [bool(ANY_NEGATION.search(text)) for text in texts])
        negative = (shares / np.bincount(intents) >= _MOSTLY_NEGATIVE)[:classes].tolist()
        return cls(english, list(map(frozenset, negated[:classes])), negative)

    def overrule(
        self,
        texts: Sequence[str],
        probabilities: np.ndarray,
        classify: Callable[[list[str]], tuple[np.ndarray, np.ndarray]],
    ) -> list[int]:
        """Puts a negative runner-up such as `deny` first, in place, or returns the row to refuse.

        `classify` gives texts' probabilities, and whether each is in scope.
        """
        suspects: dict[int, Negation] = {}
        for row, (text, best) in enumerate(zip(texts, probabilities.argmax(axis=1), strict=True)):
            found = not self.negative[best] and find_negation(text, self.english)
            if found and self.negated[best].isdisjoint(found.scope):
                suspects[row] = found
        if not suspects:
            return []
        answers, in_scope = classify([text for found in suspects.values() for text in found[:2]])
        refused, verdicts = [], np.where(in_scope, answers.argmax(axis=1), -1).reshape(-1, 2)
        for row, (affirmative, rest) in zip(suspects, verdicts, strict=True):
            best, *others = np.argsort(-probabilities[row], kind="stable")[:2]
            if affirmative != best or rest == best:
                continue
            if others and self.negative[others[0]]:
                probabilities[row, [best, *others]] = probabilities[row, [*others, best]]
            else:
                refused.append(row)
        return refused


def _is_content(word: str) -> bool:
    return not word.isascii() or (word.isalpha() and len(word) > 2 and word not in _FUNCTION_WORDS)


_FUNCTION_WORDS = {
    "the",
    "that",
    "this",
    "you",
    "any",
    "for",
    "very",
    "really",
    "want",
    "need",
    "feel",
}
