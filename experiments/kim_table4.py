"""Kim et al.'s Table 4, with TOPv2's navigation domain standing in for the private Places logs.

    python -m experiments.kim_table4 --data DATA/navigation --lexicons DATA/lexicons --out OUT

GloVe is trained on the same 10,000 training rows. It takes about a quarter of an hour on two cores.
docs/enrichment-results.md has the scores.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path

from absl import flags

from experiments import kim_rows, runner
from experiments.kim_rows import FRACTIONS, GLOVE, LEXICONS
from experiments.runs import Run
from jaxintent.io.datasets import read_dataset
from jaxintent.io.vectors import write_vectors

DATA = flags.DEFINE_string("data", None, "The navigation data.", required=True)
SEEDS = flags.DEFINE_integer("seeds", 1, "Seeds in each cell.")
PATIENCE = flags.DEFINE_integer("patience", 3, "Epochs with no gain before a run stops.")
ROWS = 10_000


def main(out: Path) -> None:
    vectors = out / "glove.safetensors"
    if not vectors.exists():
        from jaxintent.word_vectors.glove import train_glove

        texts = read_dataset(DATA.value).texts[:ROWS]
        write_vectors(train_glove(texts, on_spaces=True, progress=True), vectors)
    rows = {GLOVE: {}, **kim_rows.enriched_rows(Path(str(LEXICONS.value)))}
    base = Run(DATA.value, preset="paper", vectors=str(vectors), max_examples=ROWS)
    base = replace(base, table="Table 4", patience=PATIENCE.value)
    grid = product(range(SEEDS.value), FRACTIONS[::-1], (False, True), rows)
    runs = (
        replace(base, seed=seed, fraction=fraction, update_vectors=update, row=row, **rows[row])
        for seed, fraction, update, row in grid
    )
    runner.run_all(runs, out)


if __name__ == "__main__":
    flags.mark_flag_as_required(LEXICONS.name)
    runner.launch(main)
