"""Scores word vectors on a word similarity benchmark, such as SimLex-999."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from jaxintent.errors import InputError
from jaxintent.text.vectors import WordVectors, unit_rows


def similarity_score(
    vectors: WordVectors, judgements: Sequence[tuple[str, str, float]]
) -> tuple[float, int]:
    """Spearman's correlation of cosines with the judgements, and how many pairs had vectors."""
    rows = np.array([vectors.rows(row[:2], or_lower=True) for row in judgements]).reshape(-1, 2)
    known = (rows >= 0).all(axis=1)
    if known.sum() < 3:
        raise InputError(f"only {known.sum()} of the {len(rows)} judged pairs have vectors")
    first, second = (unit_rows(vectors.vectors[column]) for column in rows[known].T)
    scores = np.array([row[2] for row in judgements])[known]
    return float(spearmanr((first * second).sum(axis=1), scores).statistic), int(known.sum())
