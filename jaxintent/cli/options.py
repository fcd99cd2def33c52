"""What several commands' options share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., None]


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that the user chose. The library holds the defaults."""
    return {name: value for name, value in settings.items() if value is not None}


def listed_names(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    """Reads an option of the form `A,B`."""
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
out_of_scope_option = click.option(
    "--out-of-scope", metavar="LABEL", help="Rows with this label are text to refuse."
)
refusal_option = click.option(
    "--refusal-rate",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="SHARE",
    help="The share of in-scope text to refuse; 0 refuses none.  [default: 0.03, or the model's]",
)
duckling_option = click.option(
    "--duckling", metavar="URL", help="Your own Duckling server, for built-in values."
)
timezone_option = click.option(
    "--timezone",
    metavar="NAME",
    help="Such as Europe/Berlin.  [default: the bot's, the offset of now, or the machine's]",
)
value_options = together(
    click.option("--now", metavar="ISO8601", help="The reference time.  [default: the clock]"),
    timezone_option,
    duckling_option,
)
examples_option = click.option(
    "--examples", multiple=True, metavar="DATA", help="Training data, to show the nearest rows of."
)
encoder_options = together(
    click.option(
        "--encoder",
        metavar="SOURCE",
        help="A Hugging Face name, a folder, an InferSent file or 'untrained-bilstm'.",
    ),
    click.option(
        "--vocabulary-size",
        type=click.IntRange(1),
        metavar="N",
        help="A BiLSTM encoder knows only the first N words of --vectors.",
    ),
)
_READING = {
    "language": ("CODE", "The data's language, such as de.  [default: by the data]"),
    "encoding": ("NAME", "The files' encoding, such as cp1252.  [default: UTF-8]"),
    "text_column": ("NAME", "A table's column of texts, by name or number."),
    "intent_column": ("NAME", "A table's column of intents, by name or number."),
}


def data_options(command: Command) -> Command:
    """Adds the options of reading data, and hands them to the command as `reading`."""

    @wraps(command)
    def with_reading(**arguments: Any) -> None:
        from jaxintent.io.formats.reading import Options

        try:
            b"\0\0\0\0".decode(arguments["encoding"] or "utf-8", "ignore")
        except LookupError:
            raise click.BadParameter("not a text encoding", param_hint="--encoding") from None
        command(reading=Options(**{name: arguments.pop(name) for name in _READING}), **arguments)

    options = (
        click.option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
        for name, (metavar, text) in _READING.items()
    )
    return together(*options)(with_reading)
