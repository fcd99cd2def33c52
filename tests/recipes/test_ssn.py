"""Confidence, out of scope, the language, and the cache of sentence vectors."""

import stat

import numpy as np
import pytest

import jaxintent
from jaxintent import Definitions, Example, HybridClassifier, InputError, SSNClassifier, compare
from jaxintent.encoders import cache
from jaxintent.encoders.transformer import Transformer
from jaxintent.evaluation.metrics import calibration_error
from jaxintent.io.checkpoints import hub
from jaxintent.pipeline.calibration import Calibration, softmax
from jaxintent.recipes.language import default_checkpoint
from jaxintent.training.calibration import (
    HeldOut,
    fit_fusion_weight,
    fit_quantiles,
    fit_temperature,
)
from jaxintent.training.data import TrainingData


def overconfident(count, seed):
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(count, 5))
    intents = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return HeldOut(np.arange(count), intents, softmax(3 * logits), rng.normal(size=count))


def test_confidence_and_refusals_hold_on_new_rows():
    held, new = overconfident(3000, 0), overconfident(9000, 1)
    calibration = fit_quantiles(held.familiarity, np.array([-9]))
    confidences = Calibration(fit_temperature(held)).confidences(new.probabilities)
    assert calibration_error(confidences.max(1), confidences.argmax(1) == new.intents) < 0.025
    for rate in (0, 0.03, 0.2):
        assert np.mean(new.familiarity < calibration.threshold(rate)) == pytest.approx(
            rate, abs=0.012
        )


def test_the_better_half_gets_the_weight():
    good = overconfident(500, 0)
    good = good._replace(probabilities=Calibration(3).confidences(good.probabilities))
    noise = good._replace(probabilities=good.probabilities[::-1])
    assert fit_fusion_weight(good, noise, 0.5) <= 0.1 and fit_fusion_weight(noise, good, 0) >= 0.85


def test_out_of_scope_examples_are_refused_and_are_no_class(checkpoint, assistant):
    model = SSNClassifier(encoder=checkpoint, out_of_scope="play_music").fit(assistant)
    result = jaxintent.evaluate(model, assistant)
    assert "play_music" not in model.classes_ and model.score(assistant) > 0.99
    assert result.out_of_scope.recall == 1 and result.out_of_scope.auroc == 1
    assert jaxintent.evaluate(model.set_params(refusal_rate=0), assistant).out_of_scope.recall == 0


def test_the_joint_half_is_skipped_without_slots(checkpoint, assistant):
    assert (
        HybridClassifier(encoder=checkpoint).fit(assistant.texts, assistant.intents).joint_ is None
    )


def test_a_failed_fit_leaves_the_old_model(checkpoint):
    model = SSNClassifier(encoder=checkpoint).fit(["on", "off"], ["a", "b"])
    with pytest.raises(InputError):
        model.set_params(C=-1).fit(["x", "y"], ["c", "d"])
    assert model.predict(["on", "off"]).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("language", "declared", "text", "english"),
    [
        (None, "en-US", "play light on", True),
        (None, "en", "mach das Licht an", False),
        (None, "de", "play light on", False),
        ("EN", "de", "开灯", True),
        ("zh-CN", "en", "light on", False),
    ],
)
def test_the_language_chooses_the_checkpoint(
    monkeypatch, checkpoint, language, declared, text, english
):
    monkeypatch.setattr(hub, "DEFAULT_CHECKPOINT", str(checkpoint))
    rows = jaxintent.Dataset([Example(text, n) for n in "xy"], Definitions(languages={declared}))
    chosen = default_checkpoint(TrainingData.of(rows, language=language))
    assert chosen == (str(checkpoint) if english else hub.MULTILINGUAL_CHECKPOINT)


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    monkeypatch.setenv("JAXINTENT_CACHE", str(tmp_path))
    texts, encode = [], Transformer.encode
    monkeypatch.setattr(Transformer, "encode", lambda e, t, *a: texts.extend(t) or encode(e, t, *a))
    return texts


def test_retraining_encodes_only_new_lines(checkpoint, assistant, encoded, tmp_path):
    first = SSNClassifier(encoder=checkpoint, cache=True).fit(assistant)
    encoded.clear()
    SSNClassifier(encoder=checkpoint, cache=True).fit([*assistant, Example("a secret", "new")])
    assert sorted(encoded) == ["a secret", "new"]
    (store,) = (tmp_path / "embeddings").iterdir()
    assert stat.S_IMODE(store.stat().st_mode) == 0o600 and b"secret" not in store.read_bytes()
    for damage in (lambda data: data[:9000] + bytes(len(data) - 9000), lambda _: b"x" * 5000):
        store.write_bytes(damage(store.read_bytes()))
        again = SSNClassifier(encoder=checkpoint, cache=True).fit(assistant)
        np.testing.assert_allclose(*(m.predict_proba(["hi"]) for m in (first, again)), atol=1e-2)
        store.touch()


def test_comparing_encodes_each_text_once_and_keeps_none(checkpoint, assistant, encoded):
    rows = assistant.texts, assistant.intents
    old, new = (HybridClassifier(encoder=checkpoint, C=C).fit(*rows) for C in (1, 9))
    encoded.clear()
    compare(old, new, assistant[:5])
    old.parse(assistant[:1])
    assert encoded == [*assistant.texts[:5], assistant.texts[0]]


def test_the_cache_drops_what_was_used_longest_ago(encoded, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1 << 20)

    def missed(texts):
        new = []
        ones = lambda some: new.extend(some) or np.ones((len(some), 1000), np.float32)  # noqa: E731
        cache.EmbeddingCache(on_disk=True).vectors("encoder", texts, ones)
        return new

    for batch in range(20):  # 1.6 MB in all, with one text in constant use
        assert missed(["hot", *(f"{batch} {n}" for n in range(20))]).count("hot") == (batch == 0)
    assert missed(["0 0", "19 0"]) == ["0 0"]


def test_cross_validation_encodes_each_text_once(checkpoint, assistant, encoded):
    rows = [*assistant, *assistant[:30], Example("only one", "rare")]
    result = jaxintent.cross_validate(SSNClassifier(encoder=checkpoint), rows, folds=4)
    assert len(encoded) == len(set(encoded)) and result.evaluation.examples == len(rows)
    assert result.folds[:30].tolist() == result.folds[240:270].tolist()
    for intent in set(assistant.intents):
        assert (
            np.bincount(result.folds[:240][np.array(assistant.intents) == intent]).tolist()
            == [6] * 4
        )
    assert result.rare_intents == {"rare": 1} and "rare (1)" in result.rare_note


LIGHTS = {
    "on": ["turn on the lights", "lights on", "switch the lamp on", "put the hall light on"],
    "off": ["turn off the lights", "lights off", "switch the lamp off", "kill the lights"],
    "enable": ["enable alerts"],
    "disable": ["disable alerts"],
    "affirm": ["👍"],
    "deny": ["👎"],
}


@pytest.mark.parametrize("kind", [HybridClassifier, jaxintent.JointClassifier])
def test_a_small_bot_on_minilm(public_data, kind):
    rows = [Example(text, intent) for intent, texts in LIGHTS.items() for text in texts]
    model = kind().fit(rows)
    assert [p.intent.name for p in model.parse(rows)] == [row.intent for row in rows]
    answers = model.parse(["qwrt zzkp vvv", "how deep is the sea", "please turn the lamp off"])
    assert [p.intent.name for p in answers] == ["nlu_fallback", "nlu_fallback", "off"]
