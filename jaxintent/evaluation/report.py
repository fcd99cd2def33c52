"""Writes an evaluation as one self-contained HTML file."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from jaxintent.evaluation import metrics
from jaxintent.evaluation.crossval import CrossValidation
from jaxintent.evaluation.explanation import Neighbours
from jaxintent.evaluation.text_map import text_map
from jaxintent.io.atomic import replacing
from jaxintent.io.pages import render_page
from jaxintent.text.examples import Example, title_of
from jaxintent.text.values import brief_value

_PAIRS, _PAIR_EXAMPLES = 25, 4


def write_report(
    result: metrics.Evaluation | CrossValidation,
    path: str | PathLike[str],
    model: Any = None,
    examples: Sequence[Example] = (),
    title: str = "Evaluation",
    note: str = "",
) -> None:
    """`model` adds a t-SNE map, and its training `examples` add each error's nearest neighbours."""
    folded = result if isinstance(result, CrossValidation) else None
    evaluation = result.evaluation if isinstance(result, CrossValidation) else result
    outcomes = evaluation.outcomes
    if folded:
        model, examples = folded.last_model, [outcome.example for outcome in outcomes]
    errors = [o for o in outcomes if not (o.answer_right and o.frame_right)]
    errors.sort(key=lambda outcome: -outcome.prediction.label.confidence)
    nearest: list[Any] = [()] * len(errors)
    if model is not None and examples and errors:
        texts = [outcome.example.text for outcome in errors]
        nearest = Neighbours(model, examples).of(texts, skip_self=bool(folded))

    inside, confusions = [o for o in outcomes if o.in_scope], metrics.confusions(outcomes)
    confused = [(pair, rows) for pair, rows in confusions.items() if pair[0] != pair[1]]
    stated = np.array([outcome.prediction.label.confidence for outcome in inside])
    page = render_page(
        "report.html",
        title=title,
        note=note,
        result=evaluation,
        folded=folded,
        headline=evaluation.headline(),
        numbers={name: number for number, name in enumerate(evaluation.per_intent)},
        confusions={pair: len(rows) for pair, rows in confusions.items()},
        pairs=[(*pair, len(rows), rows[:_PAIR_EXAMPLES]) for pair, rows in confused[:_PAIRS]],
        reliability=metrics.reliability(stated, np.array([o.intent_right for o in inside])),
        points=[] if model is None else text_map(model, outcomes),
        errors=list(zip(errors, nearest, strict=True)),
        segments=_segments,
    )
    with replacing(Path(path)) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def _caption(entity: Any) -> str:
    info = getattr(entity, "additional_info", None)
    return f"{title_of(entity)} = {brief_value(info)}" if info else title_of(entity)


def _segments(text: str, entities: Iterable[Any]) -> list[tuple[str, bool, list[str]]]:
    """Cuts at entity boundaries, giving (segment, is in an entity, entities that end there)."""
    spans = [(entity.start, entity.end, _caption(entity)) for entity in entities]
    edges = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
    return [
        (
            text[left:right],
            any(start <= left < end for start, end, _ in spans),
            [name for _, end, name in spans if end == right],
        )
        for left, right in pairwise(edges)
    ]
