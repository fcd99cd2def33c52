import json
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import jaxintent
from jaxintent.cli.demo import ASSISTANT_DATA

# Tests compare with NumPy, so an accelerator may not round its products.
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")


def pytest_configure(config):
    """The run's workers and subprocesses inherit its caches of compiled programs and bytecode."""
    folder = tempfile.TemporaryDirectory(prefix="jaxintent-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(folder.name, "compiled")))
    # JAX locks the cache against other processes only if it has a size limit.
    os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(2 << 30))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
    # If the libraries came with no bytecode, each subprocess would compile them all again.
    if sys.dont_write_bytecode and not Path(np.__spec__.cached).exists():
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(folder.name, "bytecode")))


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAXINTENT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def quick_compiling(monkeypatch):
    """Turns XLA's optimisations off in subprocesses, where compiling is most of the work."""
    monkeypatch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("JAXINTENT_DATA"):
        pytest.skip("set JAXINTENT_DATA to the folder of public data")
    return Path(os.environ["JAXINTENT_DATA"])


@pytest.fixture(scope="session")
def bindings():
    if not find_spec("duckling"):
        pytest.skip("the entities extra has no wheel for this platform")


@pytest.fixture(scope="session")
def assistant():
    return jaxintent.read_dataset(ASSISTANT_DATA)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A made-up checkpoint of BERT's kind. Like MiniLM, it has no emoji and no Chinese."""
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    subwords = ["[UNK]", *letters, *(f"##{c}" for c in letters), "light", "play", "on", "off"]
    subwords.append("[CLS]")
    tokenizer = Tokenizer(
        models.WordPiece({p: i for i, p in enumerate(subwords)}, unk_token="[UNK]")
    )
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    start = {"ids": [len(subwords) - 1]}
    tokenizer.post_processor = processors.TemplateProcessing([start, {"seq": "A"}])
    folder = tmp_path_factory.mktemp("checkpoint")
    tokenizer.save(str(folder / "tokenizer.json"))

    rng = np.random.default_rng(0)
    tables = {"word": len(subwords), "position": 64, "token_type": 2}
    weights = {
        f"embeddings.{k}_embeddings.weight": rng.normal(size=(n, 16)) for k, n in tables.items()
    }
    layers = {f"attention.self.{name}": (16, 16) for name in ("query", "key", "value")}
    layers |= {"attention.output.dense": (16, 16), "attention.output.LayerNorm": (16,)}
    layers |= {"intermediate.dense": (24, 16), "output.dense": (16, 24), "output.LayerNorm": (16,)}
    shapes = {f"encoder.layer.{n}.{name}": shape for n in (0, 1) for name, shape in layers.items()}
    for name, shape in (shapes | {"embeddings.LayerNorm": (16,)}).items():
        weights[f"{name}.weight"] = rng.normal(len(shape) == 1, 0.2, shape)
        weights[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])
    save_file({k: v.astype(np.float32) for k, v in weights.items()}, folder / "model.safetensors")

    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "layer_norm_eps": 1e-12}
    modules = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": "2_Normalize"}
    (folder / "1_Pooling").mkdir()
    for name, content in {
        "config.json": {"model_type": "bert", **sizes},
        "modules.json": [{"type": f"models.{k}", "path": path} for k, path in modules.items()],
        "sentence_bert_config.json": {"max_seq_length": 48},
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
    }.items():
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.fixture(scope="session")
def vector_file(tmp_path_factory, assistant):
    """Random 12-d vectors for the assistant's words, and for `zebra` at the very end."""
    words = [*dict.fromkeys(" ".join(assistant.texts).lower().split()), "<s>", "</s>", "zebra"]
    table = np.random.default_rng(0).normal(size=(len(words), 12))
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    jaxintent.write_vectors(jaxintent.WordVectors(words, table), path)
    return path
