import numpy as np
import pytest

from jaxintent import InputError, SentenceEncoder, WordVectors

torch = pytest.importorskip("torch", reason="InferSent's checkpoints need the infersent extra")

WORDS = ["<s>", "</s>", *"abcdef"]
TABLE = np.random.default_rng(0).normal(size=(8, 300)).astype(np.float32)


def encoder_of(state, path, table=TABLE):
    torch.save(state, path, _use_new_zipfile_serialization=False)
    return SentenceEncoder(path, vectors=WordVectors(WORDS, table))


@pytest.mark.parametrize("prefix", ["enc_lstm.", "encoder.enc_lstm."])
def test_gives_what_torch_gives(tmp_path, prefix):
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(300, 96, bidirectional=True)
    texts = ["a", "a b c d e f", "f f a", "a b"]
    encoded = encoder_of(lstm.state_dict(prefix=prefix), tmp_path / "i.pkl").transform(texts)
    for text, vector in zip(texts, encoded, strict=True):
        rows = TABLE[[0, *map(WORDS.index, text.split()), 1]]
        expected = lstm(torch.from_numpy(rows))[0].amax(0).detach()
        np.testing.assert_allclose(vector, expected, atol=1e-5, rtol=0)


def test_other_files_are_refused(tmp_path):
    lstm = torch.nn.LSTM(300, 4, bidirectional=True)
    for state, table, message in [
        (lstm, TABLE, "plain tensors"),  # A pickled object could run code.
        (lstm.state_dict(), TABLE, "has no enc_lstm.weight_ih_l0"),
        (lstm.state_dict(prefix="enc_lstm."), TABLE[:, :50], "reads 300-d vectors"),
    ]:
        with pytest.raises(InputError, match=message):
            encoder_of(state, tmp_path / "i.pkl", table).transform(["a"])
