import random
import re
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest

import jaxintent
from jaxintent import Entity, Example, InputError, JointClassifier
from jaxintent.encoders.word_table import UNKNOWN
from jaxintent.pipeline import tagger_batches
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.text.vectors import WordVectors
from jaxintent.training.tagger import Checkpoint, choose_epoch
from jaxintent.word_vectors.sources import open_table


def marked(intent, line):
    text, entities = "", []
    for before, value, name in re.findall(r"([^[]*)(?:\[(.*?)\]\((\w+)\))?", line):
        text += before + value
        if name:
            entities.append(Entity(name, len(text) - len(value), len(text)))
    return Example(text, intent, entities)


CASES = [
    marked("taxi", "🚕🚕 taxi to [Zürich](city) now"),
    marked("ship", "ship to [Baden-Baden](city), please"),
    marked("ship", "İİ ﬁsh ship to [Gießen](city)"),
    marked("add", "add yorkshire tea for [york](city)"),
    marked("go", "[दिल्ली](city) जाना है"),
    marked("buy", "buy [2](qty)kg rice"),
    marked("buy", "buy [pizza](item)s"),
    marked("add", "add [rice](item) [beans](item)"),
    marked("ship", "send to [Unit 4, Mill Lane](address)"),
    marked("alarm", "[这周](date)[五点](time)叫我起床"),
    marked("affirm", "👍"),
    marked("deny", "👎"),
    marked("puzzled", "?!"),
    marked("enable", "enable alerts"),
    marked("disable", "disable alerts"),
    marked("go", "well " * 199 + "[Oslo](city)"),
]


@pytest.fixture(scope="module")
def model(checkpoint):
    return JointClassifier(vectors=checkpoint, hidden_size=32).fit(CASES)


@pytest.mark.parametrize("example", CASES, ids=range(len(CASES)))
def test_hard_texts_and_spans(model, example):
    (prediction,) = model.parse([example.text])
    assert prediction.intent.name == example.intent
    assert [(e.start, e.end, e.entity) for e in prediction.entities] == example.spans()
    for entity in prediction.entities:
        assert entity.value == example.text[entity.start : entity.end]
        assert 0.3 < entity.confidence <= 1


def test_any_input_needs_few_compilations_and_slots_ignore_the_batch(model):
    rng = random.Random(0)
    before = tagger_batches._run._cache_size()
    alone = model.parse([CASES[0].text])[0].entities
    for size, words in [(1, 3), (2, 40), (7, 9), (300, 20), (3, 400), (90, 70), (1, 2000)]:
        texts = [
            " ".join(map(str, rng.choices(range(999), k=rng.randint(1, words))))
            for _ in range(size)
        ]
        found = model.parse([*texts, "五" * 10_000, CASES[0].text])[-1].entities
        assert [e[:4] for e in found] == [e[:4] for e in alone]
        assert found[0].confidence == pytest.approx(alone[0].confidence, abs=1e-5)
    assert tagger_batches._run._cache_size() - before <= 5


@pytest.mark.parametrize("update", [False, True])
def test_paper_preset(assistant, tmp_path, update):
    words = sorted({word for text in assistant.texts for word in text.lower().split()})
    glove = np.random.default_rng(0).normal(size=(len(words), 20)).astype(np.float32)
    rows = (" ".join([word, *map(str, row)]) for word, row in zip(words, glove, strict=True))
    (tmp_path / "glove.txt").write_text("\n".join(rows), encoding="utf-8")
    model = JointClassifier(preset="paper", vectors=tmp_path / "glove.txt", update_vectors=update)
    model.set_params(epochs=40, hidden_size=32, learning_rate=0.01).fit(
        assistant, valid=assistant[::3]
    )

    scores = [epoch["valid_accuracy"] for epoch in model.history_]
    assert model.epoch_ == np.argmax(scores) + 1
    assert model.score(assistant[::3]) == max(scores) > 0.9
    assert jaxintent.evaluate(model, assistant).slot_f1 > 0.5
    table = model.pipeline_.tagger.table
    np.testing.assert_array_equal(table.lookup(["oslo", "zzz"]), [table.whole[UNKNOWN]] * 2)
    if update:
        np.testing.assert_allclose(np.linalg.norm(table.whole.vectors, axis=1), 1, atol=1e-5)
    else:
        np.testing.assert_array_equal(table.whole["the"], glove[words.index("the")])


def test_a_word_is_the_mean_of_its_subwords(checkpoint):
    table = open_table(checkpoint, (), 0)
    light, s = (
        table.subwords.vectors[table.subwords.tokenizer.id_of(p)].astype(np.float32)
        for p in ("light", "##s")
    )
    found = table.lookup(["👍", "lights", "\u200d", "light"])
    np.testing.assert_allclose(found, [0 * s, (light + s) / 2, 0 * s, light], atol=1e-6)


def test_a_cased_file_serves_folded_words():
    table = open_table(WordVectors(["May", "may", "Oslo"], np.eye(3)), (), 0)
    assert table.lookup(["may", "oslo", "x"]).tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_with_no_network_the_error_names_the_way_out(monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    with pytest.raises(InputError, match="--model joint --vectors learned"):
        JointClassifier().fit(CASES)
    for mistyped in ("glove.txt", "vectors/glove.txt", "./a/b"):
        with pytest.raises(InputError, match="no such file"):
            JointClassifier(vectors=mistyped).fit(CASES)


def test_default_model_on_atis(public_data):
    train, test = (jaxintent.read_dataset(public_data / "atis", split=s) for s in ("train", "test"))
    result = jaxintent.evaluate(JointClassifier().fit(train), test)
    assert result.examples == 893
    assert result.intent_accuracy > 0.965 and result.slot_f1 > 0.95


@pytest.mark.parametrize(
    ("tolerance", "right", "kept"), [(0.03, [90, 88], 2), (0.03, [90, 80], 1), (-1, [90, 90], 1)]
)
def test_which_epoch_is_kept(tolerance, right, kept):
    def checkpoint(epoch, count):
        answers = np.eye(2)[[0] * count + [1] * (100 - count)], np.zeros(100), []
        tagger = SimpleNamespace(tag=lambda *_: answers)
        return Checkpoint(Pipeline("joint", ["x", "y"], tagger=tagger), [{}] * epoch)

    checkpoints = map(checkpoint, (1, 2), right, strict=True)
    chosen = choose_epoch(checkpoints, [Example("a", "x")] * 100, None, 0, lambda _: tolerance)
    assert chosen.summary.epoch == kept


def test_padding_stays_out_of_the_saved_model(model, tmp_path):
    model.save(tmp_path)
    tagger = jaxintent.load(tmp_path).pipeline_.tagger
    assert tagger.params["hints"].shape == (len(model.classes_), 2 * len(tagger.types) + 1)
    assert tagger.padded_net.intents > len(model.classes_)
