"""Every feature, for each model, through each interface, at three sizes.

    python -m benchmarks.everything --data DATA/navigation

Each figure is a whole process: wall time with start-up and compiling, and peak memory. Every size
begins with empty caches, and its commands run in the order shown, as a user's would. Python has no
cache. `serve` starts, and answers each row in a request of its own from 32 clients.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import numpy as np
from absl import app, flags

from benchmarks.serve import serving
from benchmarks.timing import Cost, machine, whole_process
from jaxintent import Dataset, WordVectors, read_dataset, write_vectors
from jaxintent.io.formats.jsonl import write_jsonl

DATA = flags.DEFINE_string("data", None, "A data set with 12,000 training rows.", required=True)
SIZES = flags.DEFINE_list("sizes", "40,600,6000", "Rows to train on, and as many to answer.")
MODELS = flags.DEFINE_list("models", "hybrid,joint,ssn", "Models.")
INTERFACES = flags.DEFINE_list("interfaces", "command,python,http", "Interfaces.")

# For each feature, its command and the same in Python. Those that name {kind} are for each model.
_TEST = "j.read_dataset('test.jsonl')"
_NEW = "getattr(j, {name!r})()"
FEATURES = {
    "train": (
        "train train.jsonl --model {kind} --out {kind}",
        f"{_NEW}.fit(j.read_dataset('train.jsonl')).save('{{kind}}')",
    ),
    "predict": (
        "predict {kind} --json",
        f"[p.to_dict() for p in j.load('{{kind}}').parse({_TEST})]",
    ),
    "evaluate": ("evaluate {kind} test.jsonl", f"j.evaluate(j.load('{{kind}}'), {_TEST})"),
    "report": (
        "evaluate {kind} test.jsonl --report r.html",
        f"m = j.load('{{kind}}'); j.write_report(j.evaluate(m, {_TEST}), 'r.html', m)",
    ),
    "compare": (
        "compare {kind} {kind} test.jsonl",
        f"j.compare(j.load('{{kind}}'), j.load('{{kind}}'), {_TEST})",
    ),
    "crossval": (
        "crossval train.jsonl --model {kind} --folds 2",
        f"j.cross_validate({_NEW}, j.read_dataset('train.jsonl'), 2) # {{kind}}",
    ),
    "check": ("check train.jsonl", ""),
    "convert": ("convert train.jsonl --out copy.jsonl", ""),
    "embed": ("embed test.jsonl --out test.npz", f"j.SentenceEncoder().transform({_TEST})"),
    "enrich": (
        "enrich vectors.txt --synonyms pairs.txt --out enriched.txt",
        "lexicon = j.read_lexicon(synonyms=['pairs.txt']); "
        "j.write_vectors(j.enrich(j.read_vectors('vectors.txt'), lexicon), 'enriched.txt')",
    ),
}
CHOSEN = flags.DEFINE_list("features", list(FEATURES), "Features; most need train first.")
_CLASSES = {"hybrid": "HybridClassifier", "joint": "JointClassifier", "ssn": "SSNClassifier"}


def prepare(rows: Dataset, size: int) -> None:
    """Fills the working folder. Enrichment gets ten made-up words for each row."""
    rng = np.random.default_rng(0)
    shuffled = Dataset(rows[row] for row in rng.permutation(len(rows)).tolist())
    for name, part in (("train", shuffled[:size]), ("test", shuffled[size : 2 * size])):
        write_jsonl({name: part}, Path(f"{name}.jsonl"))
    Path("lines.txt").write_text("\n".join(shuffled[size : 2 * size].texts), encoding="utf-8")
    words = [f"word{number}" for number in range(10, 10 * size + 10)]
    write_vectors(WordVectors(words, rng.standard_normal((len(words), 100))), "vectors.txt")
    Path("pairs.txt").write_text("\n".join(map(" ".join, rng.choice(words, (size, 2)))))


def costs(size: int) -> Iterator[tuple[str, Cost]]:
    for feature in CHOSEN.value:
        command, code = FEATURES[feature]
        for kind in MODELS.value if "{kind}" in command else [""]:
            names = {"kind": kind, "name": _CLASSES.get(kind)}
            ways = {
                "command": ["-m", "jaxintent", *command.format(**names).split()],
                "python": code and ["-c", f"import jaxintent as j; {code.format(**names)}"],
            }
            for way in filter(ways.get, INTERFACES.value):
                with Path("lines.txt").open("rb") as lines:
                    cost = whole_process([sys.executable, *ways[way]], lines, feature == "check")
                yield f"{feature} {kind}, {way}", cost
    texts = Path("lines.txt").read_text(encoding="utf-8").splitlines()
    for kind in MODELS.value if "http" in INTERFACES.value else []:
        started = time.perf_counter()
        with serving(kind) as server:
            server.load(texts, size, 32)
            cost = Cost(time.perf_counter() - started, server.gigabytes("VmHWM"))
        yield f"serve {kind}, http", cost


def main(_: list[str]) -> None:
    rows = read_dataset(str(DATA.value))
    print(machine())
    for size in map(int, SIZES.value):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["JAXINTENT_CACHE"] = str(Path(folder, "cache"))
            prepare(rows, size)
            for name, cost in costs(size):
                print(f"{size} rows, {name}: {cost}", flush=True)


if __name__ == "__main__":
    app.run(main)
