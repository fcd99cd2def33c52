"""Opens a model folder of any kind."""

from os import PathLike
from pathlib import Path

from jaxintent.errors import InputError
from jaxintent.io.model_folder import read_model
from jaxintent.models.base import IntentClassifier
from jaxintent.models.joint import JointClassifier

MODELS = {model.kind: model for model in (JointClassifier,)}


def load(folder: str | PathLike[str]) -> IntentClassifier:
    """The model that `save` or `jaxintent train` wrote. It needs no network."""
    saved = read_model(Path(folder))
    if saved.kind not in MODELS:
        raise InputError(f"this release has no model {saved.kind!r}; upgrade jaxintent", folder)
    return MODELS[saved.kind].from_saved(saved)
