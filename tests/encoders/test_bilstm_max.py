import random

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from jaxintent import InputError, SentenceEncoder, WordVectors
from jaxintent.encoders import bilstm_max
from jaxintent.nets.bilstm_max import random_weights
from jaxintent.text.tokens import treebank_words
from jaxintent.text.trie import trie_steps

WORDS = [a + b for a in "abcdefghij" for b in "klmnopqrst"]
VECTORS = WordVectors(WORDS, np.random.default_rng(0).normal(size=(100, 6)).astype(np.float32))


def untrained(vectors=VECTORS, **settings):
    return SentenceEncoder("untrained-bilstm", vectors=vectors, hidden_size=8, **settings)


def slow_encode(rows):
    if not len(rows):
        return np.zeros(16)
    weights, halves = random_weights(len(rows[0]), 8, seed=0), []
    for way, read in (("forward", rows), ("backward", rows[::-1])):
        h, c, states = np.zeros(8), np.zeros(8), []
        for x in read:
            sums = x @ weights[f"{way}_vector"] + h @ weights[f"{way}_recurrent"]
            i, f, g, o = np.split(sums + weights[f"{way}_bias"], 4)
            c = expit(f) * c + expit(i) * np.tanh(g)
            states.append(h := expit(o) * np.tanh(c))
        halves.append(np.max(states, axis=0))
    return np.concatenate(halves)


@pytest.mark.parametrize(("words", "count"), [(2, 60), (100, 3), (100, 900)])
def test_shared_prefixes_give_what_each_sentence_gives_alone(words, count):
    rng = random.Random(count)
    sentences = [rng.choices(WORDS[:words], k=rng.randrange(7)) for _ in range(count)]
    encoded = untrained().transform([" ".join(sentence) for sentence in sentences])
    expected = [slow_encode([VECTORS[word] for word in sentence]) for sentence in sentences]
    np.testing.assert_allclose(encoded, expected, atol=1e-5)


def test_more_than_one_pass_holds(monkeypatch):
    texts = [f"{a} {b}" for a, b in zip(WORDS, WORDS[::-1], strict=True)]
    whole = untrained().transform(texts)
    monkeypatch.setattr(bilstm_max, "_SIZES", (64,))
    np.testing.assert_allclose(untrained().transform(texts), whole, atol=1e-6)


def test_a_shared_prefix_is_read_once():
    steps = trie_steps(np.array([0, 1, 2, 0, 1, 3, 0, 4]), np.array([3, 3, 2]))
    assert sorted(word for step in steps for word in step.words[step.rows < 3]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("markers", "read"),
    [
        (["<s>", "</s>", "<p>", "</p>"], ["<s>", "May", "may", "go", "</s>"]),
        (["</s>", "<p>", "</p>"], ["<p>", "May", "may", "go", "</p>"]),
        ([], ["May", "may", "go"]),
    ],
)
def test_markers_letter_case_and_dropped_words(markers, read):
    words = ["May", "may", "go", *markers]
    vectors = WordVectors(words, VECTORS.vectors[: len(words)])
    encoder, text = untrained(vectors), ["May may qwrt GO"]
    expected = slow_encode([vectors[word] for word in read])
    np.testing.assert_allclose(encoder.transform(text)[0], expected, atol=1e-5)
    assert encoder.coverage(text) == (3, 4)


def test_words_are_split_as_glove_lists_them():
    words = ["I", "do", "n't", "pay", "3.50", "for", "Bob", "'s", "'", "tea", "'", "."]
    assert treebank_words("I don't pay 3.50 for Bob's 'tea'.") == words


def test_a_static_vocabulary_keeps_the_first_words_and_the_markers(vector_file):
    static, dynamic = untrained(vector_file, vocabulary_size=5), untrained(vector_file)
    assert static.coverage(["zebra"]) == (0, 1) and dynamic.coverage(["zebra"]) == (1, 1)
    assert len(static.open().words.table.whole) == 7
    assert np.array_equal(static.transform(["zebra"]), dynamic.transform([""]))


def test_the_fingerprint_follows_what_the_vectors_depend_on(vector_file, tmp_path):
    encoder = untrained(vector_file)
    assert encoder.fingerprint() == encoder.export(["zebra"], ["a"])[0].fingerprint
    copy, edited = tmp_path / "copy.txt", tmp_path / "edited.txt"
    copy.write_bytes(vector_file.read_bytes())
    edited.write_text(vector_file.read_text().replace("zebra", "horse"))
    assert untrained(copy).fingerprint() == encoder.fingerprint()
    others = [{}, {"seed": 1}, {"vocabulary_size": 9}, {"hidden_size": 4}, {"vectors": edited}]
    assert len({clone(encoder).set_params(**other).fingerprint() for other in others}) == 5


def test_is_a_scikit_learn_transformer():
    pipeline = make_pipeline(untrained(), KNeighborsClassifier(1)).fit(WORDS[:4], [0, 1, 2, 3])
    assert pipeline.predict(WORDS[:4]).tolist() == [0, 1, 2, 3]
    assert pipeline[0].set_params(hidden_size=4).transform([]).shape == (0, 8)


def test_bad_sources_are_named(tmp_path, checkpoint):
    (tmp_path / "infersent1.pkl").touch()
    for encoder, message in [
        (SentenceEncoder("untrained-bilstm"), "needs `vectors`"),
        (SentenceEncoder(checkpoint, vectors=VECTORS), "takes no `vectors`"),
        (SentenceEncoder(tmp_path / "gone.pkl", vectors=VECTORS), "no such file"),
        (SentenceEncoder(tmp_path / "infersent1.pkl", vectors=VECTORS), "not a PyTorch state"),
        (untrained(vocabulary_size=0), "vocabulary_size must be"),
    ]:
        with pytest.raises(InputError, match=message):
            encoder.transform(["a"])
