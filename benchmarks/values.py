"""Built-in values and forms: accuracy on NLU++ and RESTAURANTS-8K, and the time that they add.

    python -m benchmarks.values --data DATA [--tasks nlupp,restaurants,time]

With `--split valid`, NLU++ is scored within its training half, and RESTAURANTS-8K on validation.
"""

import json
import warnings
from dataclasses import replace
from datetime import date, time
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from absl import app, flags

from benchmarks.timing import machine, one_by_one, take_turns
from jaxintent import (
    Builtin,
    Dataset,
    Definitions,
    Entity,
    Example,
    HybridClassifier,
    evaluate,
    read_dataset,
)
from jaxintent.evaluation.values import same_value
from jaxintent.text.examples import MAX_CHARACTERS

DATA = flags.DEFINE_string("data", None, "The folder of public data.", required=True)
TASKS = flags.DEFINE_list("tasks", ["nlupp", "restaurants", "time"], "Which to run.")
SPLIT = flags.DEFINE_enum("split", "test", ["valid", "test"], "What to score on.")
SEEDS = flags.DEFINE_integer("seeds", 3, "Trainings of each model.")

_NOW = "2022-03-15T09:00+00:00"  # NLU++'s reference time
_KINDS = {f"{name}{end}": "time" for name in ("date", "time") for end in ("", "_from", "_to")}
_KINDS |= {"number": "number", "amount_of_money": "amount-of-money"}
_HARD_TEXTS = (
    "monday at 5 to friday at 6 ",
    "from monday at 5 to friday at 6 and then. ",
    "I paid 25 euros on the 3rd of May at 5 pm, and again two days later. ",
    "5 ",
    "twenty one hundred thousand ",
    "1/2/3-",
)


def nlupp(folds: range) -> Dataset:
    """NLU++ banking. A row's set of intents becomes one label: whether the row has a slot."""
    examples = []
    for fold in folds:
        file = Path(str(DATA.value), "nlupp_banking", f"fold{fold}.json")
        for row in json.loads(file.read_text(encoding="utf-8")):
            slots = row.get("slots", {}).items()
            entities = tuple(Entity(name, *slot["span"]) for name, slot in slots)
            values = (_value(name, slot.get("value")) for name, slot in slots)
            entities = tuple(map(lambda e, v: replace(e, value=v), entities, values, strict=True))
            examples.append(Example(row["text"], "inform" if entities else "other", entities))
    builtins = tuple(Builtin(kind, name) for name, kind in _KINDS.items())
    builtins += tuple(
        Builtin(k, f"{n}_period") for k in ("time", "duration") for n in ("date", "time")
    )
    return Dataset(examples, Definitions(builtins=builtins))


def _value(name: str, value: Any) -> Any:
    """None for the slots that are not scored, and for a value that is labelled ambiguous."""
    if name not in _KINDS or isinstance(value, str | None):
        return None
    if _KINDS[name] == "time":
        return (date if name.startswith("date") else time)(**value).isoformat()
    return value["amount"] if isinstance(value, dict) else value


def _unlabelled(data: Dataset) -> Dataset:
    """Without the values, which the model would otherwise learn as synonyms."""
    rows = (replace(e, entities=tuple(replace(s, value=None) for s in e.entities)) for e in data)
    return Dataset(rows, data.definitions)


def right_values(model: Any, test: Dataset) -> tuple[float, float]:
    """The shares of labelled values that are found there: in any slot, and in the right slot.

    A range counts by its start.
    """
    rights = []
    for example, prediction in zip(test, model.parse(test, now=_NOW), strict=True):
        for gold in (entity for entity in example.entities if entity.value is not None):
            names = [
                name
                for name, start, end, value, *_ in prediction.entities
                if start < gold.end
                and gold.start < end
                and same_value(gold.value, value["from"] if isinstance(value, dict) else value)
            ]
            rights.append((bool(names), gold.entity in names))
    anywhere, in_slot = map(fmean, zip(*rights, strict=True))
    return anywhere, in_slot


def _report(title: str, scores: list[float]) -> None:
    each = ", ".join(f"{100 * score:.1f}" for score in scores)
    print(f"{title}: {100 * fmean(scores):.1f} ({each})", flush=True)


def _time_added() -> None:
    """The same model with and without Duckling, on NLU++'s messages and on slow texts."""
    model = HybridClassifier().fit(_unlabelled(nlupp(range(10)))).pipeline_
    models = {
        "with": model,
        "without": replace(model, builtins=replace(model.builtins, client=None)),
    }
    warnings.simplefilter("ignore")

    def added(texts: list[str], rounds: int) -> str:
        jobs = {name: partial(one_by_one, each.parse, texts) for name, each in models.items()}
        slow, quick = (1000 * s / len(texts) for s in take_turns(jobs, rounds).values())
        return f"{slow:.2f} against {quick:.2f} ms, {slow - quick:+.2f} ms"

    print(machine("pyduckling-native-phihos"))
    usual = nlupp(range(10, 12))
    print(f"a usual message: {added(usual.texts, 5)}")
    valued = [e.text for e in usual if any(slot.entity in _KINDS for slot in e.entities)]
    print(f"a message with a value: {added(valued, 5)}")
    for text in _HARD_TEXTS:
        print(f"{text!r} repeated: {added([(text * MAX_CHARACTERS)[:MAX_CHARACTERS]], 3)}")


def main(_: list[str]) -> None:
    models = [HybridClassifier(seed=seed) for seed in range(SEEDS.value)]
    if "nlupp" in TASKS.value:
        folds = (range(10), range(10, 20)) if SPLIT.value == "test" else (range(7), range(7, 10))
        train, test = map(nlupp, folds)
        scores = [right_values(model.fit(_unlabelled(train)), test) for model in models]
        _report("NLU++ banking, right value", [score[0] for score in scores])
        _report("NLU++ banking, right value and slot", [score[1] for score in scores])
    for rows in (64, 512) if "restaurants" in TASKS.value else ():
        train = read_dataset(Path(str(DATA.value), "small_bots", f"restaurants_{rows}.jsonl"))
        test = read_dataset(Path(str(DATA.value), "restaurants8k"), split=SPLIT.value)
        f1s = [evaluate(model.fit(train), test).slot_f1 or 0 for model in models]
        _report(f"RESTAURANTS-8K, {rows} rows, slot F1", f1s)
    if "time" in TASKS.value:
        _time_added()


if __name__ == "__main__":
    app.run(main)
