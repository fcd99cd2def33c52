"""`jaxintent train`"""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jaxintent.cli.lexicons import describe_report
from jaxintent.cli.models import estimator, model_options
from jaxintent.cli.options import data_options
from jaxintent.errors import DataWarning

if TYPE_CHECKING:
    from jaxintent.io.formats.reading import Options
    from jaxintent.text.examples import Dataset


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
    from jaxintent.io.datasets import DataSource, gather, warn_of_left_out
    from jaxintent.io.model_folder import check_destination

    started = time.perf_counter()
    check_destination(out, "classifier")
    sources = [DataSource(source, reading) for source in data]
    examples = gather(sources, split)
    held_out = (
        [DataSource(valid, reading)] if valid else [s for s in sources if "valid" in s.splits]
    )
    valid_examples = gather(held_out, None, "valid")
    warn_of_left_out(sources + held_out)
    label, intents = settings["out_of_scope"], set(examples.intents)
    if label and not intents & {label, "nlu_fallback"}:
        warnings.warn(f"no training row has the label {label!r}", DataWarning, stacklevel=1)

    fitted = estimator(language=reading.language, **settings).fit(examples, valid=valid_examples)
    fitted.save(out)
    if report := getattr(fitted, "enrichment_", None):
        click.echo(describe_report(report))
    click.echo(
        f"Trained {fitted.kind} on {len(examples):,} examples of {len(fitted.classes_)} intents "
        f"in {time.perf_counter() - started:.0f} s."
    )
    click.echo("\n".join([*_remarks(fitted, examples), f"Saved to {out}"]))


def _remarks(fitted: Any, examples: Dataset) -> Iterator[str]:
    if name := fitted.checkpoint_:
        language = "multilingual" if "multilingual" in name else "English"
        yield f"Chose the {language} encoder, {name}."
    if coverage := getattr(fitted, "coverage_", None):
        yield f"{coverage}."
    if fitted.kind == "ssn" and any(example.entities for example in examples):
        yield "The data's slots were not used: ssn learns intents alone."
    if fitted.kind == "hybrid":
        share = f"and has a weight of {fitted.joint_weight_:.2f} in the intent"
        yield f"The joint half is kept, {share}." if fitted.joint_ else "SSN alone is enough here."
    if fitted.valid_accuracy_ is not None:
        kept = f", at epoch {fitted.epoch_}" if hasattr(fitted, "epoch_") else ""
        yield f"Validation intent accuracy {fitted.valid_accuracy_:.2%}{kept}."
