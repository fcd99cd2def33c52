"""The SSN paper's kinds of figure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.metrics import ConfusionMatrixDisplay

from experiments.backends import embedded
from experiments.pictures import new_figure, save
from experiments.runs import Run
from jaxintent.io.datasets import read_dataset

_MAPPED_ROWS = 4500
_COLOURED = 9


def accuracy_bars(
    title: str, measured: Mapping[str, list[float]], quoted: Mapping[str, float], path: Path
) -> None:
    figure = new_figure(6, 3.6)
    axes, places = figure.subplots(), np.arange(len(measured))
    ours = [np.mean(scores) for scores in measured.values()]
    theirs = [quoted.get(row, np.nan) for row in measured]
    for shift, scores, label in ((-0.2, ours, "measured"), (0.2, theirs, "quoted")):
        axes.bar_label(axes.barh(places + shift, scores, 0.4, label=label), fmt=" %.1f", fontsize=7)
    lowest = np.floor(np.nanmin([ours, theirs])) - 1
    axes.set(title=title, xlim=(lowest, 100), xlabel=f"intent accuracy, % (from {lowest:g})")
    axes.set_yticks(places, list(measured))
    axes.invert_yaxis()
    axes.legend(loc="upper right", fontsize=8)
    save(figure, path)


def lines(
    title: str, label: str, ticks: list[str], series: Mapping[str, list[float]], path: Path
) -> None:
    figure = new_figure(6, 3.6)
    axes = figure.subplots()
    for (row, scores), marker in zip(series.items(), "xs^vD<o*", strict=False):
        axes.plot(ticks, scores, marker=marker, markersize=5, label=row)
    axes.set(title=title, xlabel=label, ylabel="intent accuracy, %")
    figure.legend(loc="outside right center", fontsize=8)
    save(figure, path)


def deviation_bars(deviations: Mapping[str, Mapping[str, float]], path: Path) -> None:
    figure = new_figure(6, 3.6)
    axes = figure.subplots()
    for shift, (name, rows) in zip((-0.2, 0.2), deviations.items(), strict=True):
        axes.barh(np.arange(len(rows)) + shift, list(rows.values()), 0.4, label=name)
        axes.set_yticks(range(len(rows)), list(rows))
    axes.set_xlabel("standard deviation over the four quarters, points")
    axes.invert_yaxis()
    axes.legend(fontsize=8)
    save(figure, path)


def maps(runs: Mapping[str, Run], out: Path, train_path: Path, both_path: Path) -> None:
    """t-SNE of training vectors, alone and under the test vectors, in one shared layout."""
    alone, both = (new_figure(11, 5.6) for _ in range(2))
    for index, (name, run) in enumerate(runs.items(), 1):
        everything, test = read_dataset(run.data), read_dataset(run.data, split="test")
        rows = np.random.default_rng(0).permutation(len(everything))[:_MAPPED_ROWS]
        examples = test + [everything[row] for row in rows.tolist()]
        vectors = PCA(50, random_state=0).fit_transform(embedded(run, out)(examples.texts))
        points = TSNE(random_state=0, max_iter=600).fit_transform(vectors)
        common = [intent for intent, _ in Counter(everything.intents).most_common(_COLOURED)]
        labels = np.array([i if i in common else "other" for i in examples.intents])
        tested = np.arange(len(examples)) < len(test)
        colours = [f"C{number}" for number in range(10) if number != 7]  # without the grey
        for figure in (alone, both):
            axes: Any = figure.add_subplot(1, len(runs), index, xticks=[], yticks=[])
            for label, colour in [*zip(common, colours, strict=False), ("other", "black")]:
                if (own := labels == label).any():
                    alpha = 1 if figure is alone else 0.25
                    style = {"color": colour, "linewidths": 0}
                    axes.scatter(*points[own & ~tested].T, s=5, alpha=alpha, label=label, **style)
                    if figure is both:
                        axes.scatter(*points[own & tested].T, s=14, marker="^", zorder=2, **style)
            axes.set_title(f"{name}: training" + " (faint) and test (triangles)" * (figure is both))
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
            axes.legend(ncols=3, fontsize=8, markerscale=3, frameon=False, **place)
    save(alone, train_path)
    save(both, both_path)


def confusions(answers: Mapping[str, tuple[str, Sequence[str]]], path: Path) -> None:
    """Counts, coloured by their share of the true intent's row."""
    figure = new_figure(13, 7.5)
    panels = figure.subplots(1, len(answers), width_ratios=[2.2, 1])
    for axes, (name, (data, predicted)) in zip(panels, answers.items(), strict=True):
        gold = read_dataset(data, split="test").intents
        labels = [label for label, _ in Counter([*gold, *predicted]).most_common()]
        style = {"cmap": "Blues", "colorbar": False, "xticks_rotation": "vertical"}
        shown = ConfusionMatrixDisplay.from_predictions(
            gold, predicted, labels=labels, ax=axes, **style
        )
        counts = shown.confusion_matrix
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        shown.im_.set(data=shares, clim=(0, 1))
        for text, count, share in zip(shown.text_.flat, counts.flat, shares.flat, strict=True):
            text.set(visible=bool(count), color="white" if share > 0.6 else "black", fontsize=8)
        axes.set_title(name)
        axes.tick_params(labelsize=8)
    save(figure, path)
