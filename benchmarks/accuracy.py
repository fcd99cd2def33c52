"""Test scores of the default settings on the public data sets.

    python -m benchmarks.accuracy --data DATA [--encoder sentence-transformers/all-mpnet-base-v2]

A model with no joint half has nothing random in it, and is trained once. The few-shot sets get no
validation data.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from absl import app, flags

from jaxintent import Dataset, HybridClassifier, evaluate, read_dataset
from jaxintent.encoders.cache import EmbeddingCache
from jaxintent.evaluation.metrics import Evaluation
from jaxintent.io.datasets import has_split


class Task(NamedTuple):
    source: str
    split: str = "train"
    off_topic: str = ""  # more test rows, which are out of scope
    out_of_scope: str | None = None
    validates: bool = True


TASKS = {
    "BANKING77": Task("fewshot/BANKING77"),
    "CLINC150": Task("fewshot/CLINC150", "train", "fewshot/CLINC150/oos", "oos"),
    "HWU64": Task("fewshot/HWU64"),
    **{f"{n}-10": Task(f"fewshot/{n}", "train_10") for n in ("BANKING77", "CLINC150", "HWU64")},
    "CLINC150-no-valid": Task("fewshot/CLINC150", "train", "fewshot/CLINC150/oos", "oos", False),
    "CLINC150+oos": Task("clinc150/data_full.json"),
    "HINT3": Task("hint3", out_of_scope="NO_NODES_DETECTED"),
    "ATIS": Task("atis"),
    "SNIPS": Task("snips"),
    "MASSIVE-en": Task("massive/en-US.jsonl"),
    "MASSIVE-zh": Task("massive/zh-CN.jsonl"),
}
DATA = flags.DEFINE_string("data", None, "The folder of public data.", required=True)
CHOSEN = flags.DEFINE_list("tasks", list(TASKS), "Which to run.")
ENCODER = flags.DEFINE_string("encoder", None, "In place of the default.")
SEEDS = flags.DEFINE_integer("seeds", 3, "Trainings of a model that has a joint half.")


def scores(task: Task, cache: EmbeddingCache) -> Iterator[dict[str, Evaluation]]:
    """For each seed, the evaluation of the model and of each of its halves."""
    source = Path(str(DATA.value), task.source)
    train, test = read_dataset(source, split=task.split), read_dataset(source, split="test")
    validates = task.validates and task.split == "train" and has_split(source, "valid")
    valid = read_dataset(source, split="valid") if validates else Dataset()
    if task.off_topic:
        test += read_dataset(Path(str(DATA.value), task.off_topic), split="test")
    for seed in range(SEEDS.value):
        model = HybridClassifier(
            encoder=ENCODER.value, out_of_scope=task.out_of_scope, cache=cache, seed=seed
        ).fit(train, valid=valid)
        if not model.joint_:
            yield {"hybrid": evaluate(model, test)}
            return
        yield {each.kind: evaluate(each, test) for each in (model, model.ssn_, model.joint_)}


def figures(result: Evaluation, rare_intents: set[str]) -> dict[str, float]:
    shown = {"intent": result.intent_accuracy, "calibration": result.calibration_error}
    shown["refused"] = result.refusal_rate
    if result.slot_f1:
        shown |= {"slot F1": result.slot_f1, "frame": result.frame_accuracy}
    if scope := result.out_of_scope:
        shown |= {"AUROC": scope.auroc, "in scope": scope.in_scope_accuracy, "recall": scope.recall}
    if rare := [
        o.prediction.intent.name for o in result.outcomes if o.example.intent in rare_intents
    ]:
        shown["rare intents refused"] = fmean(name == "nlu_fallback" for name in rare)
    return shown


def main(_: list[str]) -> None:
    cache = EmbeddingCache(on_disk=True)
    for name in CHOSEN.value:
        runs = list(scores(TASKS[name], cache))
        task = TASKS[name]
        counts = Counter(read_dataset(Path(str(DATA.value), task.source), split=task.split).intents)
        rare = {intent for intent, count in counts.items() if count < 50}
        for kind in runs[0]:
            rows = [figures(run[kind], rare) for run in runs]
            means = (f"{key} {100 * fmean(row[key] for row in rows):.2f}" for key in rows[0])
            print(f"{name}, {kind}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    app.run(main)
