"""`parse` beside sentence-transformers' `encode` on MiniLM, in bulk and for one sentence.

    python -m benchmarks.parse --model MODEL --data DATA/snips

Ours goes from strings to predictions with slots. It keeps no cache between calls.
"""

from functools import partial

from absl import app, flags

from benchmarks.peer_encoders import best_batch_size, in_bulk, sentence_transformer, singly
from benchmarks.peer_process import peer_process
from benchmarks.peer_worker import versions
from benchmarks.timing import machine, one_by_one, sample_texts, take_turns
from jaxintent import load
from jaxintent.io.checkpoints.hub import DEFAULT_CHECKPOINT

MODEL = flags.DEFINE_string("model", None, "A model folder.", required=True)
DATA = flags.DEFINE_string("data", None, "A data set to take texts from.", required=True)
TEXTS = flags.DEFINE_integer("texts", 5000, "Texts in the bulk job.")
ROUNDS = flags.DEFINE_integer("rounds", 5, "Timed rounds.")


def main(_: list[str]) -> None:
    model, minilm = load(MODEL.value), partial(sentence_transformer, DEFAULT_CHECKPOINT)
    texts = sample_texts(str(DATA.value), TEXTS.value)
    few = texts[:200]
    with peer_process() as peer:
        print(f"{machine()}, {peer(versions, 'torch', 'sentence-transformers')}")
        size = peer(best_batch_size, minilm, texts[:2048])
        bulk = {
            "ours": partial(model.parse, texts),
            "peer": partial(peer, in_bulk, minilm, texts, size),
        }
        single = {
            "ours": partial(one_by_one, model.parse, few),
            "peer": partial(peer, singly, minilm, few),
        }
        bulk_seconds, single_seconds = (take_turns(jobs, ROUNDS.value) for jobs in (bulk, single))
    ours, theirs = bulk_seconds.values()
    print(
        f"bulk: {len(texts) / ours:,.0f} against {len(texts) / theirs:,.0f} sentences/s "
        f"(batches of {size}): {theirs / ours:.1f}x"
    )
    ours, theirs = (1000 * s / len(few) for s in single_seconds.values())
    print(f"one sentence: {ours:.2f} against {theirs:.2f} ms: {theirs / ours:.1f}x")


if __name__ == "__main__":
    app.run(main)
