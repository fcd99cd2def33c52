"""CLINC150's JSON and MASSIVE's JSON Lines."""

import re
from typing import Any

from jaxintent.errors import InputError
from jaxintent.io.formats.documents import Document
from jaxintent.io.formats.reading import Reading
from jaxintent.io.splits import SPLIT_WORDS, Mark
from jaxintent.text.examples import Entity, check_text
from jaxintent.text.predictions import FALLBACK_INTENT

_MASSIVE_SLOT = re.compile(r"\[([^\[\]:]++):([^\[\]]*+)\]")


def is_clinc(root: dict[str, Any]) -> bool:
    return bool(root) and all(key.removeprefix("oos_") in SPLIT_WORDS for key in root)


def read_clinc(document: Document, reading: Reading) -> None:
    """Its `oos` rows are out of scope, and join their split."""
    for key in sorted(document.root, key=lambda key: key.startswith("oos_")):
        for row in document.each(document.root, key, list):
            if len(row) != 2:
                raise InputError("expected a text and an intent", document.place(row))
            intent = FALLBACK_INTENT if row[1] == "oos" else row[1]
            split = SPLIT_WORDS[key.removeprefix("oos_")]
            reading.add(row[0], intent, (), document.place(row), Mark(split))


def massive_entities(text: str, annotated: str, place: str) -> list[Entity]:
    """`annotated` may be spaced unlike `text`, so places are counted without spaces."""
    check_text(text, place)
    check_text(annotated, place)
    visible = [at for at, character in enumerate(text) if not character.isspace()]
    parts = _MASSIVE_SLOT.split("".join(annotated.split()))
    if (
        "".join(p for n, p in enumerate(parts) if n % 3 != 1).lower()
        != "".join(text.split()).lower()
    ):
        raise InputError("'annot_utt' does not have the words of 'utt'", place)
    entities, seen = [], 0
    for before, name, words in zip(*[iter(parts)] * 3, strict=False):
        seen += len(before) + len(words)
        if words and seen <= len(visible):
            entities.append(Entity(name, visible[seen - len(words)], visible[seen - 1] + 1))
    return entities
