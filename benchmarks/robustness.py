"""How small bots cope with what customers type.

    python -m benchmarks.robustness --data DATA [--split test] [--parts intents,slots,churn]

Settings are chosen on the default split, `valid`. A refusal counts as a wrong intent.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from absl import app, flags

from benchmarks import perturbations
from jaxintent import Dataset, Example, HybridClassifier, Prediction, evaluate, read_dataset

DATA = flags.DEFINE_string("data", None, "The folder of public data.", required=True)
SPLIT = flags.DEFINE_string("split", "valid", "The split to score.")
PARTS = flags.DEFINE_list("parts", ["intents", "slots", "churn"], "Which to run.")
ROWS = flags.DEFINE_integer("rows", 1000, "About how many rows are perturbed.")

CHANGES: dict[str, perturbations.Perturbation] = {
    "clean": lambda example, rng: example,
    "two typos": perturbations.two_typos,
    "capitals": perturbations.capitals,
    "fillers": perturbations.fillers,
    "punctuation": perturbations.punctuation,
}
# Each bot's source of scored rows, and its three trainings: draws, or else seeds.
SMALL_BOTS = {
    "SNIPS 10": ("snips", [f"snips_10_{draw}" for draw in "abc"]),
    "SNIPS 70": ("snips", [f"snips_70_{draw}" for draw in "abc"]),
    "MASSIVE 10": ("massive/en-US.jsonl", [f"massive_en_10_{draw}" for draw in "abc"]),
    "RESTAURANTS 64": ("restaurants8k", ["restaurants_64"] * 3),
    "RESTAURANTS 512": ("restaurants8k", ["restaurants_512"] * 3),
}


def read(source: str, split: str | None = None) -> Dataset:
    return read_dataset(Path(str(DATA.value), source), split=split)


def scored_rows(source: str) -> list[Example]:
    """With nothing but their text and labels, as a raw message has."""
    return [Example(row.text, row.intent, row.entities) for row in read(source, SPLIT.value)]


def perturbed(rows: list[Example], change: perturbations.Perturbation, seed: int) -> list[Example]:
    rng = random.Random(seed)
    return [change(row, rng) for row in rows[:: max(len(rows) // ROWS.value, 1)]]


def intents() -> Iterator[tuple[str, dict[str, list[float]]]]:
    for name in ("BANKING77", "CLINC150", "HWU64"):
        model = HybridClassifier().fit(read(f"fewshot/{name}", "train_10"))
        rows, scores = scored_rows(f"fewshot/{name}"), defaultdict(list)
        for title, change in CHANGES.items():
            for seed in range(3 if title == "two typos" else 1):
                result = evaluate(model, perturbed(rows, change, seed))
                scores[title].append(result.in_scope_accuracy)
        yield f"{name} 10-shot, accuracy", scores


def slots() -> Iterator[tuple[str, dict[str, list[float]]]]:
    """The perturbations are scored on the first training alone."""
    for name, (source, draws) in SMALL_BOTS.items():
        rows, scores = scored_rows(source), defaultdict(list)
        for seed, draw in enumerate(draws):
            train = read(f"small_bots/{draw}.jsonl")
            examples = [Example(row.text, row.intent, row.entities) for row in train]
            model = HybridClassifier(seed=seed).fit(examples)
            scores["all rows"].append(evaluate(model, rows).slot_f1 or 0)
            unseen = {"unseen values": perturbations.with_values(unseen_values(train, rows))}
            for title, change in (CHANGES | unseen).items() if seed == 0 else ():
                scores[title].append(evaluate(model, perturbed(rows, change, seed)).slot_f1 or 0)
        yield f"{name}, slot F1", scores


def churn() -> Iterator[tuple[str, dict[str, list[float]]]]:
    """The share of other intents' answers that change when one example is added."""
    train, rows = read("small_bots/snips_10_a.jsonl"), scored_rows("snips")
    before, scores = HybridClassifier().fit(train).parse(rows), defaultdict(list)
    for added in read("small_bots/snips_10_b.jsonl")[::25]:
        after = HybridClassifier().fit([*train, added]).parse(rows)
        triples = zip(rows, before, after, strict=True)
        pairs = [(old, new) for row, old, new in triples if row.intent != added.intent]
        scores["intent"].append(fmean(old.intent.name != new.intent.name for old, new in pairs))
        scores["slots"].append(fmean(spans(old) != spans(new) for old, new in pairs))
    yield "SNIPS 10, answers changed", scores


def spans(prediction: Prediction) -> list[tuple]:
    return [entity[:3] for entity in prediction.entities]


def unseen_values(train: Dataset, rows: list[Example]) -> dict[str, list[str]]:
    seen, values = " ".join(train.texts).lower(), defaultdict(list)
    for row in rows:
        for start, end, name in row.spans():
            if row.text[start:end].lower() not in seen:
                values[name].append(row.text[start:end])
    return values


def main(_: list[str]) -> None:
    for part in PARTS.value:
        for name, scores in {"intents": intents, "slots": slots, "churn": churn}[part]():
            means = (f"{title} {100 * fmean(values):.1f}" for title, values in scores.items())
            print(f"{name}: {', '.join(means)}", flush=True)


if __name__ == "__main__":
    app.run(main)
