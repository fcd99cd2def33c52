"""Our encoders give the vectors that sentence-transformers gave; see `parity/record.py`."""

from pathlib import Path

import numpy as np
import pytest

import jaxintent


@pytest.mark.usefixtures("public_data")  # Without it, the tests download nothing.
@pytest.mark.parametrize("name", ["all-MiniLM-L6-v2", "all-mpnet-base-v2"])
def test_vectors_match_sentence_transformers(name):
    recorded = np.load(Path(__file__).parent / "parity" / f"{name}.npz")
    texts, expected = recorded["texts"].tolist(), recorded["vectors"]
    encoder = jaxintent.SentenceEncoder(f"sentence-transformers/{name}")
    np.testing.assert_allclose(encoder.transform(texts), expected, atol=1e-5)
    np.testing.assert_allclose(encoder.transform(texts[2:3]), expected[2:3], atol=1e-5)
