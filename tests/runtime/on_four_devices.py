"""Work whose results must not depend on the number of devices: CHECKPOINT OUT."""

import sys
from functools import partial
from pathlib import Path

import jax
import numpy as np

import jaxintent
from jaxintent.cli.demo import ASSISTANT_DATA
from jaxintent.io.nli import SentencePair
from jaxintent.recipes import nli
from jaxintent.training.replicas import run_together
from jaxintent.word_vectors.sources import open_bilstm_words

checkpoint, out = map(Path, sys.argv[1:])
data = jaxintent.read_dataset(ASSISTANT_DATA)
words = sorted(set(" ".join(data.texts).lower().split()))
vectors = jaxintent.WordVectors(words, np.random.default_rng(0).normal(size=(len(words), 8)))
bilstm = jaxintent.SentenceEncoder("untrained-bilstm", vectors=vectors, hidden_size=8)
pairs = [SentencePair(data.texts[n], data.texts[-n], n % 3) for n in range(60)]
list(nli.train_encoder(pairs, pairs, open_bilstm_words(vectors), out, nli.NliSettings(8, 20), 1))


def run(seed):
    settings = {"seed": seed, "learning_rate": 0.01 / (1 + seed), "epochs": 2, "hidden_size": 8}
    model = jaxintent.JointClassifier(preset="paper", vectors=vectors, **settings).fit(data)
    return np.asarray(model.pipeline_.tagger.params["forward_recurrent"])


jobs = [partial(run, seed) for seed in range(3)]
together = jax.device_count() > 1
np.savez(
    out / "results.npz",
    devices=jax.device_count(),
    transformer=jaxintent.SentenceEncoder(checkpoint).transform(data.texts),
    bilstm=bilstm.transform(data.texts),
    nli=nli.best_params(out)["encoder"]["forward_vector"],
    runs=[each.result() for each in run_together(jobs)] if together else [job() for job in jobs],
)
