"""The kinds of model, and opening a folder of any of them."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxintent.errors import InputError
from jaxintent.io.model_folder import ENCODER, read_model

if TYPE_CHECKING:
    from jaxintent.models.base import IntentClassifier

_CLASSES = {"hybrid": "HybridClassifier", "joint": "JointClassifier", "ssn": "SSNClassifier"}


def model_class(kind: str) -> Any:
    """Only the kind that is asked for is imported."""
    return getattr(import_module("jaxintent"), _CLASSES[kind])


def load(folder: str | PathLike[str]) -> IntentClassifier:
    """The model that `save` or `jaxintent train` wrote. It needs no network."""
    saved = read_model(Path(folder))
    if saved.kind == ENCODER:
        raise InputError("this is an encoder; give it to `train --model ssn --encoder`", folder)
    if saved.kind not in _CLASSES:
        raise InputError(f"this release has no model {saved.kind!r}; upgrade jaxintent", folder)
    return model_class(saved.kind).from_saved(saved)
