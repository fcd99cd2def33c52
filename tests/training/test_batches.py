from collections import Counter

import numpy as np
import pytest

from jaxintent.text.corpus import Corpus
from jaxintent.text.packing import fill
from jaxintent.training.augmentation import swap_slot_values
from jaxintent.training.batches import Batcher


def sentences(corpus):
    cuts = np.cumsum(corpus.lengths)[:-1]
    parts = zip(
        np.split(corpus.words, cuts), np.split(corpus.tags, cuts), corpus.intents, strict=True
    )
    return [(tuple(words), tuple(tags), intent) for words, tags, intent in parts]


@pytest.mark.parametrize("seed", range(10))
def test_an_epoch_holds_every_sentence_once(seed):
    rng = np.random.default_rng(seed)
    lengths = np.r_[rng.integers(1, 30, rng.integers(2, 200)), rng.integers(1, 3000, seed % 3)]
    corpus = Corpus(*rng.integers(50, size=(2, lengths.sum())), lengths, lengths % 3)
    batcher, found, count = Batcher(lengths, 8, False), [], 0
    for stack in batcher.epoch(corpus, rng):
        assert stack.words.size < 3 * lengths.sum()
        for vocabulary, words, segments, tags, intents, _ in zip(*stack, strict=True):
            count += 1
            for seat in np.flatnonzero(intents >= 0):
                steps, lanes = np.nonzero(segments == seat)
                assert len(set(lanes)) == 1 and np.ptp(steps) == len(steps) - 1
                here = steps, lanes
                found.append((tuple(vocabulary[words[here]]), tuple(tags[here]), intents[seat]))
    assert Counter(found) == Counter(sentences(corpus))
    assert count == len(batcher)


@pytest.mark.parametrize("seed", range(10))
def test_fill_gives_each_word_and_sentence_its_own_place(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, rng.integers(2, 18), 300)
    packing = fill(lengths, steps=16, lanes=3, seats=10)
    assert len(set(packing.places())) == lengths.sum()
    assert len(set(zip(packing.batch, packing.seat, strict=True))) == 300
    assert (packing.start + lengths).max() <= 16 and packing.lane.max() < 3
    assert packing.seat.max() < 10


def test_slots_trade_values_within_their_type_and_intent():
    words, tags = np.array([1, 2, 3, 4, 5, 6, 7, 8]), np.array([0, 1, 2, 1, 3, 0, 0, 1])
    corpus = Corpus(words, tags, np.array([3, 3, 2]), np.array([0, 0, 1]))
    results = {
        tuple(sentences(swap_slot_values(corpus, 1.0, np.random.default_rng(seed))))
        for seed in range(20)
    }
    traded = (((1, 4), (0, 1), 0), ((2, 3, 5, 6), (1, 2, 3, 0), 0), ((7, 8), (0, 1), 1))
    assert results == {tuple(sentences(corpus)), traded}
