"""What several commands' options share."""

from collections.abc import Callable
from typing import Any

import click


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that the user chose. The library holds the defaults."""
    return {name: value for name, value in settings.items() if value is not None}


def encoder_options(command: Callable[..., None]) -> Callable[..., None]:
    encoder = click.option(
        "--encoder",
        metavar="SOURCE",
        help="A Hugging Face name, a folder, an InferSent file or 'untrained-bilstm'.",
    )
    size = click.option(
        "--vocabulary-size",
        type=click.IntRange(1),
        metavar="N",
        help="A BiLSTM encoder knows only the first N words of --vectors.",
    )
    return encoder(size(command))
