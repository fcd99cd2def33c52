"""Turns a folder of results into OUT/results.md and a plot for each table.

python -m experiments.render --out OUT [--metric slot_f1]
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags

from experiments import markdown, runner
from experiments.kim_rows import FRACTIONS, GLOVE, PLAIN, PUBLISHED, UNIT_GLOVE
from experiments.pictures import new_figure, save
from experiments.runs import read_results
from jaxintent.errors import InputError

METRICS = ["intent_accuracy", "intent_macro_f1", "slot_f1", "frame_accuracy"]
METRIC = flags.DEFINE_enum("metric", METRICS[0], METRICS, "The score to show.")

# row -> (fraction, seed) -> percent
Scores = dict[str, dict[tuple[float, int], float]]


def collect(out: Path, metric: str) -> dict[tuple[str, bool | None], Scores]:
    """The scores of each table, with fixed and updated vectors apart under the paper's preset."""
    results = [result for result in read_results(out) if result[metric] is not None]
    if not results:
        raise InputError(f"there are no results with a {metric} here", out / "runs")
    everything = [result["settings"] for result in results]
    tables: dict[tuple[str, bool | None], Scores] = defaultdict(lambda: defaultdict(dict))
    for result, settings in zip(results, everything, strict=True):
        updated = settings["update_vectors"] if settings["preset"] else None
        cells = tables[settings["table"], updated][settings["row"] or _label(settings, everything)]
        if (cell := (settings["fraction"], settings["seed"])) in cells:
            raise InputError(
                f"two runs with other settings fill a cell of {settings['row']!r}", out
            )
        cells[cell] = 100 * result[metric]
    order = {
        row: rank
        for rank, row in enumerate([PLAIN, *list(PUBLISHED)[:2], UNIT_GLOVE, *list(PUBLISHED)[2:]])
    }
    return {
        key: dict(sorted(tables[key].items(), key=lambda item: (order.get(item[0], 99), item[0])))
        for key in sorted(tables, key=str)
    }


def scores_table(scores: Scores, published: dict[tuple[str, float], str]) -> str:
    def cell(row: str, fraction: float) -> str:
        theirs = published.get((row, fraction))
        return _mean_and_deviation(_at(scores[row], fraction)) + (f" ({theirs})" if theirs else "")

    fractions = _fractions(scores)
    rows = ([row, *(cell(row, fraction) for fraction in fractions)] for row in scores)
    return markdown.table(["input", *map(_percent, fractions)], rows)


def differences_table(scores: Scores, control: str) -> str:
    """Each row less the control, between runs with the same seed and training rows."""
    fractions, rows = _fractions(scores), []
    for row, cells in scores.items():
        gaps = {key: cells[key] - scores[control][key] for key in cells.keys() & scores[control]}
        if row != control:
            groups = [*(_at(gaps, fraction) for fraction in fractions), list(gaps.values())]
            rows.append([row, *(_mean_and_deviation(group, "+") for group in groups)])
    return markdown.table([f"less {control}", *map(_percent, fractions), "all runs"], rows)


def plot(scores: Scores, title: str, metric: str, path: Path) -> None:
    figure = new_figure(8, 4.2)
    axes = figure.subplots()
    for row, cells in scores.items():
        fractions = sorted({fraction for fraction, _ in cells})
        means = [np.mean(_at(cells, fraction)) for fraction in fractions]
        axes.plot(fractions, means, marker="o", markersize=4, label=row.replace("$", r"\$"))
    axes.set(title=title, xscale="log", xlabel="share of the training set")
    axes.set_ylabel(f"{metric.replace('_', ' ')}, %")
    axes.set_xticks(_fractions(scores), list(map(_percent, _fractions(scores))))
    axes.minorticks_off()
    axes.legend(fontsize=7)
    save(figure, path)


def render(out: Path, metric: str) -> str:
    parts = []
    for (table, updated), scores in collect(out, metric).items():
        title = (
            table if updated is None else f"{table}, {'updated' if updated else 'fixed'} vectors"
        )
        published = {
            (row, fraction): figure
            for row, figures in PUBLISHED.items()
            for fraction, figure in zip(FRACTIONS, figures[bool(updated)].split(), strict=True)
            if (table, metric) == ("Table 3", "intent_accuracy")
        }
        parts += [f"### {title}", scores_table(scores, published)]
        if control := next((row for row in (UNIT_GLOVE, GLOVE, PLAIN) if row in scores), None):
            parts.append(differences_table(scores, control))
        picture = re.sub(r"\W+", "-", title.lower()) + ".png"
        plot(scores, title, metric, out / picture)
        parts.append(f"![{title}]({picture})")
    return "\n\n".join(parts) + "\n"


def _label(settings: dict[str, Any], everything: list[dict[str, Any]]) -> str:
    """Names a run by the settings in which the runs differ."""
    names = [name for name in settings if name not in ("seed", "fraction")]
    varying = [name for name in names if any(other[name] != settings[name] for other in everything)]
    return ", ".join(f"{name}={settings[name]}" for name in varying) or settings["model"]


def _fractions(scores: Scores) -> list[float]:
    return sorted({fraction for cells in scores.values() for fraction, _ in cells})


def _at(cells: dict[tuple[float, int], float], fraction: float) -> list[float]:
    return [value for (share, _), value in cells.items() if share == fraction]


def _percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def _mean_and_deviation(values: list[float], sign: str = "") -> str:
    if not values:
        return ""
    deviation = f" ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else ""
    return f"{np.mean(values):{sign}.1f}{deviation}"


def main(out: Path) -> None:
    text = render(out, METRIC.value)
    (out / "results.md").write_text(text, encoding="utf-8")
    print(text, end="")


if __name__ == "__main__":
    runner.launch(main)
