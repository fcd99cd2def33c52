"""`jaxintent evaluate`"""

import json
import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from jaxintent.evaluation.metrics import Evaluation


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--split", metavar="NAME", help="The split of DATA to score.  [default: test]")
@click.option("--json", "as_json", is_flag=True, help="Every figure, as one JSON object.")
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 1),
    metavar="ACCURACY",
    help="Exit with status 1 if intent accuracy is under this fraction.",
)
def evaluate(
    model: str, data: str, split: str | None, as_json: bool, fail_under: float | None
) -> None:
    """Score MODEL on DATA."""
    from jaxintent.io.datasets import read_dataset

    examples = read_dataset(data, split=split, default="test")

    from jaxintent.evaluation import metrics
    from jaxintent.models.loading import load

    result = metrics.evaluate(load(model), examples)
    click.echo(json.dumps(result.to_dict()) if as_json else summary(result))
    if fail_under is not None and result.intent_accuracy < fail_under:
        click.echo(f"intent accuracy {result.intent_accuracy:.4f} is under {fail_under}", err=True)
        sys.exit(1)


def summary(result: "Evaluation") -> str:
    scores = {
        "intent accuracy": result.intent_accuracy,
        "intent macro F1": result.intent_macro_f1,
        "slot F1": result.slot_f1,
        "frame accuracy": result.frame_accuracy,
        "calibration error": result.calibration_error,
    }
    rows = [f"{name:18}{score:8.2%}" for name, score in scores.items() if score is not None]
    return "\n".join([f"{'examples':18}{result.examples:8,}", *rows])
