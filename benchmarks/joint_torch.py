"""The paper's joint model in PyTorch, at its best.

It has our sizes, batch size and number of updates. Its batches are by length and made once, its
`nn.LSTM` is unpacked (the fastest path) and its Adam is fused.
"""

from collections.abc import Callable

import numpy as np
import torch

from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.recipes import kim
from jaxintent.training.data import TrainingData
from jaxintent.training.tagger import tagged_corpus

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def torch_epoch(model: Pipeline, data: TrainingData) -> Callable[[int], None]:
    """A net of the tagger's sizes, and a function that trains it for an epoch, given threads."""
    tagger = model.tagger
    assert tagger
    names, corpus = tagged_corpus(data.examples, data.intents, model.splitter, tagger.types, True)
    corpus = corpus._replace(words=np.maximum(tagger.table.whole.rows(names), 0)[corpus.words])
    net, nn, loss = tagger.net, torch.nn, torch.nn.functional.cross_entropy
    table = torch.tensor(tagger.table.whole.vectors, device=DEVICE)
    lstm = nn.LSTM(net.vector_size, net.hidden_size, bidirectional=True)
    intent_head, tag_head = (nn.Linear(2 * net.hidden_size, n) for n in (net.intents, net.tags))
    modules = nn.ModuleList([lstm, intent_head, tag_head]).to(DEVICE)
    adam = torch.optim.Adam(modules.parameters(), fused=True)

    words, tags = (torch.tensor(a).long().split(corpus.lengths.tolist()) for a in corpus[:2])
    order, pad, size = (
        np.argsort(corpus.lengths),
        nn.utils.rnn.pad_sequence,
        kim.DEFAULTS.batch_size,
    )
    batches = [
        (
            pad([words[row] for row in rows]),
            pad([tags[row] for row in rows], padding_value=-100),
            torch.tensor(corpus.lengths[rows] - 1),
            torch.tensor(corpus.intents[rows]),
        )
        for rows in np.split(order, range(size, len(order), size))
    ]
    placed = [[part.to(DEVICE) for part in batch] for batch in batches]

    def epoch(threads: int) -> None:
        torch.set_num_threads(threads)
        for index in np.random.default_rng().permutation(len(batches)):
            numbers, gold_tags, ends, intents = placed[index]
            states = nn.functional.dropout(lstm(table[numbers])[0], net.dropout)
            forward, backward = states.chunk(2, dim=-1)
            pooled = torch.cat(
                [forward[ends, torch.arange(len(ends), device=DEVICE)], backward[0]], dim=-1
            )
            total = loss(intent_head(pooled), intents)
            total += loss(tag_head(states).flatten(0, 1), gold_tags.flatten())
            adam.zero_grad()
            total.backward()
            adam.step()
        total.item()  # waits for the device

    return epoch
