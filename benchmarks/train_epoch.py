"""An epoch of the paper's model beside PyTorch.

    python -m benchmarks.train_epoch --data DATA/atis --vectors glove.6B.200d.txt

Both sides have the same sizes, batch size and number of updates. PyTorch gets batches by length
that are made once, unpacked `nn.LSTM` (its fastest path) and fused Adam. Ours deals new batches
inside the timed epoch.
"""

from collections.abc import Callable
from functools import partial

import jax
import numpy as np
import torch
from absl import app, flags

from benchmarks.timing import machine, take_turns
from jaxintent.io.datasets import read_dataset
from jaxintent.models.base import training_set
from jaxintent.models.joint_inputs import tagged_corpus
from jaxintent.models.joint_settings import resolve
from jaxintent.models.joint_training import train_tagger
from jaxintent.models.tagger import Tagger
from jaxintent.text.corpus import Corpus

DATA = flags.DEFINE_string("data", None, "A data set.", required=True)
VECTORS = flags.DEFINE_string("vectors", None, "A GloVe file.", required=True)
ROUNDS = flags.DEFINE_integer("rounds", 15, "Timed epochs on each side.")
SETTINGS = resolve("paper", epochs=10_000)


def torch_epoch(tagger: Tagger, corpus: Corpus) -> Callable[[int], None]:
    net, nn, loss = tagger.net, torch.nn, torch.nn.functional.cross_entropy
    table = torch.tensor(tagger.table.whole.vectors)
    lstm = nn.LSTM(net.vector_size, net.hidden_size, bidirectional=True)
    intent_head, tag_head = (nn.Linear(2 * net.hidden_size, n) for n in (net.intents, net.tags))
    adam = torch.optim.Adam(nn.ModuleList([lstm, intent_head, tag_head]).parameters(), fused=True)

    words, tags = (torch.tensor(a).long().split(corpus.lengths.tolist()) for a in corpus[:2])
    order, pad, size = np.argsort(corpus.lengths), nn.utils.rnn.pad_sequence, SETTINGS.batch_size
    batches = [
        (
            pad([words[row] for row in rows]),
            pad([tags[row] for row in rows], padding_value=-100),
            torch.tensor(corpus.lengths[rows] - 1),
            torch.tensor(corpus.intents[rows]),
        )
        for rows in np.split(order, range(size, len(order), size))
    ]

    def epoch(threads: int) -> None:
        torch.set_num_threads(threads)
        for index in np.random.default_rng().permutation(len(batches)):
            numbers, gold_tags, ends, intents = batches[index]
            states = nn.functional.dropout(lstm(table[numbers])[0], net.dropout)
            forward, backward = states.chunk(2, dim=-1)
            pooled = torch.cat([forward[ends, torch.arange(len(ends))], backward[0]], dim=-1)
            total = loss(intent_head(pooled), intents)
            total += loss(tag_head(states).flatten(0, 1), gold_tags.flatten())
            adam.zero_grad()
            total.backward()
            adam.step()

    return epoch


def main(_: list[str]) -> None:
    compiling: list[float] = []

    def listen(event: str, duration_secs: float, **kwargs: str | int) -> None:
        compiling.append(duration_secs * event.endswith("backend_compile_duration"))

    jax.monitoring.register_event_duration_secs_listener(listen)
    examples, _classes, intents = training_set(read_dataset(DATA.value), None)
    epochs = train_tagger(examples, intents, VECTORS.value, SETTINGS, seed=0, progress=False)
    tagger = next(epochs).tagger
    words, corpus = tagged_corpus(examples, intents, tagger.splitter, tagger.types, markers=True)
    rows = np.maximum(tagger.table.whole.rows(words), 0)
    peer = torch_epoch(tagger, corpus._replace(words=rows[corpus.words]))

    threads = sorted({1, torch.get_num_threads()})
    jobs = {f"PyTorch, {count} threads": partial(peer, count) for count in threads}
    seconds = take_turns({"jaxintent": lambda: next(epochs), **jobs}, ROUNDS.value)
    print(machine("torch"))
    for name, value in seconds.items():
        print(f"{name:22}{value:7.3f} s an epoch")
    print(f"{min(seconds[name] for name in jobs) / seconds['jaxintent']:.2f}x PyTorch at its best")
    print(f"compiling the whole run: {sum(compiling):.1f} s")


if __name__ == "__main__":
    app.run(main)
