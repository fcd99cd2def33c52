"""`jaxintent demo`"""

from pathlib import Path

import click

from jaxintent.cli.models import KINDS, estimator
from jaxintent.cli.scores import headline
from jaxintent.cli.summaries import one_line
from jaxintent.errors import InputError

ASSISTANT_DATA = Path(__file__).parent.parent / "data" / "assistant"
_SENTENCES = [
    "will it rain in Lisbon on friday",
    "wake me up at 6:45 am",
    "put two lemons on my shopping list",
    "could you switch off the lights in the attic",
    "I need a taxi to the harbour at noon",
    "how many moons does Saturn have",
]


@click.command()
@click.option("--vectors", metavar="SOURCE", help="As for train; 'learned' downloads nothing.")
@click.option("--model", "kind", type=KINDS, help="[default: hybrid]")
@click.option("--out", type=Path, metavar="MODEL", help="Keep the model in this folder.")
def demo(vectors: str | None, kind: str | None, out: Path | None) -> None:
    """Train a small assistant, score it and parse a few sentences."""
    from jaxintent.evaluation.metrics import evaluate
    from jaxintent.io.checkpoints.hub import UnavailableError
    from jaxintent.io.datasets import read_dataset

    train, test = (read_dataset(ASSISTANT_DATA, split=split) for split in ("train", "test"))
    click.echo(
        f"Training on {len(train)} model-written examples of {len(set(train.intents))} intents."
    )
    try:
        model = estimator(kind, vectors=vectors).fit(train)
    except InputError as error:
        if vectors or kind == "ssn" or not isinstance(error.__cause__, UnavailableError):
            raise
        click.echo(f"warning: {error.__cause__}; using --model joint --vectors learned", err=True)
        model = estimator("joint", vectors="learned").fit(train)
    click.echo(f"\nOn held-out rows:\n{headline(evaluate(model, test))}\n")
    for prediction in model.parse(_SENTENCES):
        click.echo(f"> {prediction.text}\n  {one_line(prediction)}")
    if not model.pipeline_.builtins:
        click.echo('\nFor the values of dates and numbers: pip install "jaxintent[entities]"')
    if out:
        model.save(out)
