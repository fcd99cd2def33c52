"""The hub encoder beside sentence-transformers and ONNX Runtime, in bulk and on one sentence.

    python -m benchmarks.encode --data DATA/snips

It also checks that all three give the same vectors.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime
from absl import app, flags
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from benchmarks.timing import machine, one_by_one, sample_texts, take_turns, timed
from jaxintent import SentenceEncoder
from jaxintent.io.checkpoints.hub import DEFAULT_CHECKPOINT, checkpoint_file
from jaxintent.text.vectors import unit_rows

DATA = flags.DEFINE_string("data", None, "A data set to take texts from.", required=True)
TEXTS = flags.DEFINE_integer("texts", 2000, "Texts in the bulk job.")
ROUNDS = flags.DEFINE_integer("rounds", 3, "Timed rounds.")
ONNX = "Xenova/all-MiniLM-L6-v2"


def onnx_encoder() -> Callable[..., np.ndarray]:
    """In float32, on batches of sentences of like length."""
    session = onnxruntime.InferenceSession(str(checkpoint_file(ONNX, "onnx/model.onnx")))
    tokenizer = Tokenizer.from_file(str(checkpoint_file(DEFAULT_CHECKPOINT, "tokenizer.json")))
    tokenizer.no_padding()

    def encode(texts: list[str], batch_size: int) -> np.ndarray:
        pieces = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
        order, vectors = np.argsort(list(map(len, pieces))), np.empty((len(texts), 384), np.float32)
        for rows in np.array_split(order, -(-len(texts) // batch_size)):
            ids = np.zeros((len(rows), len(pieces[rows[-1]])), np.int64)
            for place, row in enumerate(rows):
                ids[place, : len(pieces[row])] = pieces[row]
            inputs = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
            hidden = session.run(None, inputs)[0]
            vectors[rows] = np.einsum("bsw,bs->bw", hidden, np.sign(ids).astype(np.float32))
        return unit_rows(vectors)

    return encode


def main(_: list[str]) -> None:
    texts = sample_texts(str(DATA.value), TEXTS.value)
    torch_model = SentenceTransformer(DEFAULT_CHECKPOINT, device="cpu")
    peers: dict[str, Callable[..., np.ndarray]] = {
        "sentence-transformers": partial(torch_model.encode, show_progress_bar=False),
        "ONNX Runtime": onnx_encoder(),
    }
    encoders: dict[str, Callable[..., np.ndarray]] = {"ours": SentenceEncoder().transform}
    for name, encode in peers.items():
        seconds = {n: timed(partial(encode, texts[:1024], batch_size=n)) for n in (16, 32, 64, 128)}
        encoders[name] = partial(encode, batch_size=min(seconds, key=seconds.__getitem__))
    ours, *theirs = (encode(texts[:200]) for encode in encoders.values())
    print(machine("torch", "sentence-transformers", "onnxruntime"))
    print(f"lowest cosine to ours: {min((ours * other).sum(axis=1).min() for other in theirs):.6f}")

    bulk = take_turns({n: partial(e, texts) for n, e in encoders.items()}, ROUNDS.value)
    jobs = {name: partial(one_by_one, encode, texts[:100]) for name, encode in encoders.items()}
    single = take_turns(jobs, ROUNDS.value)
    for name in encoders:
        print(
            f"{name}: {len(texts) / bulk[name]:,.0f} sentences/s ({bulk[name] / bulk['ours']:.2f}x "
            f"our time), {10 * single[name]:.2f} ms for one ({single[name] / single['ours']:.2f}x)"
        )


if __name__ == "__main__":
    app.run(main)
