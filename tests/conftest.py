import os
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

import jaxintent
from jaxintent.cli.demo import ASSISTANT_DATA


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("JAXINTENT_DATA"):
        pytest.skip("set JAXINTENT_DATA to the folder of public data")
    return Path(os.environ["JAXINTENT_DATA"])


@pytest.fixture(scope="session")
def assistant():
    return jaxintent.read_dataset(ASSISTANT_DATA)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A made-up checkpoint of BERT's kind. Like MiniLM, it has no emoji and no Chinese."""
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = ["[UNK]", *letters, *(f"##{c}" for c in letters), "light", "play", "on", "off"]
    tokenizer = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    folder = tmp_path_factory.mktemp("checkpoint")
    tokenizer.save(str(folder / "tokenizer.json"))
    table = np.random.default_rng(0).normal(size=(len(pieces), 16)).astype(np.float32)
    save_file({"embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    return folder
