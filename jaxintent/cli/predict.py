"""`jaxintent predict`"""

import codecs
import json
import sys
from collections.abc import Callable, Iterator
from itertools import batched
from typing import TYPE_CHECKING, Any

import click

from jaxintent.cli import summaries
from jaxintent.cli.options import (
    data_options,
    examples_option,
    listed_names,
    refusal_option,
    value_options,
)
from jaxintent.cli.terminal import printable
from jaxintent.errors import InputError
from jaxintent.text.examples import MAX_CHARACTERS, check_text

if TYPE_CHECKING:
    from jaxintent.io.formats.reading import Options
    from jaxintent.text.predictions import Prediction

Reasons = dict[str, list[Any]]

_READ_BYTES, _LINES_AT_ONCE = 1 << 20, 8192


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
@click.option(
    "--intents", metavar="A,B", callback=listed_names, help="Choose only among these intents."
)
@click.option(
    "--expect",
    metavar="SLOT,...",
    callback=listed_names,
    help="The slots that the bot has just asked for.",
)
@click.option("--explain", is_flag=True, help="Show key words and the nearest --examples.")
@examples_option
@refusal_option
@value_options
@data_options
def predict(
    model: str,
    texts: tuple[str, ...],
    as_json: bool,
    explain: bool,
    examples: tuple[str, ...],
    refusal_rate: float | None,
    duckling: str | None,
    reading: Options,
    **options: Any,
) -> None:
    """Parse each TEXT, or each line of standard input."""
    if examples and not explain:
        raise InputError("--examples is for --explain")
    from jaxintent.pipeline.storage import load_pipeline

    fitted = load_pipeline(model, refusal_rate, duckling)

    def parse(lines: list[str]) -> list[Prediction]:
        return fitted.parse(lines, **options)

    parse([])  # A wrong option is refused before any line is read.
    reasons = _explainer(fitted, examples, reading) if explain else lambda prediction: {}
    show = _as_json if as_json else _as_text
    groups = [list(texts)] if texts else _arriving_lines(sys.stdin.buffer, reading.encoding)
    done = refused = 0
    for group in groups:
        lines = []
        for answer in _answers(parse, group, "text" if texts else "line", done + 1):
            if isinstance(answer, InputError):
                refused += 1
                click.echo(f"error: {answer}", err=True)
                lines.append(json.dumps({"error": str(answer)}) if as_json else f"error: {answer}")
            else:
                lines.append(show(answer, reasons(answer)))
        done += len(group)
        click.echo("\n".join(lines))
    sys.exit(2 if refused else 0)


def _explainer(
    model: Any, examples: tuple[str, ...], reading: Options
) -> Callable[[Prediction], Reasons]:
    from jaxintent.encoders.cache import EmbeddingCache
    from jaxintent.evaluation.explanation import Neighbours, deciding_words
    from jaxintent.io.datasets import read_with

    neighbours = None
    if examples:
        cache = EmbeddingCache(on_disk=False, reads_disk=True)
        neighbours = Neighbours(model, read_with(reading, examples), cache)

    def reasons(prediction: Prediction) -> Reasons:
        near = {"neighbours": neighbours.of([prediction.text])[0]} if neighbours else {}
        corrections = model.corrections(prediction.text)
        return {"words": deciding_words(model, prediction), "corrections": corrections, **near}

    return reasons


def _as_text(prediction: Prediction, reasons: Reasons) -> str:
    words = ", ".join(f"{word.text} {word.weight:+.1f}" for word in reasons.get("words", ()))
    lines = [f"  decided by: {words}"] if words else []
    if corrections := reasons.get("corrections"):
        lines.append("  read as: " + ", ".join(f"{c.text} -> {c.corrected}" for c in corrections))
    for text, intent, similarity in reasons.get("neighbours", ()):
        lines.append(f"  near ({similarity:.2f}): {text}  [{intent}]")
    first = summaries.coloured if sys.stdout.isatty() else summaries.one_line
    return "\n".join([first(prediction), *map(printable, lines)])


def _as_json(prediction: Prediction, reasons: Reasons) -> str:
    listed = {name: [item._asdict() for item in items] for name, items in reasons.items()}
    return json.dumps(prediction.to_dict() | ({"explanation": listed} if listed else {}))


def _answers(
    parse: Callable[[list[str]], list[Prediction]], texts: list[str], unit: str, first: int
) -> list[Prediction | InputError]:
    errors = {}
    for number, text in enumerate(texts, first):
        try:
            check_text(text, f"{unit} {number}")
        except InputError as error:
            errors[number] = error
    parsed = iter(parse([t for n, t in enumerate(texts, first) if n not in errors]))
    return [errors.get(number) or next(parsed) for number in range(first, first + len(texts))]


def _arriving_lines(stream: Any, encoding: str | None) -> Iterator[list[str]]:
    """Yields the lines that have arrived: many at once from a file, one by one from a person.

    Only LF or CRLF ends a line, so there are as many answers as `wc -l` counts lines.
    """
    decoder = codecs.getincrementaldecoder(encoding or "utf-8-sig")("surrogateescape")
    unfinished = ""
    while data := stream.read1(_READ_BYTES):
        *lines, unfinished = (unfinished + decoder.decode(data)).split("\n")
        unfinished = unfinished[: MAX_CHARACTERS + 2]  # Still too long without a final CR.
        for group in batched(lines, _LINES_AT_ONCE, strict=False):
            yield [line.removesuffix("\r") for line in group]
    if rest := unfinished + decoder.decode(b"", final=True):
        yield [rest.removesuffix("\r")]
