"""The peers' sentence encoders. These functions run in the peers' environment."""

from collections.abc import Callable
from functools import cache, partial
from timeit import timeit
from typing import Any

import numpy as np

type Encode = Callable[..., np.ndarray]
type Loader = Callable[[], Encode]

ONNX_MINILM = "Xenova/all-MiniLM-L6-v2"


@cache
def sentence_transformer(checkpoint: str, device: str = "cpu") -> Encode:
    from sentence_transformers import SentenceTransformer

    return partial(SentenceTransformer(checkpoint, device=device).encode, show_progress_bar=False)


@cache
def onnx_minilm(checkpoint: str) -> Encode:
    """MiniLM in float32 with `checkpoint`'s tokenizer, on batches sorted by length."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    session = onnxruntime.InferenceSession(hf_hub_download(ONNX_MINILM, "onnx/model.onnx"))
    # This is the peers' older tokenizers, which the type checker does not see.
    tokenizer: Any = Tokenizer.from_file(hf_hub_download(checkpoint, "tokenizer.json"))
    tokenizer.no_padding()

    def encode(texts: list[str], batch_size: int) -> np.ndarray:
        subwords = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
        order = np.argsort(list(map(len, subwords)))
        vectors = np.empty((len(texts), 384), np.float32)
        for rows in np.array_split(order, -(-len(texts) // batch_size)):
            ids = np.zeros((len(rows), len(subwords[rows[-1]])), np.int64)
            for place, row in enumerate(rows):
                ids[place, : len(subwords[row])] = subwords[row]
            inputs = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
            hidden = session.run(None, inputs)[0]
            vectors[rows] = np.einsum("bsw,bs->bw", hidden, np.sign(ids).astype(np.float32))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return encode


def vectors(load: Loader, texts: list[str], batch_size: int) -> np.ndarray:
    return load()(texts, batch_size=batch_size)


def in_bulk(load: Loader, texts: list[str], batch_size: int) -> None:
    """Returns nothing, so that the peer's time does not include sending the vectors back."""
    vectors(load, texts, batch_size)


def singly(load: Loader, texts: list[str]) -> None:
    encode = load()
    for text in texts:
        encode([text], batch_size=1)


def best_batch_size(load: Loader, texts: list[str]) -> int:
    singly(load, texts[:1])
    sizes = 16, 32, 64, 128, 256
    return min(sizes, key=lambda size: timeit(partial(in_bulk, load, texts, size), number=1))


def save_random_minilm(words: list[str], folder: str) -> None:
    """Saves a sentence-transformers checkpoint of MiniLM's shape, with random weights."""
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    transformers.BertTokenizer({s: n for n, s in enumerate(subwords)}).save_pretrained(folder)
    sizes = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(folder)
    modules = [Transformer(folder, max_seq_length=256), Pooling(384)]
    SentenceTransformer(modules=modules, device="cpu").save(folder, create_model_card=False)
