import json
import shutil

import jax
import numpy as np
import pytest
from jax.test_util import check_grads
from safetensors.numpy import load_file
from scipy.special import ndtr, softmax
from tokenizers import Tokenizer

from jaxintent import InputError, SentenceEncoder
from jaxintent.nets.transformer import Subwords, transformer

TEXTS = ["", "play", "light on 👍", "off " * 20, "abc " * 40, *(f"play {n}" for n in range(150))]


def slow_states(checkpoint, text):
    weights = load_file(checkpoint / "model.safetensors")
    ids = Tokenizer.from_file(str(checkpoint / "tokenizer.json")).compile().encode(text).ids[:48]

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": list(range(len(ids))), "token_type": 0}
    x = sum(weights[f"embeddings.{k}_embeddings.weight"][row] for k, row in rows.items())
    x = norm(x, "embeddings")
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        parts = (dense(x, f"{layer}.attention.self.{name}") for name in ("query", "key", "value"))
        heads = zip(*(np.split(part, 2, axis=1) for part in parts), strict=True)
        mixed = np.hstack([softmax(q @ k.T / 8**0.5, axis=1) @ v for q, k, v in heads])
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        x = norm(x + dense(wide * ndtr(wide), f"{layer}.output.dense"), f"{layer}.output")
    return x


def edited(checkpoint, tmp_path, name, content):
    folder = shutil.copytree(checkpoint, tmp_path / "checkpoint")
    (folder / name).write_text(json.dumps(content))
    return SentenceEncoder(folder)


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_mean_tokens": True}, lambda states: states.mean(0)),
        ({"pooling_mode_cls_token": True}, lambda states: states[0]),
        ({"pooling_mode": "max"}, lambda states: states.max(0)),
    ],
)
def test_packed_sentences_follow_the_equations(checkpoint, tmp_path, pooling, pool):
    encoded = edited(checkpoint, tmp_path, "1_Pooling/config.json", pooling).transform(TEXTS)
    expected = np.array([pool(slow_states(checkpoint, text)) for text in TEXTS])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(encoded, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", {"model_type": "t5"}, "'t5' model"),
        ("config.json", {"model_type": "bert", "hidden_act": "relu"}, "'relu'"),
        ("config.json", {"model_type": "bert"}, "incomplete"),
        ("modules.json", [{"type": "models.Dense", "path": ""}], "Dense module"),
        ("1_Pooling/config.json", {"pooling_mode_lasttoken": True}, "'lasttoken'"),
    ],
)
def test_other_kinds_are_refused_by_name(checkpoint, tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        edited(checkpoint, tmp_path, name, content).transform(["a"])


def test_the_default_prompt_is_added(checkpoint, tmp_path):
    prompts = {"prompts": {"query": "play: "}, "default_prompt_name": "query"}
    prompted = edited(checkpoint, tmp_path, "config_sentence_transformers.json", prompts)
    e5 = SentenceEncoder(shutil.copytree(checkpoint, tmp_path / "e5-small-v2"))
    expected = SentenceEncoder(checkpoint).transform(["play: on", "query: on"])
    found = np.vstack([prompted.transform(["on"]), e5.transform(["on"])])
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_text_past_the_limit_is_counted_and_reported(checkpoint):
    encoder, texts = SentenceEncoder(checkpoint), ["on " * 99, "light on"]
    assert encoder.coverage(texts) == (47 + 2, 99 + 2)
    with pytest.warns(UserWarning, match="1 of 2 texts are longer"):
        encoder.transform(texts)


def test_the_net_has_token_states_and_a_gradient(checkpoint):
    encoder, text = SentenceEncoder(checkpoint).open(), "light on"
    ids = encoder.tokenizer.encode([text], special=True)[0][None]
    subwords = Subwords(ids, np.arange(3)[None], 0 * ids, 0 * ids)
    states = transformer(encoder.params, encoder.config, subwords, 1).states
    np.testing.assert_allclose(states[-1][0], slow_states(checkpoint, text), atol=1e-4)

    def loss(params):
        return transformer(params, encoder.config, subwords, 1).sentences[0, 0]

    check_grads(jax.jit(loss), [encoder.params], order=1, modes=["rev"], atol=0.05, rtol=0.05)
