"""Which checkpoint suits the data's language."""

from collections.abc import Sequence

import regex

from jaxintent.errors import InputError
from jaxintent.io.checkpoints import hub
from jaxintent.text.examples import Example
from jaxintent.text.tokens import Splitter, fold
from jaxintent.training.data import TrainingData

# English data sets have over 0.9 of their words in the English vocabulary, and others under 0.65.
_ENGLISH_SHARE = 0.75
_SAMPLE = 2000
_CODE = regex.compile(r"([a-z]{2,3}|english)([-_][a-z0-9]+)*")


def default_checkpoint(data: TrainingData) -> str:
    """By `language` if given. Else English only if both the files and their words say so."""
    if (language := data.language) is not None:
        if not _CODE.fullmatch(str(language).lower()):
            raise InputError(f"the language must be a code such as en or zh-CN, not {language!r}")
        english = is_english(language)
    else:
        english = all(map(is_english, data.definitions.languages)) and _fits_english(data.examples)
    return hub.DEFAULT_CHECKPOINT if english else hub.MULTILINGUAL_CHECKPOINT


def is_english(language: str) -> bool:
    return regex.split(r"[-_]", language.lower())[0] in ("en", "eng", "english")


def _fits_english(examples: Sequence[Example]) -> bool:
    words = []
    for example in examples[:: 1 + len(examples) // _SAMPLE]:
        text = example.text
        for entity in example.entities:  # Names are foreign in any language.
            text = text[: entity.start].ljust(entity.end) + text[entity.end :]
        words += [fold(word) for word in Splitter().split(text) if word[0].isalpha()]
    number = hub.read_tokenizer(hub.DEFAULT_CHECKPOINT).id_of
    known = sum(word.isascii() and number(word) is not None for word in words)
    return known >= _ENGLISH_SHARE * len(words)
