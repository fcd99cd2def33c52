"""`jaxintent embed` and `nli`"""

from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from jaxintent.cli.options import data_options, encoder_options, given
from jaxintent.errors import InputError

_precision_option = click.option(
    "--precision",
    type=click.Choice(["float32", "bfloat16"]),
    help="Of matrix products; bfloat16 is for accelerators.",
)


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
@_precision_option
@click.option("--coordinator", metavar="HOST:PORT", help="To span hosts: the first one's address.")
@click.option("--processes", type=click.IntRange(1), help="How many take part.")
@click.option("--process-id", type=click.IntRange(0), help="This one's number, from 0.")
def nli(
    pairs: tuple[str, ...],
    valid: str,
    test: str | None,
    vectors: str,
    out: Path,
    epochs: int | None,
    precision: str | None,
    coordinator: str | None,
    processes: int | None,
    process_id: int | None,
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

    import jax

    from jaxintent.runtime.devices import join_hosts, matmul_precision

    if coordinator:
        join_hosts(coordinator, processes, process_id)
    elif processes or process_id is not None:
        raise InputError("--processes and --process-id need --coordinator")

    from jaxintent.recipes import nli
    from jaxintent.word_vectors.sources import open_bilstm_words

    words = open_bilstm_words(vectors, texts=nli.texts_of(training + held_out + scored))
    chosen = nli.NliSettings(**given(settings))
    history = nli.train_encoder(training, held_out, words, out, chosen, epochs or nli.EPOCHS, True)
    with matmul_precision(precision) if precision else nullcontext():
        for number, epoch in enumerate(history, 1):
            rate, accuracy = epoch["rate"], epoch["valid_accuracy"]
            click.echo(f"Epoch {number}: rate {rate:.2g}, validation accuracy {accuracy:.2%}")
    if jax.process_index():
        return
    if scored:
        accuracy = nli.accuracy(nli.best_params(out), words, scored)
        click.echo(f"Test accuracy of the best epoch: {accuracy:.2%}")
    click.echo(f"Saved to {out}")


@click.command()
@click.argument("data")
@click.option("--out", required=True, type=Path, help="An .npz file, or a folder for shards.")
@click.option("--shard-size", type=click.IntRange(1), help="Rows in a shard.  [default: 20000]")
@click.option("--split", metavar="NAME", help="The split of DATA to encode.  [default: train]")
@encoder_options
@click.option("--vectors", metavar="SOURCE", help="Word vectors for a BiLSTM encoder.")
@click.option("--hidden-size", type=click.IntRange(1), help="Units of untrained-bilstm.")
@click.option("--seed", type=click.IntRange(0), help="The seed of untrained-bilstm.")
@_precision_option
@data_options
def embed(
    data: str, out: Path, shard_size: int | None, split: str | None, reading: Any, **settings: Any
) -> None:
    """Export a vector for each text of DATA, a data set or a .txt file of lines.

    Into a folder it streams, in shards; after a stop, the same command goes on.
    """
    from jaxintent.io import shards
    from jaxintent.io.exports import write_export

    whole = out.suffix.lower() == ".npz"
    if (whole and shard_size) or (out.suffix and not whole and not out.is_dir()):
        raise InputError("--out must name an .npz file or, for shards, a folder", out)
    rows = shards.streamed_rows(Path(data), reading, split)
    if not (first := list(rows if whole else islice(rows, 1))):
        raise InputError("there are no texts here", data)

    from jaxintent.estimators.sentence_encoder import SentenceEncoder

    encoder = SentenceEncoder(progress=True, **given(settings))
    if whole:
        export, coverage = encoder.export(*map(list, zip(*first, strict=True)))
        write_export(export, out)
        count, width = export.embeddings.shape
        click.echo(f"Wrote {count:,} vectors of {width:,} numbers to {out}\n{coverage}.")
    else:
        job = encoder.transform, encoder.fingerprint(), shard_size or shards.SHARD_ROWS
        total, kept = shards.write_shards(chain(first, rows), out, *job)
        click.echo(f"{out} holds {total:,} vectors; {kept:,} were there already.")
