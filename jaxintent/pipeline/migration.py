"""Turns models of format versions 1 and 2 into pipelines that answer as they did."""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jaxintent.encoders.base import Encoder
from jaxintent.encoders.bilstm_max import BiLSTMMax
from jaxintent.encoders.bilstm_words import BiLSTMWords
from jaxintent.encoders.transformer import Transformer
from jaxintent.encoders.word_table import SubwordTable, WordTable
from jaxintent.entities.rules import Rules
from jaxintent.io.model_folder import SavedModel
from jaxintent.kernels import Block
from jaxintent.nets.joint import JointNet
from jaxintent.nets.transformer import TransformerConfig
from jaxintent.pipeline.calibration import REFUSAL_RATE, Calibration, Fusion
from jaxintent.pipeline.centroids import IntentCentroids
from jaxintent.pipeline.kernel_head import KernelHead, Projection
from jaxintent.pipeline.linear_head import LinearHead, OneAgainstOne, OneAgainstRest
from jaxintent.pipeline.pipeline import Pipeline, Summary
from jaxintent.pipeline.stages import IntentHead
from jaxintent.pipeline.tagger import Tagger
from jaxintent.text.subwords import SubwordTokenizer
from jaxintent.text.tokens import Splitter, fold
from jaxintent.text.vectors import WordVectors, unit_rows

_BLOCK_PARTS = "projections", "attended", "first_norm", "widen", "narrow", "second_norm"
_NET_NAMES = {"marks": "gazetteer_size", "moves": "transitions"}
_NET_NAMES |= {f"{way}_mark": f"{way}_gazetteer" for way in ("forward", "backward")}


def migrate(saved: SavedModel) -> tuple[Pipeline, dict[str, Any]]:
    """The pipeline, and the settings that trained it."""
    pipeline, settings = _pipeline(saved), saved.description["settings"]
    # Vectors and lexicons that were given as objects were saved as null.
    if pipeline.tagger and len((table := pipeline.tagger.table).whole):
        if table.subwords:
            settings["lexicon"] = {"unsaved": "Lexicon"}
        elif settings["vectors"] is None:
            settings["vectors"] = {"unsaved": "WordVectors"}
    return pipeline, settings


