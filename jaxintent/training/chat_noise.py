"""Data augmentation for small bots: copies of each example as a customer might type it."""

import random
import string
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from jaxintent.text.examples import Example
from jaxintent.text.tokens import looks_english
from jaxintent.training.augmentation import MAX_CHARACTERS, spliced

_OPENERS = (
    "hi",
    "hi,",
    "hello,",
    "hey",
    "ok",
    "ok so",
    "um",
    "please",
    "pls",
    "yes,",
    "sorry,",
    "well",
)
_CLOSERS = (
    "please",
    "pls",
    "thanks",
    "thank you",
    "thx",
    "asap",
    "if you can",
    "ok",
    "for me",
    "lol",
)
# The chance that a slot gets another value, that two values are joined, and of each filler.
_SWAP, _JOIN, _FILL = 0.7, 0.1, 0.2


def noisy_copies(
    examples: Sequence[Example], copies: float, seed: int, times: Collection[str] = ()
) -> Iterator[tuple[int, Example]]:
    """About `copies` of each example, each with the number of the row that it was made from.

    A row's random numbers depend on its own text, so editing one row leaves the others' copies.
    Values of the types in `times` keep their digits, since other digits would give no real time.
    """
    values = defaultdict(list)
    for example in examples:
        for entity in example.entities:
            values[entity.entity].append(example.text[entity.start : entity.end].strip())
    english = looks_english(example.text for example in examples)
    # Outside English, the bot's own greetings and thanks are the fillers.
    short = (e.text for e in examples if not e.entities and len(e.text) < 16)
    own = [text for text in short if text.replace(" ", "", 1).isalpha()]
    fillers = (_OPENERS, _CLOSERS) if english else (own, own)
    for row, example in enumerate(examples):
        rng = random.Random(f"{seed} {example.text}")
        wanted = copies if example.entities else copies / 3
        for _ in range(int(wanted + rng.random()) if len(example.text) <= MAX_CHARACTERS else 0):
            copy = _with_other_values(example, values, times, rng)
            # A filler would outweigh a text of one word, and could change its intent.
            openers, closers = fillers if copy.entities or " " in copy.text else ((), ())
            yield row, _with_noise(copy, openers, closers, rng)


def _with_other_values(
    example: Example, values: dict[str, list[str]], times: Collection[str], rng: random.Random
) -> Example:
    for index in range(len(example.entities)):
        entity = example.entities[index]
        if rng.random() >= _SWAP:
            continue
        choices = values[entity.entity]
        value, second = rng.choice(choices), rng.choice(choices)
        joinable = len(set(choices)) > 3 and value != second and (value + second).isalpha()
        # Beside another slot, as a first name is, a longer value would blur where they meet.
        joinable &= all(
            1 not in (e.start - entity.end, entity.start - e.end) for e in example.entities
        )
        if any(map(str.isdigit, value)):
            value = value if entity.entity in times else _other_code(value, rng)
        elif joinable and rng.random() < _JOIN:
            value += rng.choice("  -") + second
        if len(value) <= MAX_CHARACTERS:
            example = spliced(example, entity.start, entity.end, value, entity) or example
    return example


def _other_code(value: str, rng: random.Random) -> str:
    """Other digits and, in a value with no lower case, other capitals."""
    changing = [string.digits, *[string.ascii_uppercase] * value.isupper()]
    return "".join(
        next((rng.choice(a) for a in changing if c in a and rng.random() < 0.3), c) for c in value
    )


def _with_noise(
    example: Example, openers: Sequence[str], closers: Sequence[str], rng: random.Random
) -> Example:
    def inserted(text: str, at: int) -> Example:
        return spliced(example, at, at, text, None) or example

    if openers and rng.random() < _FILL:
        example = inserted(f"{rng.choice(openers)} ", 0)
    if closers and rng.random() < _FILL:
        example = inserted(rng.choice([" ", " ", ", "]) + rng.choice(closers), len(example.text))
    if example.text[-1].isalnum() and rng.random() < _FILL:
        example = inserted(rng.choice("..?!"), len(example.text))
    if rng.random() < 0.4 and len(lower := example.text.lower()) == len(example.text):
        example = replace(example, text=lower)
    return example
