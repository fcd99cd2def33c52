"""The PyTorch side of `benchmarks.embed`: DATA VECTORS OUT."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils import rnn

from jaxintent.encoders.bilstm_words import Numbered
from jaxintent.io.datasets import read_dataset
from jaxintent.io.exports import Export, write_export
from jaxintent.nets.bilstm_max import PAPER_UNITS, Weights, random_weights
from jaxintent.word_vectors.sources import open_bilstm_words


def torch_encoder(weights: Weights) -> Callable[[Numbered], np.ndarray]:
    """`nn.LSTM` on sorted, packed batches."""
    lstm = torch.nn.LSTM(len(weights["forward_vector"]), PAPER_UNITS, bidirectional=True)
    names = {"vector": "weight_ih", "recurrent": "weight_hh", "bias": "bias_ih"}
    for way, suffix in (("forward", "l0"), ("backward", "l0_reverse")):
        for ours, theirs in names.items():
            getattr(lstm, f"{theirs}_{suffix}").data.copy_(torch.tensor(weights[f"{way}_{ours}"].T))
        getattr(lstm, f"bias_hh_{suffix}").data.zero_()
    device, size = ("cuda", 1024) if torch.cuda.is_available() else ("cpu", 64)
    lstm.to(device)

    @torch.inference_mode()
    def encode(numbered: Numbered) -> np.ndarray:
        vectors, numbers, lengths, _ = numbered
        table, sentences = (
            torch.tensor(vectors).to(device),
            torch.tensor(numbers).split(lengths.tolist()),
        )
        encoded = np.zeros((len(lengths), 2 * PAPER_UNITS), np.float32)
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        for rows in np.split(order, range(size, len(order), size)):
            packed = rnn.pack_sequence([sentences[row] for row in rows])
            states, _ = lstm(rnn.PackedSequence(table[packed.data.to(device)], packed.batch_sizes))
            padded = rnn.pad_packed_sequence(states, padding_value=-np.inf)[0]
            encoded[rows] = padded.amax(0).cpu().numpy()
        return encoded

    return encode


def main(data: str, source: str, out: str) -> None:
    examples = read_dataset(data)
    numbered = open_bilstm_words(source, texts=examples.texts).number(examples.texts)
    encoded = torch_encoder(random_weights(numbered.vectors.shape[1], PAPER_UNITS, 0))(numbered)
    write_export(Export(encoded, examples.texts, examples.intents, "torch"), Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
