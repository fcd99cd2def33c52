from itertools import combinations

import jax
import numpy as np
import pytest

import jaxintent
from jaxintent import InputError, JointClassifier, Lexicon, WordVectors, kernels
from jaxintent.errors import DataWarning
from jaxintent.text.vectors import unit_rows
from jaxintent.word_vectors import constraints, neighbours
from jaxintent.word_vectors.enrichment import build_problem, enrich_with_report
from jaxintent.word_vectors.glove import cooccurrences
from jaxintent.word_vectors.sources import open_table

WORDS = [f"w{number}" for number in range(30)]
VECTORS = WordVectors(WORDS, np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32))
UNITS = unit_rows(VECTORS.vectors.astype(float))
CLOSE = [p for p in combinations(range(30), 2) if UNITS[p[0]] @ UNITS[p[1]] >= 0.8]
SYNONYMS, ANTONYMS = [(0, 1), (1, 2), (3, 4), (5, 6)], [(3, 4), (7, 8), (10, 12), CLOSE[0]]
CLASSES = [range(7, 10), range(8, 16), range(12, 22)]
LEXICON = Lexicon(
    *([[WORDS[n] for n in group] for group in kind] for kind in (SYNONYMS, ANTONYMS, CLASSES))
)


@pytest.fixture(params=[10**6, 5, 0], ids=["listed", "mixed", "tiled"])
def any_class_size(request, monkeypatch):
    monkeypatch.setattr(constraints, "LISTED_PAIRS", request.param)
    monkeypatch.setattr(constraints, "_TILE", 4)


def slow_costs(vectors):
    """(term, first, second, slope in the cosine, cost) of each pair, from the equations."""
    units = unit_rows(vectors)
    related = {pair for members in CLASSES for pair in combinations(members, 2)}
    for i, j in combinations(range(30), 2):
        cos = units[i] @ units[j]
        if (i, j) in ANTONYMS:
            yield "antonyms", i, j, 1, max(0, cos)
            continue
        if (i, j) in SYNONYMS:
            yield "synonyms", i, j, -1, max(0, 1 - cos)
        if (i, j) in CLOSE:
            yield "neighbours", i, j, -1, max(0, UNITS[i] @ UNITS[j] - cos)
        if (i, j) in related:
            yield "related", i, j, -1, max(0, -cos)


def test_objective_and_gradient_follow_the_equations(any_class_size):
    found = neighbours.neighbour_pairs(UNITS.astype(np.float32), 0.8)
    rows, pairs, classes, *_ = build_problem(constraints.constraints_of(LEXICON, VECTORS), *found)
    rng = np.random.default_rng(1)
    moved, way = unit_rows(UNITS + rng.normal(0, 0.2, UNITS.shape)), rng.normal(size=UNITS.shape)

    def total(vectors):
        return sum(pair[-1] for pair in slow_costs(vectors))

    units = moved[rows].astype(np.float32)
    value, automatic = jax.jit(jax.value_and_grad(kernels.hinge_objective))(units, pairs, classes)
    gradient, _ = jax.jit(kernels.hinge_gradient)(units, pairs, classes)
    assert value == pytest.approx(total(moved), rel=1e-5)
    np.testing.assert_allclose(gradient, automatic, atol=1e-5)
    difference = (total(moved + 1e-6 * way) - total(moved - 1e-6 * way)) / 2e-6
    assert np.sum(gradient * way[rows]) == pytest.approx(difference, abs=1e-3)


def test_steps_and_report_match_a_per_pair_version(any_class_size):
    units = UNITS
    for _ in range(20):
        gradient, counts = np.zeros_like(units), np.zeros(30)
        for _, i, j, slope, cost in slow_costs(units):
            for a, b in ((i, j), (j, i)) if cost > 1e-6 else ():
                gradient[a] += slope * (units[b] - (units[a] @ units[b]) * units[a])
                counts[a] += 1
        units = unit_rows(units - 0.1 * gradient / np.maximum(counts, 1)[:, None])
    enriched, report = enrich_with_report(VECTORS, LEXICON)
    np.testing.assert_allclose(enriched.vectors, units, atol=1e-4)
    assert len(report.terms) == 4
    for name, term in report.terms.items():
        costs = [[p[-1] for p in slow_costs(v) if p[0] == name] for v in (UNITS, units)]
        assert term.pairs == len(costs[0])
        assert term.cost == pytest.approx(np.sum(costs, axis=1), abs=1e-3)


