"""Formats evaluation results for the terminal."""

from typing import TYPE_CHECKING

from jaxintent.cli.summaries import one_line
from jaxintent.cli.terminal import printable, table

if TYPE_CHECKING:
    from jaxintent.evaluation.comparison import Comparison
    from jaxintent.evaluation.crossval import CrossValidation
    from jaxintent.evaluation.metrics import Evaluation

_WEAKEST, _SUSPECTS = 15, 10


def headline(result: Evaluation) -> str:
    rows = [
        (name, f"{value:.2%}", "{:.1%} to {:.1%}".format(*interval) if interval else "")
        for name, value, interval in result.headline()
    ]
    return table(["examples", f"{result.examples:,}", "95% interval"], rows)


def evaluation(result: Evaluation) -> str:
    parts = [headline(result)]
    for kind, scores in (("intent", result.per_intent), ("slot", result.per_slot)):
        weakest = sorted(scores.items(), key=lambda item: item[1].f1)[:_WEAKEST]
        rows = [
            (name, *(f"{value:.1%}" for value in (s.precision, s.recall, s.f1)), f"{s.support:,}")
            for name, s in weakest
        ]
        title = (
            kind if len(rows) == len(scores) else f"{kind} (weakest {len(rows)} of {len(scores)})"
        )
        parts += [table([title, "precision", "recall", "F1", "rows"], rows)] if rows else []
    return "\n\n".join(parts)


def cross_validation(result: CrossValidation) -> str:
    by_fold = {"Intent": result.fold_accuracies, "In-scope": result.fold_in_scope_accuracies}
    lines = [
        f"{kind} accuracy by fold: {', '.join(map('{:.1%}'.format, accuracies))}"
        for kind, accuracies in by_fold.items()
    ]
    lines += filter(None, [result.rare_note])
    if suspects := result.suspects:
        lines.append(f"{len(suspects):,} rows are probably mislabelled; the most likely are:")
    for example, prediction, *_ in suspects[:_SUSPECTS]:
        labels = f"{example.intent} -> {prediction.label.name}"
        lines.append(f"  {example.place}: {example.text[:100]!r}: {labels}")
    return "\n".join([evaluation(result.evaluation), "", *map(printable, lines)])


def comparison(result: Comparison) -> str:
    lines = []
    for title, pairs in (("Mended", result.mended), ("Broken", result.broken)):
        lines.append(f"{title}: {len(pairs):,}")
        for old, new in pairs:
            lines.append(f"  {old.example.place}: {old.example.text!r} is {old.example.intent}")
            lines += [
                f"    old: {one_line(old.prediction)}",
                f"    new: {one_line(new.prediction)}",
            ]
    before = {name: f"{value:.2%}" for name, value, _ in result.old.headline()}
    rows = [(name, before.get(name, ""), f"{v:.2%}") for name, v, _ in result.new.headline()]
    verdict = "worse" if len(result.broken) > len(result.mended) else "better"
    verdict = f"the new model is {verdict}" if result.p_value <= 0.05 else "this may be chance"
    counts = f"{len(result.mended):,} mended, {len(result.broken):,} broken"
    test = f"{counts}; McNemar's p = {result.p_value:.3g}: {verdict}."
    return "\n".join([*map(printable, lines), "", table(["", "old", "new"], rows), "", test])
