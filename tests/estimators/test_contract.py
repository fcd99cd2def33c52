"""What every estimator promises."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import jaxintent
from jaxintent import HybridClassifier, InputError, JointClassifier, SSNClassifier, WordVectors

TEXTS = [f"{verb} the {thing}" for verb in ("open", "shut") for thing in "abcdef"] + ["help me"]
INTENTS = ["zoo"] * 6 + ["10"] * 6 + ["2"]
WORDS = ["open", "shut", "the", "help", "me", "play", "jazz", *"abcdef"]
VECTORS = WordVectors(WORDS, np.random.default_rng(0).normal(0, 2, (len(WORDS), 32)))
VARIANTS = {
    "hybrid": lambda checkpoint: HybridClassifier(encoder=checkpoint, hidden_size=32),
    "ssn": lambda checkpoint: SSNClassifier(encoder=checkpoint),
    "ssn, paper": lambda _: SSNClassifier(
        preset="paper", encoder="untrained-bilstm", vectors=VECTORS, hidden_size=32
    ),
    "joint": lambda checkpoint: JointClassifier(vectors=checkpoint, hidden_size=32),
    "joint, learned": lambda _: JointClassifier(vectors="learned", hidden_size=32),
    "joint, paper": lambda _: JointClassifier(
        preset="paper", vectors="one-hot", update_vectors=True, hidden_size=32, learning_rate=0.01
    ),
}


@pytest.fixture(scope="module", params=VARIANTS)
def model(request, checkpoint):
    return VARIANTS[request.param](checkpoint).fit(TEXTS, INTENTS)


def test_learns_every_intent_the_rare_one_too(model):
    assert model.classes_.tolist() == ["10", "2", "zoo"]
    assert model.predict(TEXTS).tolist() == INTENTS
    assert model.score(TEXTS, INTENTS[::-1]) == pytest.approx(
        np.mean(np.array(INTENTS) == INTENTS[::-1])
    )


def test_ranking_and_columns_agree(model):
    for prediction, row in zip(model.parse(TEXTS), model.predict_proba(TEXTS), strict=True):
        assert prediction.intent == prediction.intent_ranking[0]
        assert prediction.intent.name == model.classes_[row.argmax()]
        expected = dict(zip(model.classes_, row, strict=True))
        assert dict(prediction.intent_ranking) == pytest.approx(expected)
        assert row.sum() == pytest.approx(1)


def test_blank_text_falls_back_in_its_place(model):
    predictions = model.parse(["", "  ", "open the a"])
    assert [p.intent.name for p in predictions] == ["nlu_fallback", "nlu_fallback", "zoo"]
    assert len(predictions[0].intent_ranking) == 4
    assert np.isfinite(model.predict_proba([""])).all()
    assert model.parse([]) == [] and model.predict([]).shape == (0,)


def test_scores_do_not_depend_on_the_rest_of_the_batch(model):
    alone = model.predict_proba(["shut"])[0]
    for others in (["the " * 40], TEXTS * 50):
        np.testing.assert_allclose(model.predict_proba([*others, "shut"])[-1], alone, atol=1e-5)


def test_saved_and_pickled_copies_answer_the_same(model, tmp_path):
    model.save(tmp_path / "m")
    texts = ["play ☃☃ jazz", *TEXTS]
    for copy in (jaxintent.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert copy.parse(texts) == model.parse(texts)
    assert not any(b"open the" in path.read_bytes() for path in (tmp_path / "m").iterdir())


def test_the_order_of_examples_does_not_matter_but_the_seed_does(model):
    rows = random.Random(0).sample(list(zip(TEXTS, INTENTS, strict=True)), len(TEXTS))
    again = clone(model).fit(*zip(*rows, strict=True))
    assert again.parse(TEXTS) == model.parse(TEXTS)
    if model.kind != "hybrid":  # whose joint half may have no weight
        has_random_weights = model.kind == "joint" or model.encoder == "untrained-bilstm"
        reseeded = again.set_params(seed=1).fit(TEXTS, INTENTS)
        assert (reseeded.parse(TEXTS) != model.parse(TEXTS)) == has_random_weights


@pytest.mark.parametrize(
    ("variant", "setting", "worse", "better"),
    [("joint", "jointclassifier__epochs", 1, 60), ("ssn", "ssnclassifier__C", 1e-3, 1)],
)
def test_works_in_a_pipeline_and_a_grid_search_with_integer_labels(
    checkpoint, variant, setting, worse, better
):
    pipeline = make_pipeline(FunctionTransformer(np.char.lower), VARIANTS[variant](checkpoint))
    search = GridSearchCV(pipeline, {setting: [worse, better]}, cv=2, scoring="neg_log_loss")
    search.fit(np.array(TEXTS[:12]), [10] * 6 + [2] * 6)
    assert is_classifier(pipeline)
    assert search.best_params_ == {setting: better}
    assert search.predict(["OPEN the a", "shut the b"]).tolist() == [10, 2]


def test_bad_calls_get_plain_errors(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(["a"])
    for call, message in [
        (lambda: clone(model).fit(["a", "b"], ["x", "x"]), "two intents or more"),
        (lambda: clone(model).fit(["a", "b"], ["x"]), "2 texts but 1 intents"),
        (lambda: clone(model).fit(["a", "b"], ["x", float("nan")]), "all strings"),
        (lambda: clone(model).set_params(hidden_size=0).fit(TEXTS, INTENTS), "size must be"),
        (lambda: clone(model).set_params(seed=None).fit(TEXTS, INTENTS), "seed must be"),
        (lambda: JointClassifier(preset="best").fit(TEXTS, INTENTS), "no preset"),
        (lambda: clone(model).set_params(refusal_rate=3).fit(TEXTS, INTENTS), "under 1"),
        (lambda: model.parse(["a"], intents=["zo"]), "no intent 'zo'"),
        (lambda: model.parse("one string"), "put it in a list"),
        (lambda: model.parse(["a", None]), r"texts\[1\]"),
        (lambda: model.parse(["a" * 10_001]), "limit of 10,000"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_loaded_model_keeps_its_figures_and_never_refits_on_other_vectors(tmp_path):
    valid = [jaxintent.Example("open a", "zoo")]
    model = JointClassifier(vectors=VECTORS, epochs=2, hidden_size=8).fit(
        TEXTS, INTENTS, valid=valid
    )
    for _ in range(2):
        model.save(tmp_path)
        before, model = model, jaxintent.load(tmp_path)
    assert model.valid_accuracy_ == before.valid_accuracy_ is not None and len(model.history_) == 2
    with pytest.raises(InputError, match="`vectors` was a WordVectors"):
        clone(model).fit(TEXTS, INTENTS)
    assert clone(model).set_params(vectors=VECTORS).fit(TEXTS, INTENTS).epoch_ == 2


def test_the_hybrid_hands_each_setting_to_its_stage(checkpoint):
    small = HybridClassifier(encoder="untrained-bilstm", vectors=VECTORS, hidden_size=4, epochs=1)
    assert small.fit(TEXTS, INTENTS).embed(["open"]).shape == (1, 8)
    assert (
        HybridClassifier(encoder=checkpoint, patience=2).fit(TEXTS, INTENTS).joint_.kind == "joint"
    )


def test_many_threads_get_the_answers_that_one_gets(model):
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda text: model.parse([text]), TEXTS * 8))
    assert answers == [model.parse([text]) for text in TEXTS] * 8
