"""Changes that make a clean example look as a customer might type it. Spans stay right."""

import random
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import regex

from jaxintent import Example
from jaxintent.training.augmentation import spliced

_KEYBOARD = "qwertyuiop", "asdfghjkl", "zxcvbnm"
# None of these is among the fillers that training adds.
_BEFORE = "hiya,", "good morning", "so yeah", "quick one:", "erm", "excuse me,"
_AFTER = "cheers", "many thanks", "plz", "if possible", "mate", "ty"

Perturbation = Callable[[Example, random.Random], Example]


def two_typos(example: Example, rng: random.Random) -> Example:
    """One edit in each of two words of three letters or more, in slots too."""
    words = [found.span() for found in regex.finditer(r"\b[a-zA-Z]{3,}\b", example.text)]
    for start, end in sorted(rng.sample(words, min(2, len(words))), reverse=True):
        slot = next((e for e in example.entities if e.start <= start and end <= e.end), None)
        first, last = (slot.start, slot.end) if slot else (start, end)
        text = (
            example.text[first:start] + _typo(example.text[start:end], rng) + example.text[end:last]
        )
        example = spliced(example, first, last, text, slot) or example
    return example


def capitals(example: Example, rng: random.Random) -> Example:
    text = rng.choice([str.upper, str.title, str.capitalize])(example.text)
    return replace(example, text=text) if len(text) == len(example.text) else example


def fillers(example: Example, rng: random.Random) -> Example:
    end = len(example.text)
    example = spliced(example, end, end, f" {rng.choice(_AFTER)}", None) or example
    return spliced(example, 0, 0, f"{rng.choice(_BEFORE)} ", None) or example


def punctuation(example: Example, rng: random.Random) -> Example:
    return replace(example, text=example.text + rng.choice([".", "?", "!!", "...", " :)", "??"]))


def with_values(values: Mapping[str, Sequence[str]]) -> Perturbation:
    """Fills each slot with one of `values` of its type, such as those that training never saw."""

    def perturb(example: Example, rng: random.Random) -> Example:
        for index in range(len(example.entities)):
            if choices := values.get((slot := example.entities[index]).entity):
                example = (
                    spliced(example, slot.start, slot.end, rng.choice(choices), slot) or example
                )
        return example

    return perturb


def _typo(word: str, rng: random.Random) -> str:
    """A dropped, swapped, extra or wrong letter. Half of the new letters are the next key."""
    at = rng.randrange(len(word) - 1)
    row = next(row for row in _KEYBOARD if word[at].lower() in row)
    key = row.index(word[at].lower())
    letter = rng.choice(rng.choice([row[max(key - 1, 0) : key + 2], string.ascii_lowercase]))
    head, pair, tail = word[:at], word[at : at + 2], word[at + 2 :]
    edits = rng.choice(pair), pair[::-1], pair[0] + letter + pair[1], letter + pair[1]
    return head + rng.choice(edits) + tail
