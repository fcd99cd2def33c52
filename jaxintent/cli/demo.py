"""`jaxintent demo`"""

from pathlib import Path

import click

from jaxintent.cli.evaluate import summary
from jaxintent.cli.predict import describe
from jaxintent.errors import InputError

ASSISTANT_DATA = Path(__file__).parent.parent / "data" / "assistant"
_SENTENCES = [
    "will it rain in Lisbon on friday",
    "wake me up at 6:45 am",
    "put two lemons on my shopping list",
    "could you switch off the lights in the attic",
    "I need a taxi to the harbour at noon",
]


@click.command()
@click.option("--vectors", metavar="SOURCE", help="As for train; 'learned' downloads nothing.")
@click.option("--model", type=click.Choice(["joint"]), default="joint", expose_value=False)
@click.option("--out", type=Path, metavar="MODEL", help="Keep the model in this folder.")
def demo(vectors: str | None, out: Path | None) -> None:
    """Train a small assistant, score it and parse a few sentences."""
    from jaxintent.evaluation.metrics import evaluate
    from jaxintent.io.datasets import read_dataset
    from jaxintent.io.hub import UnavailableError
    from jaxintent.models.joint import JointClassifier

    train, test = (read_dataset(ASSISTANT_DATA, split=split) for split in ("train", "test"))
    click.echo(
        f"Training on {len(train)} model-written examples of {len(set(train.intents))} intents."
    )
    try:
        model = JointClassifier(vectors=vectors, progress=True).fit(train)
    except InputError as error:
        if vectors or not isinstance(error.__cause__, UnavailableError):
            raise
        click.echo(f"warning: {error.__cause__}; using --vectors learned", err=True)
        model = JointClassifier(vectors="learned", progress=True).fit(train)
    click.echo(f"\nOn held-out rows:\n{summary(evaluate(model, test))}\n")
    for prediction in model.parse(_SENTENCES):
        click.echo(f"> {prediction.text}\n  {describe(prediction)}")
    if out:
        model.save(out)
