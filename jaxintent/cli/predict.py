"""`jaxintent predict`"""

import codecs
import io
import json
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from jaxintent.errors import InputError
from jaxintent.text.examples import MAX_CHARACTERS, check_text

if TYPE_CHECKING:
    from jaxintent.models.base import IntentClassifier
    from jaxintent.text.predictions import Prediction

_READ_BYTES = 1 << 20


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
def predict(model: str, texts: tuple[str, ...], as_json: bool) -> None:
    """Parse each TEXT, or each line of standard input."""
    from jaxintent.models.loading import load

    loaded = load(model)
    groups: Iterable[list[str]] = [list(texts)] if texts else _arriving_lines(sys.stdin.buffer)
    done = refused = 0
    for group in groups:
        answers = _answers(loaded, group, "text" if texts else "line", done + 1)
        done += len(group)
        for answer in answers:
            if isinstance(answer, InputError):
                refused += 1
                click.echo(f"error: {answer}", err=True)
        click.echo("\n".join(map(_as_json if as_json else describe, answers)))
    sys.exit(2 if refused else 0)


def describe(answer: "Prediction | InputError") -> str:
    """One line for people: the intent, its confidence and the slots."""
    if isinstance(answer, InputError):
        return f"error: {answer}"
    slots = "".join(f"  {entity.entity}={entity.value!r}" for entity in answer.entities)
    return f"{answer.intent.name} ({answer.intent.confidence:.2f}){slots}"


def _as_json(answer: "Prediction | InputError") -> str:
    return json.dumps(
        {"error": str(answer)} if isinstance(answer, InputError) else answer.to_dict()
    )


def _answers(
    model: "IntentClassifier", texts: list[str], unit: str, first: int
) -> "list[Prediction | InputError]":
    errors = {}
    for number, text in enumerate(texts, first):
        try:
            check_text(text, f"{unit} {number}")
        except InputError as error:
            errors[number] = error
    parsed = iter(model.parse([t for n, t in enumerate(texts, first) if n not in errors]))
    return [errors.get(number) or next(parsed) for number in range(first, first + len(texts))]


def _arriving_lines(stream: Any) -> Iterator[list[str]]:
    """The lines that have arrived so far: many at once from a file, one by one from a person."""
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    unfinished = ""
    while data := stream.read1(_READ_BYTES):
        *lines, unfinished = (unfinished + decoder.decode(data)).split("\n")
        unfinished = unfinished[: MAX_CHARACTERS + 1]  # enough to be refused
        if lines:
            yield lines
    if rest := unfinished + decoder.decode(b"", final=True):
        yield [rest.removesuffix("\n")]
