from dataclasses import replace

import jax
import numpy as np
import pytest

import jaxintent
from experiments import ssn_report
from experiments.baseline_nets import NETS
from experiments.runs import Run
from experiments.ssn_rows import PUBLISHED_COUNTS, SETS
from experiments.trial import perform
from jaxintent.cli.demo import ASSISTANT_DATA


@pytest.mark.parametrize("name", NETS)
def test_a_baselines_answer_does_not_depend_on_its_lane(name):
    net = NETS[name](3, 4, 2, 3, dropout=0.5)
    projection = np.random.default_rng(0).normal(size=(7, 1, 16)).astype(np.float32)
    segments = np.array([0, 0, 0, 1, 1, 1, -1])[:, None]

    @jax.jit
    def both():
        bound = net.bind(net.init(jax.random.key(0), method="declare"))
        return bound([projection] * 2, segments, 3), bound([projection[3:6]] * 2, segments[:3], 1)

    (intents, tags), (intent_alone, tags_alone) = both()
    np.testing.assert_allclose(intents[1], intent_alone[0], atol=1e-5)
    np.testing.assert_allclose(tags[3:6], tags_alone, atol=1e-5)
    assert np.isfinite(intents).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "slot-gated-full", "epochs": 40},
        {"model": "tf-idf", "backend": "svm"},
        {"model": "tf-idf", "backend": "logistic"},
    ],
)
def test_baselines_learn(settings, tmp_path):
    assert perform(Run(str(ASSISTANT_DATA), **settings), tmp_path)["intent_accuracy"] > 0.6


def test_runs_on_shared_embeddings_answer_as_the_papers_preset(vector_file, tmp_path):
    encoder = {"encoder": "untrained-bilstm", "vectors": str(vector_file), "hidden_size": 32}
    run = Run(str(ASSISTANT_DATA), model="ssn", preset="paper", vocabulary_size=200, **encoder)
    shared = replace(run, model="embeddings", preset=None, backend="svm")
    assert perform(shared, tmp_path)["predicted"] == perform(run, tmp_path)["predicted"]
    assert perform(replace(shared, backend="mlp"), tmp_path)["intent_accuracy"] > 0.2
    assert len(list((tmp_path / "embeddings").iterdir())) == 1


def test_quarters_follow_the_order_of_the_test_split():
    gold = jaxintent.read_dataset(ASSISTANT_DATA, split="test").intents
    run = {"settings": Run(str(ASSISTANT_DATA)).settings, "predicted": ["?"] * 18 + gold[18:]}
    assert ssn_report.quarters([run]).tolist() == [[0, 80, 100, 100]]


def test_the_fasttext_variant_on_the_sample_file(public_data):
    sample = public_data / "vectors" / "wiki.en.first99.vec"
    train, test = (
        jaxintent.read_dataset(public_data / "snips", split=s) for s in ("valid", "test")
    )
    settings = {"encoder": "untrained-bilstm", "hidden_size": 32, "vocabulary_size": 10_000}
    with pytest.warns(UserWarning, match="have a vector"):
        model = jaxintent.SSNClassifier(preset="paper", vectors=sample, **settings).fit(train)
    assert model.score(test) > 2 / 7


def test_table_1(public_data):
    ours = [ssn_report.counts(str(public_data / name)) for name in SETS]
    assert list(zip(*ours, strict=True)) == list(PUBLISHED_COUNTS.values())
