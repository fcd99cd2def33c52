"""Tagger inputs that differ between two uses of one word: case, spacing, context and intent."""

from dataclasses import dataclass

import numpy as np
import regex

from jaxintent.pipeline.stages import Messages
from jaxintent.pipeline.tagger_inputs import Sentences
from jaxintent.text.tokens import offsets

SHAPE_FEATURES = 7
_DIGIT, _TOKEN = regex.compile(r"\d"), regex.compile(r"\S+")


@dataclass(frozen=True, eq=False)
class Context:
    """The encoder's token states from `layers`, standardised and projected."""

    layers: list[int]
    mean: np.ndarray
    components: np.ndarray

    def project(self, states: np.ndarray) -> np.ndarray:
        """Words past the encoder's length limit have zeros for states, and keep them."""
        return (states - self.mean) @ self.components * states.any(axis=1, keepdims=True)


def per_token(
    sentences: Sentences,
    messages: Messages,
    cased: bool,
    context: np.ndarray | None = None,
    intents: np.ndarray | None = None,
) -> Sentences:
    """Gives each running word its own row: its vector, `context`, its shape and `intents`.

    Row 0 stays the unknown word's.
    """
    vectors, features, numbers, lengths = sentences
    rows = np.insert(numbers, 0, 0)
    pairs = zip(messages.texts, messages.words, strict=True)
    shapes = [shape for text, words in pairs for shape in _shapes(text, words, cased)]
    columns = [np.array(shapes, np.float32).reshape(-1, SHAPE_FEATURES)]
    static = vectors[rows]
    static /= np.sqrt(
        np.square(static).sum(axis=1, keepdims=True) / max(static.shape[1], 1) + 1e-12
    )
    if context is not None and intents is not None:
        columns = [context, *columns, intents.repeat(lengths, axis=0)]
    wide = np.hstack([static, np.pad(np.hstack(columns, dtype=np.float32), [(1, 0), (0, 0)])])
    return Sentences(wide, features[rows], np.arange(1, len(rows)), lengths)


def _shapes(text: str, words: list[str], cased: bool) -> list[tuple[bool, ...]]:
    """Capitals, the spaces around each word, and what its whole token between spaces holds."""
    shapes: list[tuple[bool, ...]] = []
    cased, end_of_token, whole = cased and not text.isupper(), 0, (False, False, False)
    for number, (start, end) in enumerate(offsets(text, words)):
        if start >= end_of_token and (found := _TOKEN.search(text, start)):
            token, end_of_token = found[0], found.end()
            digits = bool(_DIGIT.search(token))
            whole = digits, digits and token.lower() != token.upper(), "@" in token
        word, glued = words[number], not text[start - 1 : start].isspace() and start > 0
        case = cased and number > 0 and word.istitle() and word != "I", cased and word[1:].isupper()
        shapes.append((*case, glued, end < end_of_token, *whole))
    return shapes
