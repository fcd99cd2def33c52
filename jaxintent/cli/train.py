"""`jaxintent train`"""

import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jaxintent.cli.lexicons import describe_report
from jaxintent.cli.models import estimator, model_options
from jaxintent.cli.options import data_options
from jaxintent.cli.terminal import printable
from jaxintent.errors import DataWarning, InputError
from jaxintent.text.values import describe_kinds

if TYPE_CHECKING:
    from jaxintent.io.formats.reading import Options
    from jaxintent.text.examples import Dataset, Example


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The folder to write.")
@click.option("--valid", metavar="DATA", help="Data to calibrate on.  [default: DATA's own]")
@click.option("--split", metavar="NAME", help="The split of DATA to train on.  [default: train]")
@data_options
@model_options
def train(
    data: tuple[str, ...],
    out: Path,
    valid: str | None,
    split: str | None,
    reading: Options,
    **settings: Any,
) -> None:
    """Train a model on DATA, files or folders."""
    from jaxintent.io.model_folder import check_destination

    started = time.perf_counter()
    check_destination(out, "classifier")
    label = settings["out_of_scope"]
    examples, valid_examples, splits = _read_data(data, split, valid, label, reading)

    fitted = estimator(language=reading.language, **settings).fit(examples, valid=valid_examples)
    fitted.save(out)
    click.echo("\n".join(map(printable, splits)))
    if report := fitted.enrichment_:
        click.echo(describe_report(report))
    click.echo(
        f"Trained {fitted.kind} on {len(examples):,} examples of {len(fitted.classes_)} intents "
        f"in {time.perf_counter() - started:.0f} s."
    )
    click.echo("\n".join([*_remarks(fitted, examples), f"Saved to {out}"]))


def _read_data(
    data: tuple[str, ...], split: str | None, valid: str | None, label: str | None, reading: Options
) -> tuple[Dataset, Dataset, list[str]]:
    """The training rows, the validation rows, and lines that say where each split's rows are."""
    from jaxintent.io import datasets
    from jaxintent.text.predictions import outside_labels

    sources, chosen = datasets.open_sources(data, reading), datasets.split_named(split or "train")
    examples = datasets.gather(sources, chosen)
    held_out = datasets.open_sources([valid] if valid else [], reading)
    has_own = not valid and chosen != "valid" and datasets.select(sources, "valid")
    valid_examples = datasets.gather(sources if has_own else held_out, None, "valid")
    datasets.warn_of_left_out(sources + held_out)
    outside = outside_labels(label, examples.definitions.retrieval_intents)
    if label and outside.isdisjoint(examples.intents):
        warnings.warn(f"no training row has the label {label!r}", DataWarning, stacklevel=1)

    lines = _describe("train", examples) + _describe("valid", valid_examples)
    others = {"train", "valid", "test", *(part.mark.split for s in sources for part in s.parts)}
    for name in sorted(others - {"", chosen, "valid" if has_own else ""}):
        try:
            rows = [row for _, rows in datasets.select(sources, name) for row in rows]
        except InputError as error:  # Training does not need this split, which may have no labels.
            lines.append(f"{name} (not used): cannot be read: {error}")
        else:
            lines += _describe(f"{name} (not used)", rows)
    return examples, valid_examples, lines


def _describe(title: str, rows: Sequence[Example]) -> list[str]:
    files = Counter(row.place.rpartition(":")[0] for row in rows)
    lines = [f"  {count:>7,}  {file}" for file, count in files.items()]
    return [f"{title}: {len(rows):,} rows", *lines] if rows else []


def _remarks(fitted: Any, examples: Dataset) -> Iterator[str]:
    if name := fitted.pipeline_.summary.checkpoint:
        language = "multilingual" if "multilingual" in name else "English"
        yield f"Chose the {language} encoder, {name}."
    if coverage := fitted.coverage_:
        yield f"{coverage}."
    if fitted.kind == "ssn" and any(example.entities for example in examples):
        yield "The data's slots were not learned: ssn finds only direct lists, patterns and kinds."
    if builtins := fitted.pipeline_.builtins:
        for verb, kinds in (("Declared", builtins.declared), ("Inferred", builtins.inferred)):
            if kinds:
                yield printable(f"{verb} kinds: {describe_kinds(kinds)}.")
        yield f"Duckling reads their values in {builtins.locale}; --language chooses another."
    if fitted.kind == "hybrid":
        share = f"and has a weight of {fitted.joint_weight_:.2f} in the intent"
        yield f"The joint half is kept, {share}." if fitted.joint_ else "SSN alone is enough here."
    if fitted.valid_accuracy_ is not None:
        kept = f", at epoch {fitted.epoch_}" if fitted.kind == "joint" else ""
        yield f"Validation intent accuracy {fitted.valid_accuracy_:.2%}{kept}."
