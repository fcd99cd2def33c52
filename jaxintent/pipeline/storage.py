"""Saves a pipeline as a model folder, and loads it."""

import json
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from jaxintent.encoders.bilstm_max import BiLSTMMax
from jaxintent.encoders.bilstm_words import BiLSTMWords
from jaxintent.encoders.transformer import Transformer
from jaxintent.encoders.word_table import SubwordTable, WordTable
from jaxintent.entities.boundaries import Boundaries
from jaxintent.entities.builtins import Builtins
from jaxintent.entities.forms import Forms
from jaxintent.entities.rules import Rules
from jaxintent.errors import InputError
from jaxintent.io.model_folder import ENCODER, SavedModel, read_model, write_model
from jaxintent.io.serialisation import deserialise, serialise
from jaxintent.nets.joint import JointNet
from jaxintent.nets.transformer import TransformerConfig
from jaxintent.pipeline.calibration import Calibration, Fusion
from jaxintent.pipeline.centroids import IntentCentroids
from jaxintent.pipeline.kernel_head import KernelHead, Projection
from jaxintent.pipeline.linear_head import LinearHead, OneAgainstOne, OneAgainstRest
from jaxintent.pipeline.migration import HashedWordsHead, migrate
from jaxintent.pipeline.negation import NegationGuard
from jaxintent.pipeline.normaliser import Normaliser
from jaxintent.pipeline.pipeline import Pipeline, Summary
from jaxintent.pipeline.tagger import Tagger
from jaxintent.pipeline.token_features import Context
from jaxintent.text.definitions import checked_zone
from jaxintent.text.subwords import SubwordTokenizer
from jaxintent.text.tokens import Splitter
from jaxintent.text.vectors import WordVectors

# All that a saved model may hold. Their names and fields are the model format.
_CLASSES = (
    *(Pipeline, Summary, Splitter, Rules, Builtins, Forms, Calibration, Fusion),
    *(Transformer, TransformerConfig, SubwordTokenizer, BiLSTMMax, BiLSTMWords),
    *(KernelHead, Projection, LinearHead, OneAgainstOne, OneAgainstRest, HashedWordsHead),
    *(Normaliser, NegationGuard, Boundaries, Context),
    *(Tagger, JointNet, IntentCentroids, WordTable, SubwordTable, WordVectors),
)
_STAGES = "pipeline.json"


def save_pipeline(pipeline: Pipeline, settings: dict[str, Any], folder: Path) -> None:
    """The manifest lists `settings`, the intents and the revisions for people to read."""
    tree, arrays, files = serialise(pipeline)
    about = {"settings": settings, "intents": pipeline.intents}
    about["revisions"] = pipeline.summary.revisions
    files[_STAGES] = json.dumps(tree).encode()
    write_model(folder, SavedModel(pipeline.kind, about, arrays, files))


def read_pipeline(
    folder: str | PathLike[str], duckling: str | None = None
) -> tuple[Pipeline, dict[str, Any]]:
    """The pipeline in a model folder of any format version, and the settings that trained it."""
    saved = read_model(Path(folder))
    if saved.kind == ENCODER:
        raise InputError("this is an encoder; give it to `train --model ssn --encoder`", folder)
    if saved.description["format_version"] < 3:
        return migrate(saved)
    try:
        stages = deserialise(json.loads(saved.files[_STAGES]), saved.arrays, saved.files, _CLASSES)
    except (KeyError, TypeError) as error:
        cause = f"this model has a part that this release lacks ({error}); upgrade jaxintent"
        raise InputError(cause, folder) from None
    return replace(stages, builtins=stages.builtins.connected(duckling)), saved.description[
        "settings"
    ]


def load_pipeline(
    folder: str | PathLike[str],
    refusal_rate: float | None = None,
    duckling: str | None = None,
    timezone: str | None = None,
) -> Pipeline:
    """A model that is ready to answer. `refusal_rate` and `timezone` replace its own."""
    pipeline, _ = read_pipeline(folder, duckling)
    if timezone is not None:
        zone = checked_zone(timezone).key
        pipeline = replace(pipeline, builtins=replace(pipeline.builtins, timezone=zone))
    return pipeline if refusal_rate is None else replace(pipeline, refusal_rate=refusal_rate)
