"""`jaxintent evaluate`, `crossval` and `compare`"""

import json
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jaxintent.cli import scores
from jaxintent.cli.models import estimator, loaded, model_options
from jaxintent.cli.options import (
    data_options,
    duckling_option,
    examples_option,
    json_option,
    out_of_scope_option,
    refusal_option,
    value_options,
)
from jaxintent.errors import DataWarning, InputError, require

if TYPE_CHECKING:
    from jaxintent.evaluation.metrics import Evaluation
    from jaxintent.io.formats.reading import Options
    from jaxintent.text.examples import Dataset


def _checked_report(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path:
        require("report", "jinja2")
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError("--report must name an .html file", path)
    return path


_report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    callback=_checked_report,
    help="Also write a report, as one file.",
)
_fail_under_option = click.option(
    "--fail-under",
    type=click.FloatRange(0, 1),
    metavar="ACCURACY",
    help="Exit with status 1 if in-scope accuracy, for which a refusal is wrong, is lower.",
)
_test_split_option = click.option("--split", metavar="NAME", help="DATA's split.  [default: test]")


@click.command()
@click.argument("model")
@click.argument("data")
@_test_split_option
@json_option
@_report_option
@examples_option
@_fail_under_option
@out_of_scope_option
@refusal_option
@value_options
@data_options
def evaluate(
    model: str,
    data: str,
    split: str | None,
    as_json: bool,
    report: Path | None,
    examples: tuple[str, ...],
    fail_under: float | None,
    out_of_scope: str | None,
    refusal_rate: float | None,
    now: str | None,
    timezone: str | None,
    duckling: str | None,
    reading: Options,
) -> None:
    """Score MODEL on DATA."""
    from jaxintent.io.datasets import read_with

    if examples and not report:
        raise InputError("--examples is for --report")
    rows, note = _test_rows(data, split, reading)
    known = read_with(reading, examples)

    from jaxintent.encoders.cache import EmbeddingCache
    from jaxintent.evaluation import metrics

    fitted = loaded(model, refusal_rate, duckling)
    if report:
        fitted = fitted.remembering(EmbeddingCache(on_disk=False, reads_disk=True))
    result = metrics.evaluate(fitted, rows, out_of_scope, now=now, timezone=timezone)
    figures = result.to_dict() | {"note": note}
    click.echo(json.dumps(figures) if as_json else scores.evaluation(result))
    if report:
        from jaxintent.evaluation.report import write_report

        title = f"{Path(model).name} on {Path(data).name}"
        write_report(result, report, fitted, known, title, note)
    _check_accuracy(result, fail_under)


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--folds", type=click.IntRange(2), default=5, show_default=True)
@click.option("--split", metavar="NAME", help="DATA's split.  [default: train]")
@json_option
@_report_option
@_fail_under_option
@data_options
@model_options
def crossval(
    data: tuple[str, ...],
    folds: int,
    split: str | None,
    as_json: bool,
    report: Path | None,
    fail_under: float | None,
    reading: Options,
    **settings: Any,
) -> None:
    """Score DATA by k-fold cross-validation."""
    from jaxintent.io.datasets import read_with

    rows = read_with(reading, data, split)

    from jaxintent.evaluation.crossval import cross_validate

    result = cross_validate(estimator(language=reading.language, **settings), rows, folds)
    click.echo(json.dumps(result.to_dict()) if as_json else scores.cross_validation(result))
    if report:
        from jaxintent.evaluation.report import write_report

        names = ", ".join(Path(source).name for source in data)
        write_report(result, report, title=f"{folds}-fold cross-validation on {names}")
    _check_accuracy(result.evaluation, fail_under)


@click.command()
@click.argument("old_model")
@click.argument("new_model")
@click.argument("data")
@_test_split_option
@json_option
@click.option("--fail-if-worse", is_flag=True, help="Exit with 1 if NEW is worse, at p <= 0.05.")
@click.option(
    "--max-broken", type=click.IntRange(0), metavar="N", help="Exit with 1 if more broke."
)
@out_of_scope_option
@duckling_option
@data_options
def compare(
    old_model: str,
    new_model: str,
    data: str,
    split: str | None,
    as_json: bool,
    fail_if_worse: bool,
    max_broken: int | None,
    duckling: str | None,
    out_of_scope: str | None,
    reading: Options,
) -> None:
    """List the rows of DATA that NEW_MODEL mends and breaks."""
    rows, note = _test_rows(data, split, reading)

    from jaxintent.evaluation import comparison

    old, new = (loaded(folder, duckling=duckling) for folder in (old_model, new_model))
    result = comparison.compare(old, new, rows, out_of_scope)
    figures = result.to_dict() | {"note": note}
    click.echo(json.dumps(figures) if as_json else scores.comparison(result))
    too_many = max_broken is not None and len(result.broken) > max_broken
    if too_many or (fail_if_worse and result.is_worse()):
        click.echo(f"the new model breaks {len(result.broken):,} rows", err=True)
        sys.exit(1)


def _test_rows(data: str, split: str | None, reading: Options) -> tuple[Dataset, str]:
    """Reads the rows to score. If they may be training rows, it warns and returns the warning."""
    from jaxintent.io.datasets import DataSource, gather, split_named, warn_of_left_out

    source = DataSource(data, reading)
    rows, cause = gather([source], split, "test"), ""
    warn_of_left_out([source])
    if split and split_named(split) == "train":
        cause = "These are the training rows"
    elif source.splits.isdisjoint({"test", "valid"}):
        cause = f"{data} has no test split, so these may be the training rows"
    if not cause:
        return rows, ""
    note = f"{cause}. A model scores too high on those; `jaxintent crossval` gives a fair score."
    warnings.warn(note, DataWarning, stacklevel=1)
    return rows, note


def _check_accuracy(result: Evaluation, least: float | None) -> None:
    if least is not None and (accuracy := result.in_scope_accuracy) < least:
        refused = f"{result.refusal_rate:.1%} of in-scope rows were refused, which counts as wrong"
        click.echo(f"in-scope accuracy {accuracy:.4f} is under {least}; {refused}", err=True)
        sys.exit(1)
