"""Floors for the default model on public test splits, a little under what it scores."""

import pytest

from jaxintent import Dataset, HybridClassifier, evaluate, read_dataset


def test_intents_from_ten_examples_each(public_data):
    train, test = (
        read_dataset(public_data / "fewshot/HWU64", split=split) for split in ("train_10", "test")
    )
    result = evaluate(HybridClassifier().fit(train), test)
    assert result.intent_accuracy > 0.84
    assert result.refusal_rate < 0.06


def test_slots_from_a_small_bot(public_data):
    train = read_dataset(public_data / "small_bots/snips_10_a.jsonl")
    test = read_dataset(public_data / "snips", split="test")
    result = evaluate(HybridClassifier().fit(train), test)
    assert result.slot_f1 > 0.62
    assert result.intent_accuracy > 0.92


@pytest.mark.filterwarnings("ignore:.*oos:jaxintent.errors.DataWarning")  # It is read by itself.
def test_out_of_scope_recall_with_no_such_examples(public_data):
    folder = public_data / "fewshot/CLINC150"
    model = HybridClassifier(out_of_scope="oos").fit(read_dataset(folder, split="train_10"))
    in_scope, outside = (read_dataset(path, split="test") for path in (folder, folder / "oos"))
    result = evaluate(model, Dataset([*in_scope[::3], *outside])).out_of_scope
    assert result.recall > 0.78
    assert result.in_scope_accuracy > 0.89  # Refusing more must not be what buys the recall.
    assert result.auroc > 0.96
