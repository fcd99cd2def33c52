"""Refusals are judged as the user meets them."""

import pytest
from sklearn.base import clone

import jaxintent
from jaxintent import Dataset, Definitions, Entity, Example, Prediction
from jaxintent.cli.demo import ASSISTANT_DATA


class Refusing:
    """Answers each text with its first word, finds no slots, and refuses the given texts."""

    def __init__(self, *refused):
        self.refused = refused

    def parse(self, texts):
        answers = (Prediction(text, (text.split()[0],), (1.0,), []) for text in texts)
        return [p.abstaining() if p.text in self.refused else p for p in answers]


def test_a_refusal_lowers_in_scope_accuracy_but_not_the_papers_figure():
    rows = [Example(f"play {number}", "play") for number in range(4)]
    figures = jaxintent.evaluate(Refusing("play 0"), rows).to_dict()
    assert (figures["intent_accuracy"], figures["in_scope_accuracy"]) == (1, 0.75)
    assert figures["intervals"]["in_scope_accuracy"] == pytest.approx([0.3006, 0.9544], abs=1e-4)


def test_a_refusal_breaks_a_row_even_if_its_slots_were_already_wrong():
    rows = [
        Example("play on", "play"),
        Example("play jazz", "play", [Entity("genre", 5, 9)]),
        Example("play chess", "nlu_fallback"),
    ]
    result = jaxintent.compare(Refusing(), Refusing(*(row.text for row in rows)), rows)
    assert [old.example for old, _ in result.broken] == rows[:2]
    assert [old.example for old, _ in result.mended] == rows[2:]
    assert result.p_value == jaxintent.compare(Refusing(), Refusing(), rows).p_value == 1


def test_the_out_of_scope_label_covers_its_retrieval_intents():
    rows = [Example("play on", "play"), Example("play chess", "other/games")]
    data = Dataset(rows, Definitions(retrieval_intents=frozenset({"other/games"})))
    model = Refusing("play chess")
    assert jaxintent.evaluate(model, data, "other").out_of_scope.recall == 1
    assert len(jaxintent.compare(Refusing(), model, data, "other").mended) == 1
    assert jaxintent.evaluate(model, rows, "other").out_of_scope is None


@pytest.mark.parametrize("folded", [False, True])
def test_a_points_setting_gives_its_figures(checkpoint, assistant, folded):
    model = jaxintent.SSNClassifier(encoder=checkpoint)
    extra = [Example(f"zq {n} xv", "nlu_fallback") for n in range(4)]
    extra.append(Example("", assistant[0].intent))
    test = jaxintent.read_dataset(ASSISTANT_DATA, split="test") + extra
    fitted = clone(model).fit(assistant)

    def scored(rate):
        if not folded:
            return jaxintent.evaluate(fitted.set_params(refusal_rate=rate), test)
        data = assistant + extra[:4]
        return jaxintent.cross_validate(model.set_params(refusal_rate=rate), data, 2).evaluation

    curve = scored(0.037).refusal_curve
    assert [point.setting for point in curve if point.in_use] == [0.037]
    assert curve[0].refusal_rate < curve[-1].refusal_rate
    for point in curve[:: 16 if folded else 4]:
        result = scored(point.setting)
        assert result.refusal_rate == point.refusal_rate
        assert result.in_scope_accuracy == point.in_scope_accuracy
        assert result.out_of_scope.recall == point.recall
