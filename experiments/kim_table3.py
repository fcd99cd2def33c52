"""Kim et al.'s Table 3: ATIS intent accuracy by input and by share of the training set.

    python -m experiments.kim_table3 --data DATA/atis --vectors glove.6B.200d.txt \\
        --lexicons DATA/lexicons --out out/table3

It takes about 75 minutes on two cores. docs/enrichment-results.md has the scores.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from absl import flags

from experiments import kim_rows, runner
from experiments.kim_rows import ATTACHED, EVERYTHING, FRACTIONS, GLOVE, LEXICONS, UNIT_GLOVE
from experiments.runs import Run

DATA = flags.DEFINE_string("data", None, "ATIS.", required=True)
VECTORS = flags.DEFINE_string("vectors", None, "GloVe 6B, 200-d.", required=True)
SEEDS = flags.DEFINE_integer("seeds", 1, "Seeds from 40% up; the smaller shares have five or more.")
EPOCHS = flags.DEFINE_integer("epochs", None, "In place of the paper's 100.")
TABLE = "Table 3"


def runs_with_dev() -> Iterator[Run]:
    """Every run under 100%. Those that share compiled programs come together."""
    lexicons = Path(str(LEXICONS.value))
    enriched, roget = kim_rows.enriched_rows(lexicons), kim_rows.lexicon_files(lexicons)["related"]
    verb_classes = {"related": roget, "parts_of_speech": ("verb",), "attach_classes": True}
    rows: dict[str, dict[str, Any]] = {
        "one-hot": {"vectors": "one-hot"},
        ATTACHED: verb_classes,
        GLOVE: {},
        **enriched,
    }
    # Updated vectors are of unit length after one step, so GloVe is its own control there.
    controls = {UNIT_GLOVE: {"unit_vectors": True}}
    printed = {f"{EVERYTHING}, Eq. 3 as printed": {**enriched[EVERYTHING], "printed_sign": True}}
    base = Run(DATA.value, preset="paper", vectors=VECTORS.value, epochs=EPOCHS.value)
    for fraction in FRACTIONS[-2::-1]:
        fixed_rows = rows | controls | (printed if fraction == FRACTIONS[0] else {})
        for seed in range(max(SEEDS.value, 5 if fraction <= 0.2 else 1)):
            cell = replace(base, table=TABLE, dev_share=0.2, fraction=fraction, seed=seed)
            for update, chosen in ((False, fixed_rows), (True, rows)):
                for row, settings in chosen.items():
                    yield replace(cell, row=row, update_vectors=update, **settings)


def main(out: Path) -> None:
    runs = list(runs_with_dev())
    runner.run_all(runs, out)
    # With all the data there is no dev set: each run stops at its 80% twin's best epoch.
    twins = {run: result for run in runs if run.fraction == 0.8 and (result := run.result(out))}
    full = [replace(run, fraction=1.0, epochs=result["epoch"]) for run, result in twins.items()]
    runner.run_all(full, out)


if __name__ == "__main__":
    flags.mark_flag_as_required(LEXICONS.name)
    runner.launch(main)
