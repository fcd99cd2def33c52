"""CLINC150's JSON and MASSIVE's JSON Lines."""

import re

from jaxintent.errors import InputError
from jaxintent.io.formats.documents import read_json
from jaxintent.io.formats.reading import File, Format, Reading, signature
from jaxintent.io.splits import Mark, row_split
from jaxintent.text.examples import Entity, check_text
from jaxintent.text.predictions import FALLBACK_INTENT

_MASSIVE_SLOT = re.compile(r"\[([^\[\]:]++):([^\[\]]*+)\]")
_CLINC_SIGN = r'\A\s*\{\s*"(oos_)?(train|val|dev|test)\w*"\s*:\s*\[\s*[\[\]]'


def _read_clinc(file: File, reading: Reading) -> None:
    """The rows under `oos_train` and the like are out of scope, and join the split they name."""
    document = read_json(file, reading)
    for key in sorted(document.root, key=lambda key: key.startswith("oos_")):
        split = row_split(key, f"{file}:1")
        for row in document.each(document.root, key, list):
            if len(row) != 2:
                raise InputError("expected a text and an intent", document.place(row))
            intent = FALLBACK_INTENT if row[1] == "oos" else row[1]
            reading.add(row[0], intent, (), document.place(row), Mark(split))


def massive_entities(text: str, annotated: str, place: str) -> list[Entity]:
    """Finds the slots of `annotated` in `text`. Their spacing may differ, so spaces are ignored."""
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


CLINC = Format("CLINC150", _read_clinc, signature("json", _CLINC_SIGN))
