"""Word vectors moved to agree with a lexicon (Kim et al. 2016, section 2)."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from jaxintent.errors import DataWarning, InputError
from jaxintent.kernels import hinges
from jaxintent.runtime.compiling import jit
from jaxintent.text.lexicon import Lexicon
from jaxintent.text.vectors import WordVectors, unit_rows
from jaxintent.word_vectors.constraints import (
    Constraints,
    Share,
    among,
    constraints_of,
    in_a_class,
    tiled,
)
from jaxintent.word_vectors.neighbours import neighbour_pairs

TERMS = ("antonyms", "synonyms", "neighbours", "related")
STEPS, RATE, THRESHOLD = 20, 0.1, 0.8
_BLOCK = 128

_counter_fit = jit(hinges.counter_fit, static_argnames="steps")
_pair_costs, _class_totals = jit(hinges.pair_costs), jit(hinges.class_totals)


@dataclass(frozen=True)
class Term:
    """One term of the objective. Costs and mean cosines are (before, after)."""

    pairs: int
    cost: tuple[float, float]
    mean_cosine: tuple[float, float]


@dataclass(frozen=True)
class Report:
    shares: list[Share]
    overruled: int  # pairs that left another term because they are antonyms
    terms: dict[str, Term]


class Problem(NamedTuple):
    """The kernel's arguments, over the `rows` of the table that some pair holds."""

    rows: np.ndarray
    pairs: hinges.Pairs
    classes: hinges.Classes | None
    terms: np.ndarray  # each pair's place in TERMS
    overruled: int


def enrich(vectors: WordVectors, lexicon: Lexicon, **settings: Any) -> WordVectors:
    """Unit vectors with synonyms closer, antonyms apart and related words not opposed.

    `settings` are those of `enrich_with_report`.
    """
    return enrich_with_report(vectors, lexicon, **settings)[0]


def enrich_with_report(
    vectors: WordVectors,
    lexicon: Lexicon,
    *,
    steps: int = STEPS,
    rate: float = RATE,
    threshold: float = THRESHOLD,
    printed_sign: bool = False,
    progress: bool = False,
) -> tuple[WordVectors, Report]:
    """Words with a cosine of `threshold` or more are neighbours, and are kept close.

    `printed_sign` takes Eq. 3 as the paper prints it, which punishes them for coming closer.
    """
    if not (steps >= 0 and 0 < rate < np.inf and threshold > 0):
        raise InputError(f"steps, rate and threshold must be above 0: {steps}, {rate}, {threshold}")
    units = _units(vectors)
    constraints = constraints_of(lexicon, vectors)
    if not any(share.kept for share in constraints.shares):
        message = "no pair of the lexicon has vectors for both its words, so nothing is enriched"
        warnings.warn(message, DataWarning, stacklevel=3)
        return WordVectors(vectors.words, units), Report(constraints.shares, 0, {})
    problem = build_problem(constraints, *neighbour_pairs(units, threshold, progress), printed_sign)
    before = units[problem.rows]
    units[problem.rows] = after = descend(before, problem, steps, rate)
    terms = _terms(problem, before, after)
    return WordVectors(vectors.words, units), Report(constraints.shares, problem.overruled, terms)


def build_problem(
    constraints: Constraints,
    neighbours: np.ndarray,
    cosines: np.ndarray,
    printed_sign: bool = False,
) -> Problem:
    antonyms, large = constraints.antonyms, constraints.large_classes
    related = constraints.related[~in_a_class(constraints.related, large)]
    parts = [  # pairs, term, sign, target, weight
        (antonyms, 0, -1, 0, 1),
        (constraints.synonyms, 1, 1, 1, 1),
        (neighbours, 2, -1 if printed_sign else 1, cosines, 1),
        (related, 3, 1, 0, 1),
        (antonyms[in_a_class(antonyms, large)], 3, 1, 0, -1),
    ]
    pairs = np.concatenate([part[0] for part in parts])
    terms, signs, targets, weights = (
        np.concatenate([np.full(len(part[0]), part[field], np.float32) for part in parts])
        for field in range(1, 5)
    )
    overruled = among(pairs, antonyms) & (terms > 0)
    rows = _cache_friendly_order(pairs, large)
    places = np.zeros(rows.max() + 1, np.int32)
    places[rows] = np.arange(len(rows))
    local = places[pairs]
    kept = np.flatnonzero(~overruled | (weights < 0))
    kept = kept[np.argsort(local[kept].min(axis=1), kind="stable")]

    def blocks(values: np.ndarray) -> Any:
        return np.pad(values[kept], (0, _BLOCK - len(kept) % _BLOCK)).reshape(-1, _BLOCK)

    members = [places[members] for members in large]
    classes: Any = tiled(members, len(rows)) if large else None
    return Problem(
        rows,
        hinges.Pairs(*map(blocks, (*local.T, signs, targets, weights))),
        classes and hinges.Classes(*classes),
        blocks(terms).astype(int),
        int(overruled.sum()),
    )


def _cache_friendly_order(pairs: np.ndarray, classes: list[np.ndarray]) -> np.ndarray:
    """The rows in use, ordered so that partners lie close, which spares the processor's cache."""
    rows = np.unique(np.concatenate([pairs.ravel(), *classes]))
    links = (np.ones(len(pairs), bool), np.searchsorted(rows, pairs).T)
    return rows[reverse_cuthill_mckee(csr_array(links, shape=(len(rows), len(rows))))]


def descend(units: np.ndarray, problem: Problem, steps: int, rate: float) -> np.ndarray:
    return np.asarray(_counter_fit(units, problem.pairs, problem.classes, steps=steps, rate=rate))


def _units(vectors: WordVectors) -> np.ndarray:
    values = np.asarray(vectors.vectors, np.float32)
    lengths = np.einsum("nd,nd->n", values, values)
    if len(bad := np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))):
        raise InputError(f"the vector of {vectors.words[int(bad[0])]!r} is all zeros or not finite")
    return unit_rows(values)


def _terms(problem: Problem, before: np.ndarray, after: np.ndarray) -> dict[str, Term]:
    def totals(units: np.ndarray) -> np.ndarray:
        """[terms, 3]: summed costs, summed cosines and pairs."""
        terms, weight = problem.terms.ravel(), np.ravel(problem.pairs.weight)
        columns = (*map(np.ravel, map(np.asarray, _pair_costs(units, problem.pairs))), 1)
        sums = np.column_stack([np.bincount(terms, c * weight, len(TERMS)) for c in columns])
        if problem.classes:
            sums[-1] += np.asarray(_class_totals(units, problem.classes))
        return sums

    rows = zip(TERMS, totals(before).tolist(), totals(after).tolist(), strict=True)
    return {
        name: Term(round(pairs), (cost, new_cost), (cosine / pairs, new_cosine / pairs))
        for name, (cost, cosine, pairs), (new_cost, new_cosine, _) in rows
        if pairs
    }
