"""`jaxintent train`"""

import time
from pathlib import Path
from typing import Any

import click

from jaxintent.cli.lexicons import describe_report, lexicon_options


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--out", required=True, type=Path, metavar="MODEL", help="The folder to write.")
@click.option("--valid", metavar="DATA", help="Data to choose the epoch by.  [default: DATA's own]")
@click.option("--split", metavar="NAME", help="The split of DATA to train on.  [default: train]")
@click.option("--model", type=click.Choice(["joint"]), default="joint", show_default=True)
@click.option("--preset", type=click.Choice(["paper"]), help="The paper's settings, exactly.")
@click.option(
    "--vectors",
    metavar="SOURCE",
    help="A Hugging Face name, a file, a folder, 'learned' (no download) or 'one-hot'.",
)
@click.option("--update-vectors", is_flag=True, help="With --preset paper, train the vectors too.")
@click.option("--epochs", type=click.IntRange(1), help="[default: by the size of the data]")
@click.option("--patience", type=click.IntRange(1), help="Stop after N epochs with no gain.")
@click.option("--hidden-size", type=click.IntRange(1), help="LSTM units in each direction.")
@click.option("--batch-size", type=click.IntRange(1))
@click.option("--learning-rate", type=float)
@click.option("--dropout", type=float)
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
    check_destination(out)
    examples = read_dataset(*data, split=split)
    held_out = [valid] if valid else [source for source in data if has_split(source, "valid")]
    valid_examples = read_dataset(*held_out, default="valid")

    from jaxintent.models.loading import MODELS

    fitted = MODELS[model](progress=True, **settings).fit(examples, valid=valid_examples)
    fitted.save(out)
    if fitted.enrichment_:
        click.echo(describe_report(fitted.enrichment_))
    click.echo(
        f"Trained on {len(examples):,} examples of {len(fitted.classes_)} intents "
        f"in {time.perf_counter() - started:.0f} s."
    )
    if valid_examples:
        accuracy = fitted.history_[fitted.epoch_ - 1]["valid_accuracy"]
        click.echo(f"Kept epoch {fitted.epoch_}: validation intent accuracy {accuracy:.2%}.")
    click.echo(f"Saved to {out}")
