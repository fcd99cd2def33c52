import gzip
import json
import random

import jax
import numpy as np
import pytest

from jaxintent import InputError, SentenceEncoder, WordVectors, load
from jaxintent.io import model_folder
from jaxintent.io.nli import SentencePair, read_pairs
from jaxintent.recipes import nli
from jaxintent.word_vectors.sources import open_bilstm_words

NAMES = ["yes", "maybe", "no", *"abcde"]
VECTORS = WordVectors(NAMES, 3 * np.eye(8, dtype=np.float32))
WORDS = open_bilstm_words(VECTORS)
SETTINGS = nli.NliSettings(hidden_size=8, batch_size=16)


def made_pairs(count, seed):
    """The hypothesis holds the answer, and the premise a decoy."""
    rng = random.Random(seed)

    def sentence(word):
        return " ".join([*rng.choices("abcde", k=rng.randrange(1, 3)), word])

    labels = rng.choices(range(3), k=count)
    return [SentencePair(sentence(rng.choice(NAMES[:3])), sentence(NAMES[n]), n) for n in labels]


def train(out, epochs=3, pairs=None):
    pairs = pairs or [*made_pairs(640, 0), SentencePair("?", "!", 0)]
    return list(nli.train_encoder(pairs, made_pairs(60, 1), WORDS, out, SETTINGS, epochs))


def test_learns_and_goes_on_from_the_middle_of_an_epoch(tmp_path, monkeypatch):
    monkeypatch.setattr(nli, "_STEPS_PER_CHECKPOINT", 16)
    history = train(tmp_path / "whole")
    assert nli.accuracy(nli.best_params(tmp_path / "whole"), WORDS, made_pairs(100, 2)) > 0.95

    write, saves = model_folder.write_model, []

    def write_then_stop(folder, saved):
        write(folder, saved)
        saves.append(saved.description["position"])
        if len(saves) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(model_folder, "write_model", write_then_stop)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "cut")
    with pytest.raises(InputError, match="not finished an epoch"):
        nli.best_params(tmp_path / "cut")
    assert train(tmp_path / "cut") == history
    assert [position["chunks"] for position in saves[:3]] == [1, 2, 3]
    whole, cut = (jax.tree.leaves(nli.best_params(tmp_path / name)) for name in ("whole", "cut"))
    for first, second in zip(whole, cut, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-5)

    assert SentenceEncoder(tmp_path / "cut", vectors=VECTORS).transform(["a no"]).shape == (1, 16)
    for call, message in [
        (lambda: train(tmp_path / "cut", pairs=made_pairs(9, 3)), "other data"),
        (lambda: model_folder.check_destination(tmp_path / "cut", "ssn"), "a trained encoder"),
        (lambda: load(tmp_path / "cut"), "this is an encoder"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_the_rate_decays_and_falls_when_accuracy_does_not_rise():
    position = nli.Position(0.1)
    assert [position.end_epoch(score) for score in (0.5, 0.6, 0.6, 0.7)] == [1, 1, 0, 1]
    rates = [0.1, 0.1 * 0.99, 0.1 * 0.99**2, 0.02 * 0.99**3]
    assert [epoch["rate"] for epoch in position.history] == pytest.approx(rates)


def test_reads_snli_and_multinli(tmp_path):
    rows = [
        {"gold_label": "neutral", "sentence1": "A.", "sentence2": "B.", "captionID": "1.jpg#4"},
        {"gold_label": "-", "sentence1": "C.", "sentence2": "D."},
        {"gold_label": "Entailment", "sentence1": "E.", "sentence2": "n/a", "genre": "slate"},
    ]
    path = tmp_path / "pairs.jsonl.gz"
    path.write_bytes(gzip.compress("\r\n\r\n".join(map(json.dumps, rows)).encode("utf-8-sig")))
    assert read_pairs(path) == [("A.", "B.", 1), ("E.", "n/a", 0)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"gold_label": "maybe", "sentence1": "a", "sentence2": "b"}', ":1: gold_label must be"),
        ('{"gold_label": "neutral", "sentence1": "a"}', ":1: 'sentence2' is missing"),
        ('{"gold_label": "neutral", "sentence1": "a", "sentence2": null}', ":1: a text must be"),
        ("", "no labelled pairs"),
    ],
)
def test_bad_lines_are_named(tmp_path, line, message):
    (tmp_path / "pairs.jsonl").write_text(line)
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path / "pairs.jsonl")
