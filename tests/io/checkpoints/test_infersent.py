from pathlib import Path

import numpy as np
import pytest

from jaxintent import InputError, SentenceEncoder, WordVectors

RECORDED = Path(__file__).with_name("torch")
EXPECTED = dict(np.load(RECORDED / "expected.npz"))


def encoder_of(name, width=6):
    vectors = WordVectors(["<s>", "</s>", *"abcdef"], EXPECTED["table"][:, :width])
    return SentenceEncoder(RECORDED / f"{name}.pkl", vectors=vectors)


@pytest.mark.parametrize("name", ["infersent.legacy", "nli_net.zip"])
def test_gives_what_torch_gives(name):
    encoded = encoder_of(name).transform(["a", "a b c d e f", "f f a", "a b"])
    np.testing.assert_allclose(encoded, EXPECTED["pooled"], atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("name", "width", "message"),
    [
        ("module.legacy", 6, "plain tensors"),
        ("views.zip", 6, "has no enc_lstm.weight_ih_l0"),
        ("two_layers.legacy", 6, "more layers"),
        ("infersent.legacy", 5, "reads 6-d vectors"),
    ],
)
def test_other_files_are_refused(name, width, message):
    with pytest.raises(InputError, match=message):
        encoder_of(name, width).transform(["a"])
