"""A grid of runs, with one JSON file for each in OUT/runs. Run it again to go on after a stop.

python -m experiments.sweep --data DIR --out OUT --model joint --seeds 0,1,2 --fractions 0.1,1
"""

from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from absl import flags

from experiments import runner
from experiments.runs import Run
from jaxintent.errors import InputError
from jaxintent.io.datasets import read_dataset

flags.DEFINE_multi_string("data", None, "A data set with train and test splits.", required=True)
flags.DEFINE_list("seeds", "0", "Seeds.")
flags.DEFINE_list("fractions", "1", "Shares of the training split.")
flags.DEFINE_list("learning_rates", None, "Peak learning rates; by default the model's.")
flags.DEFINE_enum("precision", None, ["float32", "bfloat16"], "Of training's matrix products.")
flags.DEFINE_multi_string("vectors", None, "A source of word vectors; repeat it to compare.")
flags.DEFINE_enum("model", "joint", ["joint", "ssn", "hybrid"], "The model.")
flags.DEFINE_string("encoder", None, "The sentence encoder of ssn.")
flags.DEFINE_integer("vocabulary_size", None, "A BiLSTM encoder's words.", lower_bound=1)
flags.DEFINE_enum("preset", None, ["paper"], "The paper's settings.")
flags.DEFINE_string("split", None, "The split to train on, such as train_10.")
flags.DEFINE_integer("epochs", None, "Epochs; by default the model's.", lower_bound=1)
flags.DEFINE_integer("patience", None, "Stop after this many epochs with no gain.", lower_bound=1)
flags.DEFINE_bool("update_vectors", False, "With the paper's preset, train the vectors too.")
flags.DEFINE_multi_string("synonyms", [], "A file of synonyms.")
flags.DEFINE_multi_string("antonyms", [], "A file of antonyms.")
flags.DEFINE_multi_string("related", [], "A file of classes of related words.")
FLAGS: Any = flags.FLAGS
_NOT_FOR = {
    "hybrid": ("preset", "update_vectors"),
    "joint": ("encoder", "vocabulary_size"),
    "ssn": ("epochs", "patience", "update_vectors", "synonyms", "antonyms", "related"),
}


def _numbers(name: str, kind: Callable[[str], Any], valid: Callable[[Any], bool]) -> list[Any]:
    try:
        if (numbers := list(map(kind, FLAGS[name].value))) and all(map(valid, numbers)):
            return numbers
    except ValueError:
        pass
    raise InputError(f"--{name} cannot be {','.join(FLAGS[name].value)!r}")


def _absolute(source: str) -> str:
    """One spelling for each file, so that a run keeps its name."""
    return str(Path(source).resolve()) if Path(source).exists() else source


def main(out: Path) -> None:
    seeds = _numbers("seeds", int, lambda seed: seed >= 0)
    fractions = _numbers("fractions", float, lambda fraction: 0 < fraction <= 1)
    for data in FLAGS.data:  # Bad data is reported once, before any run starts.
        for split in (FLAGS.split, "test"):
            read_dataset(data, split=split)
    names = "model", "preset", "split", "epochs", "patience", "update_vectors", "vocabulary_size"
    settings = {name: FLAGS[name].value for name in names}
    settings["precision"] = FLAGS.precision
    rates = _numbers("learning_rates", float, lambda r: r > 0) if FLAGS.learning_rates else [None]
    settings["encoder"] = FLAGS.encoder and _absolute(FLAGS.encoder)
    for name in ("synonyms", "antonyms", "related"):
        settings[name] = tuple(map(_absolute, FLAGS[name].value))
    if foreign := [name for name in _NOT_FOR[FLAGS.model] if settings[name]]:
        raise InputError(f"--model {FLAGS.model} does not take --{foreign[0]}")
    sources = [source and _absolute(source) for source in FLAGS.vectors or [None]]
    if FLAGS.learning_rates and FLAGS.model == "ssn":
        raise InputError("--model ssn does not take --learning_rates")
    grid = product(map(_absolute, FLAGS.data), sources, fractions, rates, seeds)
    runs = (
        Run(data, fraction=fraction, seed=seed, vectors=vectors, learning_rate=rate, **settings)
        for data, vectors, fraction, rate, seed in grid
    )
    runner.run_all(runs, out)


if __name__ == "__main__":
    runner.launch(main)