def test_dropped_pairs_are_counted_for_each_lexicon():
    pairs = [("w0", "w1"), ("W1", "w0"), ("w2", "w2"), ("w0", "nothing"), ("w1", "w2")]
    lexicon = Lexicon(pairs, name="a") + Lexicon(antonyms=pairs[1:2], name="b", exact_case=True)
    assert constraints.constraints_of(lexicon, VECTORS).shares == [
        constraints.Share("a", "synonyms", words=3, kept=2, unknown=1, self_pairs=1, repeats=1),
        constraints.Share("b", "antonyms", words=0, kept=0, unknown=1),
    ]


def test_a_huge_class_is_never_listed_as_pairs():
    words = list(map(str, range(100_000)))
    found = constraints.constraints_of(
        Lexicon(related=[words]), WordVectors(words, np.ones((100_000, 1)))
    )
    assert len(found.related) == 0
    assert sum(array.nbytes for array in constraints.tiled(found.large_classes, 100_000)) < 5e6


def test_the_neighbour_search_is_exact_with_short_bounds(monkeypatch):
    monkeypatch.setattr(neighbours, "_TILE", 128)
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(600, 128)) / np.arange(5, 133) ** 0.6
    units = unit_rows(np.tile(centres, (2, 1)) + rng.normal(0, 0.06, (1200, 128))).astype(
        np.float32
    )
    assert neighbours._bounding_vectors(units, 0.8).shape[1] < 128
    pairs, cosines = neighbours.neighbour_pairs(units, 0.8)
    expected = np.argwhere(np.triu(units @ units.T >= 0.8, 1))
    assert sorted(pairs.tolist()) == expected.tolist() and 100 < len(expected) < 600
    np.testing.assert_allclose(cosines, (units @ units.T)[*pairs.T], atol=1e-6)


@pytest.mark.parametrize("value", [0, np.nan])
def test_a_bad_row_is_named(value):
    vectors = WordVectors(["a", "b"], np.array([[1, 0], [value, 0]]))
    with pytest.raises(InputError, match="'b' is all zeros or not finite"):
        jaxintent.enrich(vectors, Lexicon([("a", "b")]))


def test_a_lexicon_that_meets_no_word_is_not_silent():
    with pytest.warns(DataWarning, match="nothing is enriched"):
        jaxintent.enrich(VECTORS, Lexicon([("x", "y")]))


def test_training_moves_whole_words_and_leaves_their_pieces(checkpoint, tmp_path):
    lexicon = Lexicon([("lights", "lamps")], [("on", "off")])
    model = JointClassifier(vectors=checkpoint, lexicon=lexicon, epochs=1, hidden_size=8)
    model.fit(["lights on", "lights off"], ["on", "off"]).save(tmp_path)
    words = ["lights", "lamps", "light", "plays"]
    before = open_table(checkpoint, (), 0).lookup(words)
    after = jaxintent.load(tmp_path).pipeline_.tagger.table.lookup(words)
    assert after[0] @ after[1] > 0.95 > np.prod(unit_rows(before[:2]), axis=0).sum()
    np.testing.assert_array_equal(after[2:], before[2:])


def test_cooccurrences_fall_with_distance_and_stay_in_their_sentence():
    words, counts = cooccurrences([["a", "b", "rare", "c"], ["c", "b", "a", "a"]], 2, min_count=2)
    assert words == ["a", "b", "c"]
    assert counts.toarray().tolist() == [[2, 2.5, 1], [2.5, 0, 2], [1, 2, 0]]


def test_glove_brings_words_with_like_contexts_together():
    texts = [f"we eat {food} for lunch" for food in ("rice", "soup")]
    texts += [f"they drive a {car} to town" for car in ("van", "bus")]
    vectors = jaxintent.train_glove(texts * 20, size=16, epochs=400)
    for word, twin in (("rice", "soup"), ("van", "bus")):
        assert neighbours.nearest(vectors, word, 1)[0][0] == twin
