"""The lexicon options that `train` and `enrich` share, and the report that they print."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from jaxintent.cli.options import together

if TYPE_CHECKING:
    from jaxintent.word_vectors.enrichment import Report

_USUAL_PLACES = "(usual places)"
_OPTIONS = [
    click.option("--synonyms", multiple=True, metavar="FILE", help="Word pairs, or PPDB."),
    click.option("--antonyms", multiple=True, metavar="FILE", help="Word pairs, or PPDB."),
    click.option("--related", multiple=True, metavar="FILE", help="Word classes, or Roget."),
    click.option(
        "--wordnet",
        is_flag=False,
        flag_value=_USUAL_PLACES,
        metavar="[DIR]",
        help="WordNet's synonyms, antonyms and classes.",
    ),
    click.option(
        "--part-of-speech",
        "parts_of_speech",
        multiple=True,
        type=click.Choice(["noun", "verb", "adjective", "adverb"], case_sensitive=False),
        help="Keep only such classes of related words.",
    ),
]


def lexicon_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and hands the command a `lexicon`, or None where none was named."""

    @wraps(command)
    def with_lexicon(*, wordnet: str | None, parts_of_speech: tuple, **arguments: Any) -> None:
        from jaxintent.io.lexicons import read_lexicon

        files = {name: arguments.pop(name) for name in ("synonyms", "antonyms", "related")}
        folder = True if wordnet == _USUAL_PLACES else wordnet or False
        lexicon = read_lexicon(**files, wordnet=folder, parts_of_speech=parts_of_speech or None)
        command(lexicon=lexicon if folder or any(files.values()) else None, **arguments)

    return together(*_OPTIONS)(with_lexicon)


def describe_report(report: Report) -> str:
    lines = []
    for share in report.shares:
        if share.term == "related":
            counts = f"{share.kept:,} classes; dropped {share.unknown:,} entries with no vector"
        else:
            counts = (
                f"{share.kept:,} pairs; dropped {share.unknown:,} with no vector, "
                f"{share.self_pairs:,} self-pairs, {share.repeats:,} repeats"
            )
        lines.append(f"{share.lexicon} ({share.term}): {share.words:,} words adjusted by {counts}")
    lines.append(f"{report.overruled:,} pairs left another term because they are antonyms.")
    lines.append(f"{'term':12}{'pairs':>12}{'cost':>24}{'mean cosine':>20}")
    for name, term in report.terms.items():
        costs = "{:,.1f} -> {:,.1f}".format(*term.cost)
        cosines = "{:.3f} -> {:.3f}".format(*term.mean_cosine)
        lines.append(f"{name:12}{term.pairs:12,}{costs:>24}{cosines:>20}")
    return "\n".join(lines)
