"""Data augmentation for built-in kinds and for answers to a form's question."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from jaxintent.entities.builtins import Builtins
from jaxintent.text.examples import Entity, Example
from jaxintent.text.sample_values import DATE, TIME_OF_DAY, sample_values
from jaxintent.training.augmentation import spliced

type Row = tuple[int, Example]  # a copy, with the number of the example that it was made from

_SAMPLE_SWAPPING, _BARE_ANSWERS, _OTHER_QUESTION = 0.3, 0.1, 0.3
_DATE_WITH_TIME = 0.2


def varied_copies(
    copies: Iterable[Row], examples: Sequence[Example], builtins: Builtins, seed: int
) -> Iterator[Row]:
    """The copies with values in new wordings and, if the examples have any, other questions."""
    sorts, locale = builtins.sorts, builtins.locale
    samples = {
        n: [t for sort in own for t in sample_values(sort, locale)] for n, own in sorts.items()
    }
    slots = sorted({entity.entity for example in examples for entity in example.entities})
    has_questions = any(example.expect for example in examples)
    for row, copy in copies:
        rng = random.Random(f"{seed} {copy.text}")
        for index in range(len(copy.entities)):
            entity = copy.entities[index]
            if (texts := samples.get(entity.entity)) and rng.random() < _SAMPLE_SWAPPING:
                copy = spliced(copy, entity.start, entity.end, rng.choice(texts), entity) or copy
        if rng.random() < _DATE_WITH_TIME:
            copy = _with_date_and_time(copy, sorts, locale, rng)
        if has_questions and copy.entities and rng.random() < _BARE_ANSWERS:
            yield row, _bare_answer(copy, rng)
        if has_questions and rng.random() < _OTHER_QUESTION:
            copy = replace(copy, expect=_other_question(copy, slots, rng))
        yield row, copy


def _with_date_and_time(
    example: Example, sorts: dict[str, list[str]], locale: str, rng: random.Random
) -> Example:
    """Puts a time after a lone date, or the reverse, in a bot that has a slot for each.

    Duckling finds "friday at 5" as one match, so the tagger must learn to cut it.
    """
    own = [
        (e, sorts[e.entity])
        for e in example.entities
        if {DATE, TIME_OF_DAY} & {*sorts.get(e.entity, ())}
    ]
    if len(own) != 1 or own[0][1] not in ([DATE], [TIME_OF_DAY]):
        return example
    entity, other = own[0][0], DATE if own[0][1] == [TIME_OF_DAY] else TIME_OF_DAY
    if not (name := next((name for name in sorts if sorts[name] == [other]), None)):
        return example
    link = " at " if other == TIME_OF_DAY and locale.startswith("en") else " "
    value, at = rng.choice(sample_values(other, locale)), entity.end
    if not (longer := spliced(example, at, at, link + value, None)):
        return example
    added = Entity(name, at + len(link), at + len(link + value))
    return replace(longer, entities=(*longer.entities, added))


def _bare_answer(example: Example, rng: random.Random) -> Example:
    """One slot's text alone, with any slots that stand right beside it."""
    text, entities = example.text, sorted(example.entities, key=lambda entity: entity.start)
    run = [rng.choice(entities)]
    for entity in entities:
        if text[run[-1].end : entity.start] == " " and rng.random() < 0.8:
            run.append(entity)
    start, end = run[0].start, run[-1].end
    moved = tuple(replace(e, start=e.start - start, end=e.end - start) for e in run)
    return Example(text[start:end], example.intent, moved, expect=tuple(e.entity for e in run))


def _other_question(example: Example, slots: list[str], rng: random.Random) -> tuple[str, ...]:
    """A question that the example answers or, where it has no slot, one that it ignores."""
    if not example.entities:
        return (rng.choice(slots),)
    if example.expect:  # A short answer may mean nothing without its question.
        return example.expect if len(example.text.split()) < 4 else ()
    return tuple(entity.entity for entity in example.entities if rng.random() < 0.7)
