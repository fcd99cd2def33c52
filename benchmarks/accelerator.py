"""Everything that an accelerator speeds up, beside PyTorch on the same device.

    python -m benchmarks.accelerator [--small]

It needs no network and no files: the data has ATIS's sizes and is made up, and the transformer has
MiniLM's shape with random weights. Times leave out compiling. `--small` suits a CPU.
"""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs memory too.

import jax
import numpy as np
import torch
from absl import app, flags

from benchmarks.embed_torch import torch_encoder
from benchmarks.joint_torch import DEVICE, torch_epoch
from benchmarks.peer_encoders import in_bulk, save_random_minilm, sentence_transformer
from benchmarks.peer_process import Peer, peer_process
from benchmarks.timing import machine, take_turns
from jaxintent import Dataset, Entity, Example, Lexicon, SentenceEncoder, WordVectors, enrich
from jaxintent.encoders.bilstm_max import BiLSTMMax
from jaxintent.nets.bilstm_max import PAPER_UNITS, random_weights
from jaxintent.recipes import kim
from jaxintent.runtime.devices import PRECISIONS
from jaxintent.training.data import TrainingData
from jaxintent.training.replicas import run_together
from jaxintent.word_vectors.sources import open_bilstm_words

SMALL = flags.DEFINE_bool("small", False, "A tenth of the size or less, and one round.")
Jobs = dict[str, Callable[[], object]]
WORDS = [
    "".join(chr(97 + number // 26**place % 26) for place in range(4)) for number in range(76_000)
]


def made_vectors(count: int, width: int) -> WordVectors:
    """In clusters of four, so that words have neighbours."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((count // 4, width), np.float32).repeat(4, axis=0)
    return WordVectors(WORDS[:count], centres + rng.standard_normal(centres.shape, np.float32) / 3)


def made_data(count: int) -> Dataset:
    """11 words a sentence, drawn by Zipf's law from 720; 21 intents and 60 slot types."""
    rng, chances = np.random.default_rng(0), 1 / np.arange(1, 721)
    lengths = np.minimum(3 + rng.negative_binomial(8, 0.5, count), 46)
    texts = (" ".join(rng.choice(WORDS[:720], n, p=chances / chances.sum())) for n in lengths)
    return Dataset(
        Example(text, f"intent{row % 21}", (Entity(f"slot{row % 60}", 5, 14),))
        for row, text in enumerate(texts)
    )


def training(data: Dataset, runs: int, epochs: int) -> Jobs:
    rows, vectors = TrainingData.of(data), made_vectors(720, 200)
    settings, threads = (
        replace(kim.DEFAULTS, vectors=vectors, epochs=epochs),
        torch.get_num_threads(),
    )
    model = next(kim.checkpoints(rows, settings)).pipeline

    def peer() -> None:
        for epoch in (torch_epoch(model, rows) for _ in range(runs)):
            for _ in range(epochs):
                epoch(threads)

    def run(seed: int) -> float:
        *_, last = kim.checkpoints(rows, replace(settings, seed=seed))
        return last.history[-1]["loss"]

    jobs = [partial(run, seed) for seed in range(runs)]
    return {"ours": lambda: [each.result() for each in run_together(jobs)], "PyTorch": peer}


def bilstm_encoding(texts: list[str]) -> Jobs:
    weights, words = random_weights(300, PAPER_UNITS, 0), open_bilstm_words(made_vectors(720, 300))
    peer = torch_encoder(weights)
    ours: Jobs = {p: partial(BiLSTMMax(weights, words, p).encode, texts) for p in _precisions()}
    return ours | {"PyTorch": lambda: peer(words.number(texts))}


def hub_encoding(texts: list[str], folder: str, peer: Peer) -> Jobs:
    peer(save_random_minilm, WORDS[:720], folder)
    size = 1024 if DEVICE == "cuda" else 64
    ours: Jobs = {
        p: partial(SentenceEncoder(folder, precision=p).transform, texts) for p in _precisions()
    }
    theirs = partial(peer, in_bulk, partial(sentence_transformer, folder, DEVICE), texts, size)
    return ours | {"sentence-transformers": theirs}


def enrichment(count: int) -> Jobs:
    pairs = np.random.default_rng(0).choice(WORDS[:count], (2, count // 4, 2)).tolist()
    lexicon = Lexicon([(a, b) for a, b in pairs[0]], [(a, b) for a, b in pairs[1]])
    return {"ours": partial(enrich, made_vectors(count, 300), lexicon)}


def _precisions() -> list[str]:
    return ["float32"] if jax.default_backend() == "cpu" else list(PRECISIONS)


def main(_: list[str]) -> None:
    rows, runs, epochs, texts, words = (
        (448, 4, 2, 300, 4000) if SMALL.value else (4478, 32, 5, 13_000, 76_000)
    )
    data, sentences = made_data(rows), made_data(texts).texts
    print(f"{machine('torch')}; JAX on {jax.devices()[0].device_kind}, PyTorch on {DEVICE}")
    with tempfile.TemporaryDirectory() as folder, peer_process() as peer:
        parts = {
            f"one run of {epochs} epochs": partial(training, data, 1, epochs),
            f"{runs} such runs": partial(training, data, runs, epochs),
            f"BiLSTM-max on {texts:,} texts": partial(bilstm_encoding, sentences),
            f"MiniLM's shape on {texts:,} texts": partial(hub_encoding, sentences, folder, peer),
            f"enriching {words:,} words": partial(enrichment, words),
        }
        for title, jobs in parts.items():
            seconds = take_turns(jobs(), 1 if SMALL.value else 2)
            first = next(iter(seconds.values()))
            times = (
                f"{name} {value:.2f} s ({value / first:.2f}x)" for name, value in seconds.items()
            )
            print(f"{title}: {', '.join(times)}", flush=True)


if __name__ == "__main__":
    app.run(main)
