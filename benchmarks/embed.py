"""`jaxintent embed` at 2,048 units beside PyTorch, as whole processes.

    python -m benchmarks.embed --data DATA/snips --vectors glove.840B.300d.txt

`--data` may also be a file of NLI pairs, whose distinct sentences are then the texts. PyTorch runs
`nn.LSTM` on sorted, packed batches of 64. It has the same weights, and borrows our reading and
writing of files.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from absl import app, flags

from benchmarks.timing import machine, whole_process
from jaxintent.io.exports import read_export
from jaxintent.io.nli import read_pairs

DATA = flags.DEFINE_string("data", None, "A data set, or NLI pairs.", required=True)
VECTORS = flags.DEFINE_string("vectors", None, "A GloVe file.", required=True)
SENTENCES = flags.DEFINE_integer("sentences", 5000, "How many to take from NLI pairs.")


def as_dataset(pairs: str, path: Path) -> str:
    texts = list(dict.fromkeys(text for pair in read_pairs(pairs) for text in pair[:2]))
    rows = (json.dumps({"text": text, "intent": "none"}) for text in texts[: SENTENCES.value])
    path.write_text("\n".join(rows))
    return str(path)


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours.npz"), Path(scratch, "theirs.npz")
        data = DATA.value
        if "nli" in Path(data).name:
            data = as_dataset(data, Path(scratch, "texts.jsonl"))
        command = ["-m", "jaxintent", "embed", data, "--encoder", "untrained-bilstm"]
        costs = {
            "jaxintent": [*command, "--vectors", VECTORS.value, "--out", str(ours)],
            "PyTorch": ["-m", "benchmarks.embed_torch", data, VECTORS.value, str(theirs)],
        }
        seconds = []
        print(machine("torch"))
        for name, arguments in costs.items():
            cost = whole_process([sys.executable, *arguments])
            seconds.append(cost.seconds)
            print(f"{name:10}{cost}")
        gap = np.abs(read_export(ours).embeddings - read_export(theirs).embeddings).max()
    print(f"{seconds[1] / seconds[0]:.2f}x; the numbers differ by {gap:.1e} at most")


if __name__ == "__main__":
    app.run(main)
