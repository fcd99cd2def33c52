"""The default SSN: a frozen sentence encoder under a least-squares kernel SVM.

Its settings were chosen on validation data: see docs/ssn-model.md.
"""

import math
import warnings
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from jaxintent.encoders.base import encode, warn_of_truncation
from jaxintent.encoders.cache import EmbeddingCache
from jaxintent.errors import DataWarning, InputError
from jaxintent.io.checkpoints.hub import remedy_offline, revisions_of
from jaxintent.pipeline.pipeline import Pipeline, Summary
from jaxintent.recipes.encoders import EncoderSettings
from jaxintent.recipes.language import default_checkpoint
from jaxintent.text.features import hashed_ngrams
from jaxintent.training.calibration import HeldOut, calibrated
from jaxintent.training.data import TrainingData
from jaxintent.training.kernel_svm import fit_kernel_head

_MAX_LEFT_OUT = 1500


@dataclass(frozen=True)
class SVMSettings:
    C: float
    standardise: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.C, Real) and 0 < self.C < math.inf):
            raise InputError(f"`C` must be above 0, not {self.C!r}")


def defaults(encoder: EncoderSettings) -> SVMSettings:
    """Only a BiLSTM's features are standardised, since their variances differ widely."""
    return SVMSettings(50.0, standardise=encoder.is_bilstm)


def with_encoder(
    data: TrainingData, settings: EncoderSettings, cache: EmbeddingCache | None = None
) -> Pipeline:
    """An untrained pipeline with its normaliser and encoder. It warns of unreadable words."""
    checkpoint = None
    with remedy_offline():
        if settings.encoder is None and settings.vectors is None:
            settings = replace(settings, encoder=(checkpoint := default_checkpoint(data)))
        encoder = settings.open(middle_layer=True)
    warn_of_truncation(encoder, data.texts)
    if 2 * (coverage := encoder.coverage(data.texts)).known < coverage.words:
        warnings.warn(f"in the training data only {coverage}", DataWarning, stacklevel=2)
    summary = Summary(checkpoint, revisions_of(settings.encoder, settings.vectors), coverage)
    pipeline = replace(data.pipeline("ssn"), encoder=encoder, summary=summary, cache=cache)
    return data.with_normaliser(pipeline, encoder.word_table)


def train_ssn(data: TrainingData, untrained: Pipeline, settings: SVMSettings) -> Pipeline:
    """Fits the head of `with_encoder`'s pipeline, and calibrates it by leave-one-out."""
    assert untrained.encoder
    left_out, names = data.holdout_candidates[:_MAX_LEFT_OUT], data.intent_names
    rows = data.distinct
    texts = untrained.messages([*names.values(), *(data.texts[row] for row in rows)]).normalised
    head, *held_out = fit_kernel_head(
        encode(untrained.encoder, texts, untrained.cache, settings.progress),
        hashed_ngrams(texts),
        np.concatenate([np.fromiter(names, np.int64), data.intents[rows]]),
        len(data.classes),
        settings.C,
        len(names) + np.searchsorted(rows, left_out),
        settings.standardise,
    )
    held = HeldOut(left_out, data.intents[left_out], *held_out)
    return calibrated(replace(untrained, head=head), data, held)
