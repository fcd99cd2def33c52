"""The default SSN, alone and as a half of the hybrid."""

import pytest

import jaxintent
from jaxintent import Example, HybridClassifier, InputError, SSNClassifier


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
