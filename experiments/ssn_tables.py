"""Every run behind the SSN paper's tables and figures. `experiments.ssn_report` renders them.

    python -m experiments.ssn_tables --data DATA --encoder ENCODER --hidden_size 256 \\
        --vectors glove.840B.300d.txt --out out/ssn

It takes about half an hour on two cores. docs/ssn-results.md has the scores.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from absl import flags

from experiments import runner
from experiments.runs import Run
from experiments.ssn_rows import (
    DYNAMIC,
    FASTTEXT,
    FRACTIONS,
    NEURAL,
    SETS,
    STATIC,
    STATIC_WORDS,
    TFIDF,
)

DATA = flags.DEFINE_string("data", None, "The folder that holds atis/ and snips/.", required=True)
ENCODER = flags.DEFINE_string("encoder", None, "A trained BiLSTM-max; without it, baselines only.")
VECTORS = flags.DEFINE_string("vectors", None, "GloVe 840B.")
HIDDEN_SIZE = flags.DEFINE_integer("hidden_size", None, "ENCODER's units, for a control as wide.")
FASTTEXT_ENCODER = flags.DEFINE_string("fasttext_encoder", None, "An encoder for SV-SSN(f).")
FASTTEXT_VECTORS = flags.DEFINE_string("fasttext_vectors", None, "Its fastText vectors.")
SEEDS = flags.DEFINE_integer("seeds", 3, "Seeds in each cell.", lower_bound=1)
CURVE_SEEDS = flags.DEFINE_integer("curve_seeds", 3, "Seeds under 100%, at most.", lower_bound=1)
# The settings among which the valid split chooses. A tie goes to the first.
GRID = [(False, 1.0), (False, 10.0), (True, 1.0), (True, 10.0)]


def cells(row: str, fractions: tuple[float, ...] = (1.0,), **settings: Any) -> Iterator[Run]:
    for name, fraction, seed in product(SETS, fractions, range(SEEDS.value)):
        data = str(Path(DATA.value, name).resolve())
        if fraction == 1 or seed < CURVE_SEEDS.value:
            yield Run(data, seed=seed, fraction=fraction, table=SETS[name], row=row, **settings)


def encoder_rows() -> dict[str, dict[str, Any]]:
    ssn: dict[str, Any] = {"model": "embeddings", "backend": "svm", "vectors": VECTORS.value}
    untrained = ssn | {"encoder": "untrained-bilstm"}
    rows = {DYNAMIC: ssn | {"encoder": ENCODER.value}, "untrained, 2,048 units": untrained}
    if units := HIDDEN_SIZE.value:
        rows[f"untrained, {units:,} units"] = untrained | {"hidden_size": units}
    return rows


def paper_runs() -> Iterator[Run]:
    for row, settings in (NEURAL | TFIDF).items():
        yield from cells(row, FRACTIONS, **settings)
    if not ENCODER.value:
        return
    rows = encoder_rows()
    for row, settings in rows.items():
        yield from cells(row, FRACTIONS if row == DYNAMIC else (1.0,), **settings)
    static = rows[DYNAMIC] | {"vocabulary_size": STATIC_WORDS}
    yield from cells(STATIC, FRACTIONS, **static)
    if FASTTEXT_ENCODER.value:
        fasttext = {"encoder": FASTTEXT_ENCODER.value, "vectors": FASTTEXT_VECTORS.value}
        yield from cells(FASTTEXT, FRACTIONS, **static | fasttext)
    for backend, name in (("logistic", "logistic"), ("mlp", "MLP")):
        yield from cells(
            f"{DYNAMIC}, {name} backend", (1.0,), **rows[DYNAMIC] | {"backend": backend}
        )


def tune(row: str, settings: dict[str, Any], out: Path) -> None:
    """Tries the grid on the first seed, and then runs the best on valid with every seed."""
    runs = list(cells(f"{row}, chosen on valid", **settings))
    trials = {
        run: [replace(run, table="Trials", row="", standardise=s, C=C) for s, C in GRID]
        for run in runs
        if run.seed == 0
    }
    runner.run_all((t for some in trials.values() for t in some), out)
    best = {
        run.data: max(some, key=lambda trial: (trial.result(out) or {})["valid_accuracy"])
        for run, some in trials.items()
    }
    chosen = (replace(r, standardise=best[r.data].standardise, C=best[r.data].C) for r in runs)
    runner.run_all(chosen, out)


def main(out: Path) -> None:
    runner.run_all((run for run in paper_runs() if run.fraction == 1), out)
    for row, settings in encoder_rows().items() if ENCODER.value else ():
        tune(row, settings, out)
    runner.run_all(sorted(paper_runs(), key=lambda run: run.seed), out)


if __name__ == "__main__":
    runner.launch(main)
