"""`jaxintent embed` and `nli`"""

from pathlib import Path
from typing import Any

import click

from jaxintent.cli.options import data_options, encoder_options, given
from jaxintent.errors import InputError


@click.command()
@click.argument("pairs", nargs=-1, required=True)
@click.option("--valid", required=True, metavar="FILE", help="Pairs that set the rate and epoch.")
@click.option("--test", metavar="FILE", help="Pairs to score the best epoch on.")
@click.option("--vectors", required=True, metavar="SOURCE", help="The frozen word vectors.")
@click.option("--out", required=True, type=Path, metavar="ENCODER", help="The folder to write.")
@click.option("--hidden-size", type=click.IntRange(1), help="LSTM units in each direction.")
@click.option("--batch-size", type=click.IntRange(1))
@click.option("--learning-rate", type=click.FloatRange(1e-5))
@click.option("--epochs", type=click.IntRange(1), help="Stop after this many at the latest.")
@click.option("--seed", type=click.IntRange(0, 2**31))
def nli(
    pairs: tuple[str, ...],
    valid: str,
    test: str | None,
    vectors: str,
    out: Path,
    epochs: int | None,
    **settings: Any,
) -> None:
    """Train a sentence encoder on PAIRS, SNLI's or MultiNLI's JSON Lines.

    After a stop, the same command goes on from the last checkpoint.
    """
    from jaxintent.io.model_folder import ENCODER, check_destination
    from jaxintent.io.nli import read_pairs

    check_destination(out, ENCODER)
    training, held_out = read_pairs(*pairs), read_pairs(valid)
    scored = read_pairs(test) if test else []

    from jaxintent.embeddings import nli
    from jaxintent.embeddings.encoder_words import EncoderWords

    words = EncoderWords.open(vectors, texts=nli.texts_of(training + held_out + scored))
    chosen = nli.NliSettings(**given(settings))
    history = nli.train_encoder(training, held_out, words, out, chosen, epochs or nli.EPOCHS, True)
    for number, epoch in enumerate(history, 1):
        rate, accuracy = epoch["rate"], epoch["valid_accuracy"]
        click.echo(f"Epoch {number}: rate {rate:.2g}, validation accuracy {accuracy:.2%}")
    if scored:
        accuracy = nli.accuracy(nli.best_params(out), words, scored)
        click.echo(f"Test accuracy of the best epoch: {accuracy:.2%}")
    click.echo(f"Saved to {out}")


@click.command()
@click.argument("data")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--split", metavar="NAME", help="The split of DATA to encode.  [default: train]")
@encoder_options
@click.option("--vectors", metavar="SOURCE", help="Word vectors for a BiLSTM encoder.")
@click.option("--hidden-size", type=click.IntRange(1), help="Units of untrained-bilstm.")
@click.option("--seed", type=click.IntRange(0), help="The seed of untrained-bilstm.")
@data_options
def embed(data: str, out: Path, split: str | None, reading: Any, **settings: Any) -> None:
    """Export a vector for each text of DATA, with the encoder's fingerprint, as an .npz file."""
    from jaxintent.io.datasets import read_with
    from jaxintent.io.exports import write_export

    if out.suffix.lower() != ".npz":
        raise InputError("--out must name an .npz file", out)
    examples = read_with(reading, [data], split)

    from jaxintent.embeddings.encoders import SentenceEncoder

    export, coverage = SentenceEncoder(progress=True, **given(settings)).export(examples)
    write_export(export, out)
    count, width = export.embeddings.shape
    click.echo(f"Wrote {count:,} vectors of {width:,} numbers to {out}\n{coverage}.")
