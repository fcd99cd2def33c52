"""Our whole `train` process beside SetFit's and fastText's, for time and test accuracy.

    python -m benchmarks.peers --data DATA/fewshot/BANKING77 --split train_10

SetFit tunes the same MiniLM, with the 5 pair iterations at which it is quickest. fastText gets word
pairs, character n-grams, and the rate and epochs that do best on the validation split; only its
last training is timed. No process finds anything cached but the download.
"""

import os
import sys
import tempfile
from pathlib import Path

from absl import app, flags

import jaxintent
from benchmarks.peer_classifiers import fasttext, setfit
from benchmarks.peer_process import peer_process
from benchmarks.peer_worker import versions
from benchmarks.timing import machine, whole_process
from jaxintent.io.checkpoints.hub import DEFAULT_CHECKPOINT
from jaxintent.text.examples import Dataset
from jaxintent.text.tokens import Splitter

DATA = flags.DEFINE_string("data", None, "A data set with valid and test splits.", required=True)
SPLIT = flags.DEFINE_string("split", "train", "The split to train on.")
PEERS = flags.DEFINE_list("peers", "setfit,fasttext", "Which to run.")


def ours(test: Dataset, scratch: Path) -> str:
    os.environ["JAXINTENT_CACHE"] = str(scratch / "cache")
    options = f"--split={SPLIT.value}", f"--out={scratch / 'model'}"
    cost = whole_process([sys.executable, "-m", "jaxintent", "train", str(DATA.value), *options])
    return f"{cost}, {jaxintent.load(scratch / 'model').score(test):.2%}"


def main(_: list[str]) -> None:
    names = {"train": SPLIT.value, "valid": "valid", "test": "test"}
    splits = {key: jaxintent.read_dataset(str(DATA.value), split=s) for key, s in names.items()}
    raw = {key: (rows.texts, rows.intents) for key, rows in splits.items()}
    tokenized = {
        key: ([" ".join(Splitter().split(text.lower())) for text in texts], intents)
        for key, (texts, intents) in raw.items()
    }
    with tempfile.TemporaryDirectory() as folder, peer_process() as peer:
        scratch = Path(folder)
        calls = {
            "setfit": (setfit, raw, scratch, DEFAULT_CHECKPOINT),
            "fasttext": (fasttext, tokenized, scratch),
        }
        print(f"{machine()}, {peer(versions, *PEERS.value, 'torch')}")
        print(f"ours: {ours(splits['test'], scratch)}", flush=True)
        for name in PEERS.value:
            seconds, accuracy = peer(*calls[name])
            print(f"{name}: {seconds:.1f} s, {accuracy:.2%}", flush=True)


if __name__ == "__main__":
    app.run(main)
