"""The options that describe a model, which `train` and `crossval` share."""

from typing import Any

import click

from jaxintent.cli.lexicons import lexicon_options
from jaxintent.cli.options import (
    duckling_option,
    encoder_options,
    given,
    out_of_scope_option,
    refusal_option,
    together,
)
from jaxintent.errors import InputError

KINDS = click.Choice(["hybrid", "joint", "ssn"])

model_options = together(
    click.option("--model", type=KINDS, help="[default: hybrid]"),
    click.option("--preset", type=click.Choice(["paper"]), help="The paper's settings, exactly."),
    click.option(
        "--vectors",
        metavar="SOURCE",
        help="A Hugging Face name, a file, a folder, 'learned' (no download) or 'one-hot'.",
    ),
    encoder_options,
    out_of_scope_option,
    refusal_option,
    duckling_option,
    click.option(
        "--infer-kinds/--no-infer-kinds",
        default=None,
        help="Work out which slots hold times, numbers and the like.  [default: on]",
    ),
    click.option(
        "--update-vectors", is_flag=True, default=None, help="With --preset paper, train them too."
    ),
    click.option("--epochs", type=click.IntRange(1), help="[default: by the size of the data]"),
    click.option("--patience", type=click.IntRange(1), help="Stop after N epochs with no gain."),
    click.option("--hidden-size", type=click.IntRange(1), help="LSTM units in each direction."),
    click.option("--batch-size", type=click.IntRange(1)),
    click.option("--learning-rate", type=float),
    click.option("--dropout", type=float),
    click.option("--svm-c", "C", type=float, help="The SVM's penalty."),
    click.option("--standardise/--no-standardise", default=None, help="Scale the SVM's features."),
    click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
    click.option("--cache/--no-cache", default=True, help="Keep sentence vectors for next time."),
    lexicon_options,
)


def model_kind(model: str | None, settings: dict[str, Any]) -> str:
    """The default is `hybrid`, except with a paper's preset or vectors that need no download."""
    if model is None and settings.get("preset"):
        return "ssn" if settings.get("encoder") else "joint"
    offline = settings.get("vectors") in ("learned", "one-hot") and not settings.get("encoder")
    return model or ("joint" if offline else "hybrid")


def estimator(model: str | None, cache: bool = False, **chosen: Any) -> Any:
    from jaxintent.estimators.classifiers import CLASSIFIERS

    kind, settings = model_kind(model, chosen), given(chosen)
    made = CLASSIFIERS[kind](progress=True)
    names = made.get_params().keys()
    if foreign := sorted(settings.keys() - names):
        options = {o.name: o.opts[0] for o in click.get_current_context().command.params}
        raise InputError(f"--model {kind} does not take {options.get(foreign[0], 'a lexicon')}")
    return made.set_params(**settings, **({"cache": cache} if "cache" in names else {}))


def loaded(folder: str, refusal_rate: float | None = None, duckling: str | None = None) -> Any:
    from jaxintent.estimators.classifiers import load

    return load(folder, duckling).set_params(**given({"refusal_rate": refusal_rate}))
