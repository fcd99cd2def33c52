"""A t-SNE map of an evaluation's texts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from jaxintent.evaluation.metrics import Outcome
from jaxintent.text.vectors import unit_rows

MAX_POINTS = 2000


def text_map(model: Any, outcomes: Sequence[Outcome]) -> list[tuple[Outcome, float, float]]:
    """Returns x and y from 0 to 1 for a sample of the rows, or nothing if too few are distinct."""
    rows = np.random.default_rng(0).permutation(len(outcomes))[:MAX_POINTS].tolist()
    shown = [outcomes[row] for row in rows]
    vectors = unit_rows(model.embed([outcome.example.text for outcome in shown]))
    if len(np.unique(vectors.round(4), axis=0)) < 5:
        return []
    reduced = PCA(min(50, *vectors.shape), random_state=0).fit_transform(vectors)
    tsne = TSNE(perplexity=min(30, len(rows) / 4), max_iter=400, angle=0.7, random_state=0)
    points = tsne.fit_transform(reduced)
    points = (points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-9)
    return [(outcome, x, y) for outcome, (x, y) in zip(shown, points.tolist(), strict=True)]
