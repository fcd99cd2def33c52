"""The PyTorch side of `benchmarks.embed`: DATA VECTORS OUT."""

import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils import rnn

from jaxintent.embeddings.bilstm_weights import PAPER_UNITS, random_weights
from jaxintent.embeddings.encoder_words import EncoderWords
from jaxintent.io.datasets import read_dataset
from jaxintent.io.exports import Export, write_export


@torch.inference_mode()
def main(data: str, source: str, out: str) -> None:
    examples = read_dataset(data)
    vectors, numbers, lengths, _ = EncoderWords.open(source, texts=examples.texts).number(
        examples.texts
    )
    weights = random_weights(vectors.shape[1], PAPER_UNITS, seed=0)
    lstm = torch.nn.LSTM(vectors.shape[1], PAPER_UNITS, bidirectional=True)
    for way, suffix in (("forward", "l0"), ("backward", "l0_reverse")):
        for ours, theirs in (
            ("vector", "weight_ih"),
            ("recurrent", "weight_hh"),
            ("bias", "bias_ih"),
        ):
            getattr(lstm, f"{theirs}_{suffix}").copy_(torch.from_numpy(weights[f"{way}_{ours}"].T))
        getattr(lstm, f"bias_hh_{suffix}").zero_()

    table, sentences = torch.from_numpy(vectors), torch.from_numpy(numbers).split(lengths.tolist())
    encoded = np.zeros((len(examples), 2 * PAPER_UNITS), np.float32)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    for rows in np.split(order, range(64, len(order), 64)):
        states, _ = lstm(rnn.pack_sequence([table[sentences[row]] for row in rows]))
        encoded[rows] = rnn.pad_packed_sequence(states, padding_value=-np.inf)[0].amax(0).numpy()
    write_export(Export(encoded, examples.texts, examples.intents, "torch"), Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
