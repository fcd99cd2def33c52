import stat

import numpy as np
import pytest

import jaxintent
from jaxintent import Example, HybridClassifier, SSNClassifier, compare
from jaxintent.encoders import cache
from jaxintent.encoders.transformer import Transformer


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
