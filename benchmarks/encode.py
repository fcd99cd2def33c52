"""The hub encoder beside sentence-transformers and ONNX Runtime, in bulk and on one sentence.

    python -m benchmarks.encode --data DATA/snips

It also checks that all three give the same vectors.
"""

from collections.abc import Callable
from functools import partial

from absl import app, flags

from benchmarks import peer_encoders
from benchmarks.peer_process import peer_process
from benchmarks.peer_worker import versions
from benchmarks.timing import machine, one_by_one, sample_texts, take_turns
from jaxintent import SentenceEncoder
from jaxintent.io.checkpoints.hub import DEFAULT_CHECKPOINT

DATA = flags.DEFINE_string("data", None, "A data set to take texts from.", required=True)
TEXTS = flags.DEFINE_integer("texts", 2000, "Texts in the bulk job.")
ROUNDS = flags.DEFINE_integer("rounds", 3, "Timed rounds.")
PEERS = {
    "sentence-transformers": partial(peer_encoders.sentence_transformer, DEFAULT_CHECKPOINT),
    "ONNX Runtime": partial(peer_encoders.onnx_minilm, DEFAULT_CHECKPOINT),
}


def main(_: list[str]) -> None:
    texts, encode = sample_texts(str(DATA.value), TEXTS.value), SentenceEncoder().transform
    few, ours = texts[:100], encode(texts[:200])
    in_bulk: dict[str, Callable[[], object]] = {"ours": partial(encode, texts)}
    singly: dict[str, Callable[[], object]] = {"ours": partial(one_by_one, encode, few)}
    with peer_process() as peer:
        print(f"{machine()}, {peer(versions, 'torch', 'sentence-transformers', 'onnxruntime')}")
        for name, load in PEERS.items():
            size = peer(peer_encoders.best_batch_size, load, texts[:1024])
            in_bulk[name] = partial(peer, peer_encoders.in_bulk, load, texts, size)
            singly[name] = partial(peer, peer_encoders.singly, load, few)
            cosines = (ours * peer(peer_encoders.vectors, load, texts[:200], size)).sum(axis=1)
            print(f"{name}: lowest cosine to ours {cosines.min():.6f}")
        bulk, single = take_turns(in_bulk, ROUNDS.value), take_turns(singly, ROUNDS.value)
    for name in bulk:
        print(
            f"{name}: {len(texts) / bulk[name]:,.0f} sentences/s ({bulk[name] / bulk['ours']:.2f}x "
            f"our time), {1000 * single[name] / len(few):.2f} ms for one "
            f"({single[name] / single['ours']:.2f}x)"
        )


if __name__ == "__main__":
    app.run(main)
