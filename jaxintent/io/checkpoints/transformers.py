"""sentence-transformers checkpoints of the BERT and MPNet kinds, under our own names."""

import json
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from jaxintent.errors import InputError
from jaxintent.io.checkpoints.hub import checkpoint_file

_ATTENTION = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}


class Layout(NamedTuple):
    layers: int
    heads: int
    epsilon: float
    max_length: int
    lower_case: bool
    pooling: str
    normalise: bool


def read_transformer(source: str) -> tuple[Layout, dict[str, np.ndarray], str]:
    """The layout, the weights and the tokenizer's JSON."""
    try:
        config = _json(source, "config.json")
        needs = {"hidden_act": "gelu", "position_embedding_type": "absolute"}
        if (kind := config.get("model_type")) not in _ATTENTION:
            raise InputError(f"this is a {kind!r} model; only bert and mpnet are run", source)
        if other := [name for name, value in needs.items() if config.get(name, value) != value]:
            raise InputError(f"the {other[0]} {config[other[0]]!r} is not supported", source)
        layout, weights = _layout(source, config), _weights(source, config)
    except (LookupError, TypeError, AttributeError, SafetensorError) as error:
        raise InputError(f"the checkpoint is damaged or incomplete ({error!r})", source) from None
    layout = layout._replace(max_length=min(layout.max_length, len(weights["positions"])))
    return layout, weights, checkpoint_file(source, "tokenizer.json").read_text(encoding="utf-8")


def _json(source: str, name: str) -> Any:
    path = checkpoint_file(source, name)
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise InputError("damaged or cut short", path) from None


def _layout(source: str, config: dict[str, Any]) -> Layout:
    modules = {m["type"].rpartition(".")[2]: m["path"] for m in _json(source, "modules.json")}
    if others := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise InputError(f"its {min(others)} module is not supported", source)
    pooling = _json(source, f"{modules['Pooling']}/config.json")
    flags = (key.removeprefix("pooling_mode_") for key, on in pooling.items() if on is True)
    named = "+".join(_POOLINGS.get(flag, flag) for flag in flags if flag != "include_prompt")
    if (mode := pooling.get("pooling_mode") or named) not in _POOLINGS.values():
        raise InputError(f"the pooling {mode!r} is not supported", source)
    text = _json(source, "sentence_bert_config.json")
    length = (
        text.get("max_seq_length") or _json(source, "tokenizer_config.json")["model_max_length"]
    )
    sizes = config["num_hidden_layers"], config["num_attention_heads"], config["layer_norm_eps"]
    return Layout(*sizes, length, bool(text.get("do_lower_case")), mode, "Normalize" in modules)


def _weights(source: str, config: dict[str, Any]) -> dict[str, np.ndarray]:
    kind, stored = config["model_type"], load_file(checkpoint_file(source, "model.safetensors"))
    stored = {
        k.removeprefix(f"{kind}."): v.astype(np.float32, copy=False) for k, v in stored.items()
    }
    positions = stored["embeddings.position_embeddings.weight"]
    weights = {"pieces": stored["embeddings.word_embeddings.weight"]}
    if kind == "bert":
        weights["positions"] = positions + stored["embeddings.token_type_embeddings.weight"][0]
    else:  # MPNet counts positions from 2.
        weights["positions"] = positions[2:]
        weights["distances"] = stored["encoder.relative_attention_bias.weight"]

    parts = {"norm": ["embeddings.LayerNorm"]}
    for layer in range(config["num_hidden_layers"]):
        *projections, attended, norm = (f"attention.{name}" for name in _ATTENTION[kind])
        names = {
            "projections": projections,
            "attended": [attended],
            "first_norm": [norm],
            "widen": ["intermediate.dense"],
            "narrow": ["output.dense"],
            "second_norm": ["output.LayerNorm"],
        }
        for ours, theirs in names.items():
            parts[f"{layer}/{ours}"] = [f"encoder.layer.{layer}.{name}" for name in theirs]
    for ours, theirs in parts.items():
        for role in ("weight", "bias"):
            joined = np.concatenate([stored.pop(f"{name}.{role}") for name in theirs])
            weights[f"{ours}/{role}"] = np.ascontiguousarray(joined.T)
    return weights
