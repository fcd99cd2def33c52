"""`parse` beside sentence-transformers' `encode` on MiniLM, in bulk and for one sentence.

    python -m benchmarks.parse --model MODEL --data DATA/snips

Ours goes from strings to predictions with slots. It keeps no cache between calls.
"""

from functools import partial

from absl import app, flags
from sentence_transformers import SentenceTransformer

from benchmarks.timing import machine, one_by_one, sample_texts, take_turns, timed
from jaxintent.io.checkpoints.hub import DEFAULT_CHECKPOINT
from jaxintent.models.loading import load

MODEL = flags.DEFINE_string("model", None, "A model folder.", required=True)
DATA = flags.DEFINE_string("data", None, "A data set to take texts from.", required=True)
TEXTS = flags.DEFINE_integer("texts", 5000, "Texts in the bulk job.")
ROUNDS = flags.DEFINE_integer("rounds", 5, "Timed rounds.")


def main(_: list[str]) -> None:
    model, peer = load(MODEL.value), SentenceTransformer(DEFAULT_CHECKPOINT, device="cpu")
    texts = sample_texts(str(DATA.value), TEXTS.value)
    few = texts[:200]
    encode = partial(peer.encode, show_progress_bar=False)
    sizes = (32, 64, 128, 256)
    size = min(sizes, key=lambda size: timed(partial(encode, texts[:2048], batch_size=size)))

    bulk = {"ours": partial(model.parse, texts), "peer": partial(encode, texts, batch_size=size)}
    single = {
        "ours": partial(one_by_one, model.parse, few),
        "peer": partial(one_by_one, encode, few),
    }
    print(machine("torch", "sentence-transformers"))
    ours, theirs = take_turns(bulk, ROUNDS.value).values()
    print(
        f"bulk: {len(texts) / ours:,.0f} against {len(texts) / theirs:,.0f} sentences/s "
        f"(batches of {size}): {theirs / ours:.1f}x"
    )
    ours, theirs = (1000 * s / len(few) for s in take_turns(single, ROUNDS.value).values())
    print(f"one sentence: {ours:.2f} against {theirs:.2f} ms: {theirs / ours:.1f}x")


if __name__ == "__main__":
    app.run(main)
