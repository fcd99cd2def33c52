"""sentence-transformers checkpoints of the BERT and MPNet kinds, under our own names."""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import regex
from safetensors import SafetensorError
from safetensors.numpy import load_file

from jaxintent.errors import InputError
from jaxintent.io.checkpoints.hub import (
    PINNED_REVISIONS,
    MissingFileError,
    checkpoint_file,
    read_tokenizer,
)

_ATTENTION = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
# E5 was trained with this prompt, which its files do not declare.
_E5, _E5_PROMPT = regex.compile(r"(?i)(^|[/\\_-])e5-(small|base|large)[^/\\]*[/\\]?$"), "query: "


def read_transformer(source: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields of a `TransformerConfig`, and the other fields of a `Transformer`."""
    try:
        config = _json(source, "config.json")
        needs = {"hidden_act": "gelu", "position_embedding_type": "absolute"}
        if (kind := config.get("model_type")) not in _ATTENTION:
            raise InputError(f"this is a {kind!r} model; only bert and mpnet are run", source)
        if other := [name for name, value in needs.items() if config.get(name, value) != value]:
            raise InputError(f"the {other[0]} {config[other[0]]!r} is not supported", source)
        sizes = "num_hidden_layers", "num_attention_heads", "layer_norm_eps"
        net = {
            k: config[name] for k, name in zip(("layers", "heads", "epsilon"), sizes, strict=True)
        }
        (net["pooling"], fields), params = _modules(source), _params(source, config)
    except (LookupError, TypeError, AttributeError, SafetensorError) as error:
        raise InputError(f"the checkpoint is damaged or incomplete ({error!r})", source) from None
    fields["max_length"] = min(fields["max_length"], len(params["positions"]))
    return net, fields | {"params": params, "tokenizer": read_tokenizer(source)}


def _json(source: str, name: str) -> Any:
    path = checkpoint_file(source, name)
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise InputError("damaged or cut short", path) from None


def _modules(source: str) -> tuple[str, dict[str, Any]]:
    """The pooling, and how sentence-transformers prepares texts and vectors."""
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
    prompt = _prompt(source)
    return mode, {
        "max_length": length,
        "lower_case": bool(text.get("do_lower_case")),
        "normalise": "Normalize" in modules,
        "prompt": prompt,
        "pools_prompt": not prompt or pooling.get("include_prompt", True),
    }


def _prompt(source: str) -> str:
    if source in PINNED_REVISIONS:  # They have none, so no more files are fetched.
        return ""
    with suppress(MissingFileError):
        settings = _json(source, "config_sentence_transformers.json")
        if name := settings.get("default_prompt_name"):
            return settings["prompts"][name]
    return _E5_PROMPT if _E5.search(source) else ""


def _params(source: str, config: dict[str, Any]) -> dict[str, Any]:
    kind, stored = config["model_type"], load_file(checkpoint_file(source, "model.safetensors"))
    stored = {
        k.removeprefix(f"{kind}."): v.astype(np.float32, copy=False) for k, v in stored.items()
    }
    positions = stored["embeddings.position_embeddings.weight"]
    weights: dict[str, Any] = {"subwords": stored["embeddings.word_embeddings.weight"]}
    if kind == "bert":
        weights["positions"] = positions + stored["embeddings.token_type_embeddings.weight"][0]
    else:  # MPNet counts positions from 2.
        weights["positions"] = positions[2:]
        weights["distances"] = stored["encoder.relative_attention_bias.weight"]

    def joined(prefix: str, *names: str) -> list[np.ndarray]:
        """The weight and the bias of these layers side by side."""
        roles = ([stored.pop(f"{prefix}.{n}.{role}") for n in names] for role in ("weight", "bias"))
        return [np.ascontiguousarray(np.concatenate(arrays).T) for arrays in roles]

    *query_key_value, output, norm = (f"attention.{name}" for name in _ATTENTION[kind])
    names = {
        "query_key_value": query_key_value,
        "attention_output": [output],
        "first_norm": [norm],
        "up_projection": ["intermediate.dense"],
        "down_projection": ["output.dense"],
        "second_norm": ["output.LayerNorm"],
    }
    blocks = [
        {ours: joined(f"encoder.layer.{layer}", *theirs) for ours, theirs in names.items()}
        for layer in range(config["num_hidden_layers"])
    ]
    return weights | {"norm": joined("embeddings", "LayerNorm"), "blocks": blocks}
