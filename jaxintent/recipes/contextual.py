"""A slot tagger for small bots, on the encoder's token states and the intent head's answer.

Its settings were chosen on validation data: see docs/choosing-a-model.md.
"""

import math

import numpy as np
from sklearn.utils.extmath import randomized_svd

from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.pipeline.token_features import Context
from jaxintent.recipes.tagging import (
    ContextInputs,
    augment,
    noisy_epoch,
    trainer_of,
    untrained_tagger,
)
from jaxintent.training.batches import Batcher
from jaxintent.training.data import TrainingData
from jaxintent.training.loop import one_cycle
from jaxintent.training.tagger import (
    TaggerSettings,
    choose_epoch,
    initial_params,
    train_tagger,
)

_COMPONENTS, _WHITENING = 256, 0.25
_WORD_DROPOUT, _CONTEXT_DROPOUT = 0.3, 0.1
_STEPS = 24  # times the square root of the examples


def train_contextual(data: TrainingData, settings: TaggerSettings, base: Pipeline) -> Pipeline:
    """`base` has the encoder. The tagger is told the intent, and has no say in it."""
    assert base.encoder and base.encoder.layers
    rng = np.random.default_rng(settings.seed)
    _, origins, messages = augmented = augment(data, base, settings.seed, rng)
    layers = sorted({max(1, base.encoder.layers * sixth // 6) for sixth in (1, 3, 5)})
    _, states = base.encoder.encode_words(messages.normalised, messages.normalised_words, layers)
    context = _principal_components(states, layers)
    projected = context.project(states)
    # Some examples lose their context, as words past the encoder's length limit do.
    kept = rng.random(len(origins)) > _CONTEXT_DROPOUT
    projected *= kept.repeat(list(map(len, messages.words)))[:, None]
    intents = data.intents[origins, None] == np.arange(len(data.classes))
    inputs = ContextInputs(context, projected, intents)
    untrained, tables, corpus = untrained_tagger(data, settings, base, augmented, inputs)
    tagger = untrained.tagger
    assert tagger
    params = {"net": initial_params(tagger.padded_net, np.uint32(settings.seed))}
    batcher = Batcher(corpus.lengths, settings.batch_size, True, coarse=True)
    batcher.settle(corpus)
    epochs = settings.epochs or math.ceil(
        _STEPS * math.sqrt(max(len(data.examples), 50)) / len(batcher)
    )
    steps = epochs * len(batcher)
    checkpoints = train_tagger(
        untrained,
        trainer_of(tagger, intent_weight=1.0),
        params,
        tables,
        (batcher.epoch(noisy_epoch(corpus, _WORD_DROPOUT, rng), rng) for _ in range(epochs)),
        one_cycle(settings.learning_rate, steps),
        steps,
        settings.progress,
    )
    return choose_epoch(checkpoints, [], None)


def _principal_components(states: np.ndarray, layers: list[int]) -> Context:
    """Of the standardised states, partly whitened, and scaled to a mean square of 1."""
    sample = states[:: 1 + len(states) // 6000]
    mean, scale = sample.mean(axis=0), 1 / (sample.std(axis=0) + 1e-3)
    count = min(_COMPONENTS, *sample.shape)
    _, values, axes = randomized_svd((sample - mean) * scale, count, n_iter=2, random_state=0)
    components = scale[:, None] * axes.T / (values + 0.01 * values[0] + 1e-6) ** _WHITENING
    # Rotating them towards a fixed basis keeps each input's meaning when an example is edited.
    basis = np.random.default_rng(0).standard_normal((len(mean), min(_COMPONENTS, len(mean))))
    left, _, right = np.linalg.svd(axes @ basis, full_matrices=False)
    components = components @ (left @ right)
    components /= ((sample - mean) @ components).std() + 1e-6
    return Context(layers, mean, components.astype(np.float32))
