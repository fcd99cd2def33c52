"""The joint model's in-scope score: a text's similarity to its intent's centroid and words."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from jaxintent.pipeline.tagger_inputs import Sentences
from jaxintent.text.vectors import unit_rows


@dataclass(frozen=True, eq=False)
class IntentCentroids:
    """For each intent, its mean word vector and the hashed words that it has."""

    weights: np.ndarray  # [buckets]: inverse document frequencies
    centres: np.ndarray  # [intents, width]
    has_word: np.ndarray  # [intents, buckets]

    @classmethod
    def fit(
        cls, sentences: Sentences, intents: np.ndarray, count: int, buckets: int
    ) -> IntentCentroids:
        words = sentences.features[sentences.numbers, 0]
        uses = np.minimum(np.bincount(words, minlength=buckets), len(intents))
        weights = np.log((2 + len(intents)) / (1 + uses)).astype(np.float32)
        has_word = np.zeros((count, buckets), bool)
        has_word[intents.repeat(sentences.lengths), words] = True
        places = intents, np.arange(len(intents))
        ones = np.ones(len(intents), np.float32)
        members = sparse.csr_array((ones, places), (count, len(intents)))
        centres = unit_rows(members @ weighted_means(sentences, weights[words]))
        return cls(weights, centres, has_word)

    def similarity(self, sentences: Sentences, intents: np.ndarray) -> np.ndarray:
        """The cosine to the intent's centroid, plus half the share of words that it has seen."""
        words = sentences.features[sentences.numbers, 0]
        weights, owners = self.weights[words], np.arange(len(intents)).repeat(sentences.lengths)
        known = np.bincount(owners, weights * self.has_word[intents[owners], words], len(intents))
        share = known / (np.bincount(owners, weights, len(intents)) + 1e-9)
        cosines = np.einsum("ij,ij->i", weighted_means(sentences, weights), self.centres[intents])
        return share / 2 + np.where(cosines == 0, share, cosines)  # 0 where there are no vectors


def weighted_means(sentences: Sentences, weights: np.ndarray) -> np.ndarray:
    vectors, _, numbers, lengths = sentences
    if len(lengths) == 1:  # A sparse matrix takes longer to make than this takes.
        return unit_rows(np.einsum("n,nd->d", weights, vectors[numbers])[None])
    parts = weights, numbers, np.append(0, lengths.cumsum())
    return unit_rows(sparse.csr_array(parts, (len(lengths), len(vectors))) @ vectors)
