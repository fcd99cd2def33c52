"""SSN as Zeng, Chow and Zhang describe it: a BiLSTM-max under a linear SVM."""

from dataclasses import replace

from jaxintent.encoders.base import encode
from jaxintent.encoders.cache import EmbeddingCache
from jaxintent.errors import InputError
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.recipes.encoders import UNTRAINED, EncoderSettings
from jaxintent.recipes.ssn import SVMSettings, with_encoder
from jaxintent.training.calibration import calibrated
from jaxintent.training.data import TrainingData
from jaxintent.training.linear_svm import fit_linear_head

DEFAULTS = SVMSettings(C=1.0)


def train_zeng(
    data: TrainingData,
    encoder: EncoderSettings,
    svm: SVMSettings = DEFAULTS,
    cache: EmbeddingCache | None = None,
) -> Pipeline:
    """It is calibrated on validation rows alone, and has no out-of-scope threshold."""
    if not encoder.is_bilstm:
        sources = f"a folder from `jaxintent nli`, an InferSent checkpoint, or {UNTRAINED}"
        raise InputError(f"`preset=paper` needs `encoder`: {sources}", encoder.encoder)
    if not data.intents.any():
        raise InputError("`preset=paper` needs two intents or more")
    pipeline = replace(with_encoder(data, encoder, cache), normaliser=None)
    assert pipeline.encoder
    vectors = encode(pipeline.encoder, data.texts, cache, svm.progress)
    head = fit_linear_head(vectors, data.intents, svm.C, svm.standardise)
    return calibrated(replace(pipeline, head=head), data, refuses=False)
