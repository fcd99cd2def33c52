"""`jaxintent train`"""

import time
from pathlib import Path
from typing import Any

import click

from jaxintent.cli.lexicons import describe_report, lexicon_options
from jaxintent.cli.options import encoder_options, given
from jaxintent.errors import InputError


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The folder to write.")
@click.option("--valid", metavar="DATA", help="Data to choose the epoch by.  [default: DATA's own]")
@click.option("--split", metavar="NAME", help="The split of DATA to train on.  [default: train]")
@click.option("--model", type=click.Choice(["joint", "ssn"]), default="joint", show_default=True)
@click.option("--preset", type=click.Choice(["paper"]), help="The paper's settings, exactly.")
@click.option(
    "--vectors",
    metavar="SOURCE",
    help="A Hugging Face name, a file, a folder, 'learned' (no download) or 'one-hot'.",
)
@encoder_options
@click.option(
    "--update-vectors", is_flag=True, default=None, help="With --preset paper, train them too."
)
@click.option("--epochs", type=click.IntRange(1), help="[default: by the size of the data]")
@click.option("--patience", type=click.IntRange(1), help="Stop after N epochs with no gain.")
@click.option("--hidden-size", type=click.IntRange(1), help="LSTM units in each direction.")
@click.option("--batch-size", type=click.IntRange(1))
@click.option("--learning-rate", type=float)
@click.option("--dropout", type=float)
@click.option("--svm-c", "C", type=float, help="The penalty of ssn's SVM.")
@click.option("--standardise/--no-standardise", default=None, help="Scale ssn's features.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@lexicon_options
def train(
    data: tuple[str, ...],
    out: Path,
    valid: str | None,
    split: str | None,
    model: str,
    **settings: Any,
) -> None:
    """Train a model on DATA, files or folders."""
    from jaxintent.io.datasets import has_split, read_dataset
    from jaxintent.io.model_folder import check_destination

    started = time.perf_counter()
    check_destination(out, model)
    examples = read_dataset(*data, split=split)
    held_out = [valid] if valid else [source for source in data if has_split(source, "valid")]
    valid_examples = read_dataset(*held_out, default="valid")

    fitted = _estimator(model, given(settings)).fit(examples, valid=valid_examples)
    fitted.save(out)
    if report := getattr(fitted, "enrichment_", None):
        click.echo(describe_report(report))
    click.echo(
        f"Trained on {len(examples):,} examples of {len(fitted.classes_)} intents "
        f"in {time.perf_counter() - started:.0f} s."
    )
    if coverage := getattr(fitted, "coverage_", None):
        click.echo(f"{coverage}.")
    if model == "ssn" and any(example.entities for example in examples):
        click.echo("The data's slots were not used: ssn learns intents alone.")
    if valid_examples:
        kept = f", at epoch {fitted.epoch_}" if hasattr(fitted, "epoch_") else ""
        click.echo(f"Validation intent accuracy {fitted.valid_accuracy_:.2%}{kept}.")
    click.echo(f"Saved to {out}")


def _estimator(model: str, settings: dict[str, Any]) -> Any:
    from jaxintent.models.loading import model_class

    estimator = model_class(model)(progress=True)
    options = {option.name: option.opts[0] for option in train.params}
    if foreign := sorted(settings.keys() - estimator.get_params().keys()):
        raise InputError(f"--model {model} does not take {options.get(foreign[0], 'a lexicon')}")
    return estimator.set_params(**settings)
