"""Does enrichment help the default model? A tenth of ATIS and 5-shot HWU64, with and without.

    python -m experiments.default_enrichment --data DATA --lexicons DATA/lexicons --out out/default

It takes about four minutes on two cores. docs/enrichment-results.md has the scores.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from absl import flags

from experiments import kim_rows, runner
from experiments.kim_rows import EVERYTHING, LEXICONS, PAIRS, PLAIN
from experiments.runs import Run

DATA = flags.DEFINE_string("data", None, "The folder that holds atis/ and fewshot/.", required=True)
SEEDS = flags.DEFINE_integer("seeds", 3, "Seeds in each cell.")


def main(out: Path) -> None:
    enriched = kim_rows.enriched_rows(Path(str(LEXICONS.value)))
    rows: dict[str, Any] = {PLAIN: {}, PAIRS: enriched[PAIRS], EVERYTHING: enriched[EVERYTHING]}
    sets = [
        Run(f"{DATA.value}/atis", fraction=0.1, table="Default model, ATIS"),
        Run(f"{DATA.value}/fewshot/HWU64", split="train_5", table="Default model, 5-shot HWU64"),
    ]
    grid = product(sets, range(SEEDS.value), rows)
    runs = (replace(base, seed=seed, row=row, **rows[row]) for base, seed, row in grid)
    runner.run_all(runs, out)


if __name__ == "__main__":
    flags.mark_flag_as_required(LEXICONS.name)
    runner.launch(main)
