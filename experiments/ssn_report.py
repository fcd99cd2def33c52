"""Turns the results of `experiments.ssn_tables` into OUT/results.md and Figures 2 to 11.

python -m experiments.ssn_report --out out/ssn
"""

from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np

from experiments import markdown, runner, ssn_figures
from experiments.baselines import as_zero
from experiments.runs import Run, read_results
from experiments.ssn_rows import DYNAMIC, NEURAL, PUBLISHED, PUBLISHED_COUNTS, SETS, STATIC, TFIDF
from jaxintent.errors import InputError
from jaxintent.io.datasets import read_dataset

# data set -> row -> the result of each run
Results = dict[str, dict[str, list[dict[str, Any]]]]


def counts(data: str) -> list[int]:
    """Table I. All-digit words count as one, and tags as the training split has them."""
    train, test = read_dataset(data), read_dataset(data, split="test")
    words = {as_zero(word) for text in train.texts for word in text.split()}
    spans = [(name, x.text[start:end]) for x in train for start, end, name in x.spans()]
    tags = 1 + len({name for name, _ in spans}) + len({n for n, value in spans if " " in value})
    return [len(words), len(set(train.intents)), tags, len(train), len(test)]


def collect(out: Path) -> Results:
    results: Results = {name: defaultdict(list) for name in SETS.values()}
    for result in read_results(out):
        if (settings := result["settings"])["table"] in results:
            results[settings["table"]][settings["row"]].append(result)
    if not all(DYNAMIC in rows for rows in results.values()):
        raise InputError(f"there is no {DYNAMIC} run; run ssn_tables with --encoder", out)
    return results


def accuracies(runs: list[dict[str, Any]], fraction: float = 1.0) -> list[float]:
    return [100 * r["intent_accuracy"] for r in runs if r["settings"]["fraction"] == fraction]


def quarters(runs: list[dict[str, Any]]) -> np.ndarray:
    """[seeds, 4]: the percent right in each quarter of the test split, in its own order."""
    whole = [run for run in runs if run["settings"]["fraction"] == 1]
    gold = read_dataset(whole[0]["settings"]["data"], split="test").intents
    right = np.array([run["predicted"] for run in whole]) == gold
    return 100 * np.stack([part.mean(axis=1) for part in np.array_split(right, 4, axis=1)], axis=1)


def tables(results: Results) -> list[str]:
    names, first = list(results), next(iter(results.values()))
    ours = [counts(results[name][DYNAMIC][0]["settings"]["data"]) for name in names]
    sizes = [
        [row, *(f"{mine[index]:,} ({paper:,})" for mine, paper in zip(ours, theirs, strict=True))]
        for index, (row, theirs) in enumerate(PUBLISHED_COUNTS.items())
    ]
    scores, spreads = [], []
    for row in dict.fromkeys([*TFIDF, *PUBLISHED, *sorted(first)]):
        measured = [_score(results[name].get(row)) for name in names]
        scores.append([row, *measured, *map(str, PUBLISHED.get(row, ("", "")))])
        if row in first and (row in PUBLISHED or row in TFIDF):
            spreads.append(
                [row, *(cell for name in names for cell in _spreads(results[name][row]))]
            )
    kinds = [f"{name}, {kind}" for kind in ("measured", "quoted") for name in names]
    overs = [f"{name}, over {what}" for name in names for what in ("quarters", "seeds")]
    return [
        "### Table I\n\n" + markdown.table(["measured (quoted)", *names], sizes),
        "### Tables II and III\n\n" + markdown.table(["intent accuracy, %", *kinds], scores),
        "### Stability\n\n" + markdown.table(["standard deviation", *overs], spreads),
    ]


def figures(results: Results, out: Path) -> None:
    methods = [*TFIDF, *NEURAL, STATIC, DYNAMIC]
    deviations = {}
    for index, (name, rows) in enumerate(results.items()):
        quoted = {row: both[index] for row, both in PUBLISHED.items()}
        measured = {row: accuracies(rows[row]) for row in methods}
        ssn_figures.accuracy_bars(name, measured, quoted, out / f"figure-{2 + index}.png")
        shares = sorted({run["settings"]["fraction"] for run in rows[DYNAMIC]})
        curves = {row: [fmean(accuracies(rows[row], s)) for s in shares] for row in methods}
        ticks = [f"{share:.0%}" for share in shares]
        ssn_figures.lines(name, "training set", ticks, curves, out / f"figure-{7 + index}.png")
        parts = {row: quarters(rows[row]) for row in methods}
        means = {row: part.mean(axis=0).tolist() for row, part in parts.items()}
        path = out / f"figure-{9 + index}.png"
        ssn_figures.lines(name, "quarter of the test set", list("1234"), means, path)
        deviations[name] = {row: part.std(axis=1, ddof=1).mean() for row, part in parts.items()}
    ssn_figures.deviation_bars(deviations, out / "figure-11.png")
    headline = {
        name: next(run for run in rows[DYNAMIC] if run["settings"]["fraction"] == 1)
        for name, rows in results.items()
    }
    runs = {name: Run(**result["settings"]) for name, result in headline.items()}
    ssn_figures.maps(runs, out, out / "figure-4.png", out / "figure-5.png")
    answers = {name: (runs[name].data, result["predicted"]) for name, result in headline.items()}
    ssn_figures.confusions(answers, out / "figure-6.png")


def _score(runs: list[dict[str, Any]] | None) -> str:
    if not runs:
        return "not measured"
    settings = runs[0]["settings"]
    chosen = (
        f" (C = {settings['C']:g}{', scaled' * settings['standardise']})" if settings["C"] else ""
    )
    return f"{fmean(accuracies(runs)):.2f}{chosen}"


def _spreads(runs: list[dict[str, Any]]) -> list[str]:
    seeds = f"{stdev(scores):.2f}" if len(scores := accuracies(runs)) > 1 else ""
    return [f"{quarters(runs).std(axis=1, ddof=1).mean():.2f}", seeds]


def main(out: Path) -> None:
    results = collect(out)
    text = "\n\n".join(tables(results)) + "\n"
    (out / "results.md").write_text(text, encoding="utf-8")
    print(text, end="")
    figures(results, out)


if __name__ == "__main__":
    runner.launch(main)
