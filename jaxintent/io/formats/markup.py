"""Entities written inside a text, as Rasa writes them."""

import json
import re
from collections.abc import Iterable
from typing import Any

from jaxintent.errors import InputError
from jaxintent.text.examples import MAX_CHARACTERS, Entity, check_text

# [text](type), [text](type:value), and the start of [text]{...} or [text][{...}].
_MARKUP = re.compile(
    r"\[([^\[\]]++)\](?:\(([^:()\[\]]++)(?::(?!//)([^)]{1,1000}+))?\)"
    r"""|(?=(?:\[\s*+)?\{\s*+(?:["'“‘]|entity\b)))"""
)
_decode = json.JSONDecoder().raw_decode

Chunk = tuple[str, list[Entity]]  # A stretch of text and its entities, whose offsets are ignored.


def parse_markup(marked: str, place: str) -> tuple[str, list[Entity]]:
    """Returns the plain text and its entities. Other brackets, as in `grid[1][2]`, are text."""
    if "]" not in marked:
        return marked, []
    if len(marked) > 20 * MAX_CHARACTERS:
        check_text(marked, place)
    plain, entities, end = "", [], 0
    while match := _MARKUP.search(marked, end):
        text, name, value = match.groups()
        plain += marked[end : match.start()] + text
        span = len(plain) - len(text), len(plain)
        if name:
            entities.append(Entity(name.strip(), *span, value and value.strip()))
            end = match.end()
        else:
            try:
                fields, end = _decode(marked, match.end())
            except ValueError, RecursionError:
                cause = f"what follows [{text}] is not JSON; it needs straight double quotes"
                raise InputError(cause, place) from None
            items = fields if isinstance(fields, list) else [fields]
            entities += [_entity(item, text, span, place) for item in items]
    return plain + marked[end:], entities


def joined(chunks: Iterable[Chunk]) -> tuple[str, list[Entity]]:
    texts, entities, start = [], [], 0
    for text, found in chunks:
        end = start + len(text)
        entities += [Entity(e.entity, start, end, e.value, e.role, e.group) for e in found]
        texts.append(text)
        start = end
    return "".join(texts), entities


def _entity(fields: Any, text: str, span: tuple[int, int], place: str) -> Entity:
    name = fields.get("entity") if isinstance(fields, dict) else None
    if not (isinstance(name, str) and name):
        raise InputError(f'what follows [{text}] needs an "entity"', place)
    role, group = (None if fields.get(k) is None else str(fields[k]) for k in ("role", "group"))
    return Entity(name.strip(), *span, fields.get("value"), role, group)
