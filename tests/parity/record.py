"""Records sentence-transformers' vectors for `test_parity.py`. Run it after `make peers`:

    .venv-peers/bin/python tests/parity/record.py

The files here are from sentence-transformers 6.3.0 and PyTorch 2.16.0. The texts are model-written.
"""

from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

CHECKPOINTS = ["all-MiniLM-L6-v2", "all-mpnet-base-v2"]
TEXTS = [
    "hi",
    "",
    "Wake me up at 6:45 am, please.",
    "WHY HASN'T MY NEW CARD ARRIVED?!",
    "send $1,250.50 to ana@example.com",
    "  two   spaces,\ta tab\nand a new line ",
    "Réserve une table à Besançon pour Zoë",
    "明天北京会下雨吗",
    "thanks 👍🏽 that's great",
    "pls cancle ordr K00912 unrecognisably quickly",
    "the literal [SEP] and </s> in a text",
    # It is longer than either model's limit, so it is truncated.
    " ".join(f"then move parcel {number} to the loading bay" for number in range(60)),
]

if __name__ == "__main__":
    for name in CHECKPOINTS:
        vectors = SentenceTransformer(f"sentence-transformers/{name}", device="cpu").encode(TEXTS)
        np.savez_compressed(Path(__file__).with_name(f"{name}.npz"), texts=TEXTS, vectors=vectors)