@dataclass(frozen=True, eq=False)
class HashedWordsHead:
    """Version 1's default head, which reads hashed words beside the sentence vector."""

    head: LinearHead
    buckets: int

    def classify(
        self, vectors: np.ndarray, texts: Sequence[str], classes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        hashed = np.zeros((len(texts), self.buckets), np.float32)
        for row, text in zip(hashed, texts, strict=True):
            for word in Splitter().split(text):
                code = _murmur3(fold(word).encode())
                row[abs(code) % self.buckets] += 1 if code >= 0 else -1
        features = np.hstack([unit_rows(vectors), 0.6 * unit_rows(hashed)])
        return self.head.classify(features, texts, classes)


def _pipeline(saved: SavedModel) -> Pipeline:
    about = saved.description
    old = about.get("calibration", {"sharpness": 1, "shares": (), "familiarities": ()})
    stages = {"hybrid": _hybrid, "joint": _joint, "ssn": _ssn}[saved.kind](saved)
    return Pipeline(
        saved.kind,
        about["intents"],
        calibration=Calibration(1 / old["sharpness"], old["shares"], old["familiarities"]),
        refusal_rate=about["settings"].get("refusal_rate", REFUSAL_RATE),
        retrieval_intents=frozenset(about.get("retrieval_intents", ())),
        **stages,
    )


def _hybrid(saved: SavedModel) -> dict[str, Any]:
    def half(kind: str) -> Pipeline:
        files = _under(f"{kind}-", saved.files)
        return _pipeline(SavedModel(kind, about[kind], _under(f"{kind}/", saved.arrays), files))

    if (about := saved.description).get("shares_pieces"):
        saved.arrays["joint/table/pieces"] = saved.arrays["ssn/encoder/pieces"]
        saved.files["joint-tokenizer.json"] = saved.files["ssn-tokenizer.json"]
    ssn = half("ssn")
    joint = half("joint") if "joint" in about else ssn
    fusion = Fusion(about["joint_weight"], ssn.calibration, joint.calibration)
    stages = {name: getattr(joint, name) for name in ("tagger", "splitter", "rules")}
    summary = replace(joint.summary, coverage=ssn.summary.coverage)
    return stages | {"encoder": ssn.encoder, "head": ssn.head, "fusion": fusion, "summary": summary}


def _joint(saved: SavedModel) -> dict[str, Any]:
    about, centroids = saved.description, _under("likeness/", saved.arrays)
    net: dict[str, Any]
    net, params = (
        {_NET_NAMES.get(name, name): value for name, value in part.items()}
        for part in (about["net"], _under("net/", saved.arrays))
    )
    tagger = Tagger(
        JointNet(**net),
        params,
        _word_table(saved.arrays, saved.files),
        about["entity_types"],
        about["markers"],
        IntentCentroids(**centroids) if centroids else None,
    )
    return {
        "tagger": tagger,
        "splitter": Splitter(**about["splitter"]),
        "rules": Rules(**json.loads(saved.files.get("rules.json", b"{}"))),
        "summary": Summary(epoch=about["epoch"]),
    }


def _ssn(saved: SavedModel) -> dict[str, Any]:
    about, arrays = saved.description, saved.arrays
    head: IntentHead
    if kernel := _under("kernel/", arrays):
        projection = Projection(*map(kernel.pop, ("mean", "scale", "components")))
        head = KernelHead(arrays["scale"], projection, biases=arrays["biases"], **kernel)
    else:
        svm = _under("svm/", arrays)
        kind = OneAgainstOne if "support" in svm else OneAgainstRest
        linear = LinearHead(svm.pop("shift"), svm.pop("scale"), kind(**svm))
        head = HashedWordsHead(linear, about["word_buckets"]) if about["word_buckets"] else linear
    summary = Summary(coverage=list(about["coverage"].values()))
    return {"encoder": _encoder(saved, bool(kernel)), "head": head, "summary": summary}


def _encoder(saved: SavedModel, middle_layer: bool) -> Encoder:
    about, arrays = saved.description["encoder"], _under("encoder/", saved.arrays)
    if about["kind"] == "bilstm-max":
        return BiLSTMMax(_under("lstm/", arrays), BiLSTMWords(_word_table(arrays, saved.files)))

    def part(name: str) -> list[np.ndarray]:
        return [arrays.pop(f"{name}/weight"), arrays.pop(f"{name}/bias")]

    layout, names = about["layout"], list(zip(Block._fields, _BLOCK_PARTS, strict=True))
    config = TransformerConfig(*map(layout.pop, ("layers", "heads", "epsilon", "pooling")))
    blocks = [{new: part(f"{n}/{old}") for new, old in names} for n in range(config.layers)]
    params = {"blocks": blocks, "norm": part("norm"), "subwords": arrays.pop("pieces")} | arrays
    tokenizer = SubwordTokenizer(saved.files["tokenizer.json"])
    return Transformer(config, params, tokenizer, **layout, middle_layer=middle_layer)


def _word_table(arrays: dict[str, np.ndarray], files: dict[str, bytes]) -> WordTable:
    whole = WordVectors(json.loads(files["words.json"]), arrays["table/words"])
    if "table/pieces" not in arrays:
        return WordTable(whole)
    tokenizer = SubwordTokenizer(files["tokenizer.json"])
    return WordTable(whole, SubwordTable(tokenizer, arrays["table/pieces"]))


def _under[Value](prefix: str, named: dict[str, Value]) -> dict[str, Value]:
    return {k.removeprefix(prefix): v for k, v in named.items() if k.startswith(prefix)}


def _murmur3(data: bytes) -> int:
    """Signed 32-bit MurmurHash3, as scikit-learn's FeatureHasher has it, without that import."""

    def rotated(bits: int, by: int) -> int:
        bits &= 0xFFFFFFFF
        return bits << by | bits >> (32 - by)

    code = 0
    for index, (block,) in enumerate(struct.iter_unpack("<I", data + bytes(-len(data) % 4))):
        code ^= rotated(block * 0xCC9E2D51, 15) * 0x1B873593
        if index < len(data) // 4:
            code = rotated(code, 13) * 5 + 0xE6546B64
    code = (code ^ len(data)) & 0xFFFFFFFF
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        code = (code ^ code >> shift) * factor & 0xFFFFFFFF
    return code - (code >> 31 << 32)
