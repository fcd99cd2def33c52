"""The default model: SSN's encoder and intent head, fused with the joint model's tagger."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from jaxintent.pipeline.calibration import Fusion
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.recipes.contextual import train_contextual
from jaxintent.recipes.joint import train_joint
from jaxintent.recipes.ssn import SVMSettings, train_ssn
from jaxintent.training.calibration import fit_fusion_weight, fused, with_temperature
from jaxintent.training.data import TrainingData
from jaxintent.training.tagger import TaggerSettings


def train_hybrid(
    data: TrainingData, untrained: Pipeline, svm: SVMSettings, tagger: TaggerSettings | None
) -> Pipeline:
    """`untrained` is from `ssn.with_encoder`. The in-scope score and its threshold are SSN's."""
    if tagger is None:
        return replace(train_ssn(data, untrained, svm), kind="hybrid")
    assert untrained.encoder
    if tagger.vectors is None:
        tagger = replace(tagger, vectors=untrained.encoder.word_table)
    # Early stopping goes by the tagger's own intents, which the contextual tagger does not give.
    contextual = (
        data.is_small and data.has_slots and untrained.encoder.layers and not tagger.patience
    )
    train = partial(train_contextual if contextual else train_joint, data, tagger, untrained)
    if data.is_small:  # SSN is then done while the tagger compiles, which takes one core.
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(train_ssn, data, untrained, replace(svm, progress=False))
            joint, ssn = train(), running.result()
    else:
        ssn, joint = train_ssn(data, untrained, svm), train()
    summary = replace(
        ssn.summary,
        revisions=ssn.summary.revisions | joint.summary.revisions,
        epoch=joint.summary.epoch,
        history=joint.summary.history,
        enrichment=joint.summary.enrichment,
    )
    pipeline = replace(ssn, kind="hybrid", tagger=joint.tagger, summary=summary)
    if contextual:
        return pipeline

    halves = ssn.summary.held_out, joint.summary.held_out
    _, *shared = np.intersect1d(halves[0].rows, halves[1].rows, return_indices=True)
    first, second = (half.take(rows) for half, rows in zip(halves, shared, strict=True))
    # The tagger is the weaker classifier with few examples an intent, and an equal with many.
    prior = min(len(data.distinct) / len(data.classes) / 200, 0.5)
    leaked = data.leaked_rows
    weight = fit_fusion_weight(first.without(leaked), second.without(leaked), prior)
    pipeline = replace(pipeline, fusion=Fusion(weight, ssn.calibration, joint.calibration))
    return with_temperature(pipeline, data, fused(first, second, weight) if weight else halves[0])
