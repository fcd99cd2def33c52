"""Formats a prediction for the terminal."""

from typing import TYPE_CHECKING

import click

from jaxintent.cli.terminal import printable
from jaxintent.text.values import brief_value

if TYPE_CHECKING:
    from jaxintent.text.predictions import FoundEntity, Prediction

_TOP_INTENTS = 3
_COLOURS = "cyan", "green", "yellow", "magenta", "blue", "red"


def one_line(prediction: Prediction) -> str:
    """The intent, its confidence and the slots."""
    slots = "".join(
        f"  {entity.title}={_shown(entity, prediction.text)}" for entity in prediction.entities
    )
    answered = prediction.responses and prediction.responses[0].name.startswith(prediction.names[0])
    name, confidence = prediction.label if answered else prediction.intent
    return printable(f"{name} ({confidence:.2f}){slots}")


def _shown(entity: FoundEntity, text: str) -> str:
    if not entity.additional_info:
        return repr(entity.value)
    return f"{text[entity.start : entity.end]!r} ({brief_value(entity.additional_info)})"


def coloured(prediction: Prediction) -> str:
    """The text with its slots in colour, followed by a line with the top intents."""
    text, parts, end = prediction.text, [], 0
    for entity in prediction.entities:
        start = max(entity.start, end)
        colour = _COLOURS[sum(entity.entity.encode()) % len(_COLOURS)]
        value = brief_value(entity.additional_info) if entity.additional_info else entity.value
        same = value == text[entity.start : entity.end]
        note = entity.title if same else f"{entity.title}={value}"
        parts += [
            printable(text[end:start]),
            click.style(printable(text[start : entity.end]), fg=colour, bold=True, underline=True),
            click.style(printable(f"[{note}]"), fg=colour),
        ]
        end = max(end, entity.end)
    ranking = [*prediction.intent_ranking[:_TOP_INTENTS], *prediction.responses[:1]]
    best, *others = (printable(f"{name} {confidence:.2f}") for name, confidence in ranking)
    intents = "  ".join([click.style(best, bold=True), *(click.style(o, dim=True) for o in others)])
    return f"{''.join(parts)}{printable(text[end:])}\n  {intents}"
