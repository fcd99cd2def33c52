"""What the default taggers share: augmented examples, an untrained BiLSTM-CRF, and its noise."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import optax

from jaxintent.entities.boundaries import Boundaries
from jaxintent.io.checkpoints.hub import remedy_offline, revisions_of
from jaxintent.nets.joint import JointNet
from jaxintent.pipeline.pipeline import Pipeline, Summary
from jaxintent.pipeline.stages import Messages
from jaxintent.pipeline.tagger import Tagger
from jaxintent.pipeline.tagger_inputs import Sentences, number_sentences
from jaxintent.pipeline.token_features import SHAPE_FEATURES, Context
from jaxintent.recipes.language import default_checkpoint
from jaxintent.text.buckets import rounded_up
from jaxintent.text.corpus import Corpus, padded
from jaxintent.text.examples import Example
from jaxintent.text.features import hashed_features
from jaxintent.text.tags import slot_names, tag_count
from jaxintent.training.augmentation import augmented_examples, swap_slot_values
from jaxintent.training.chat_noise import noisy_copies
from jaxintent.training.data import TrainingData
from jaxintent.training.form_augmentation import varied_copies
from jaxintent.training.steps import Trainer
from jaxintent.training.tagger import JointLoss, TaggerSettings, tagged_corpus
from jaxintent.word_vectors.vocabularies import LEARNED_SIZE, open_vocabulary

_OPTIMISER = optax.chain(optax.clip_by_global_norm(5.0), optax.adamw(1.0, weight_decay=0.5))
_NOISY_COPIES, _MAX_COPIES_OF_ONE = 1500, 12
_SLOT_SWAPPING = 0.3


class Augmented(NamedTuple):
    """The training examples, then their copies. `origins` has the row that each comes from."""

    examples: list[Example]
    origins: np.ndarray
    messages: Messages


class ContextInputs(NamedTuple):
    context: Context
    states: np.ndarray  # projected, for each running word
    intents: np.ndarray  # one-hot, for each example


def augment(data: TrainingData, base: Pipeline, seed: int, rng: np.random.Generator) -> Augmented:
    rows = [*enumerate(data.examples), *augmented_examples(data.examples, data.definitions, rng)]
    if data.is_small and data.has_slots:
        copies = min(_NOISY_COPIES / len(data.examples), _MAX_COPIES_OF_ONE)
        noisy = noisy_copies(data.examples, copies, seed, data.builtins.time_slots)
        rows += varied_copies(noisy, data.examples, data.builtins, seed)
    examples, origins = [example for _, example in rows], np.array([row for row, _ in rows])
    return Augmented(examples, origins, base.example_messages(examples))


def untrained_tagger(
    data: TrainingData,
    settings: TaggerSettings,
    base: Pipeline,
    augmented: Augmented,
    contextual: ContextInputs | None = None,
) -> tuple[Pipeline, dict[str, np.ndarray], Corpus]:
    """`base` with a tagger, the table of the net's inputs, and the examples as rows of that."""
    (examples, origins, messages), checkpoint = augmented, None
    context, states, hints = contextual or (None, None, None)
    if (source := settings.vectors) is None:
        with remedy_offline():
            source = checkpoint = default_checkpoint(data)
    types, shapes = slot_names(examples), data.is_small and data.has_slots
    _, corpus = tagged_corpus(examples, data.intents[origins], base.splitter, types, markers=False)
    words, numbers, _ = number_sentences([r.tagger_words for r in messages.readings], False)
    table, vectors, enrichment = open_vocabulary(source, words, settings.lexicon)
    buckets = np.clip(2 ** np.ceil(np.log2(2 * len(words))), 2048, 8192 if table.width else 16384)
    indicators = SHAPE_FEATURES * shapes + (len(data.classes) if context else 0)
    net = JointNet(
        vector_size=table.width + (context.components.shape[1] if context else 0),
        hidden_size=int(settings.hidden_size),
        intents=int(data.intents.max()) + 1,
        tags=tag_count(len(types)),
        dropout=float(settings.dropout),
        buckets=int(buckets),
        feature_size=64 if table.width else LEARNED_SIZE,
        gazetteer_size=indicators + 3 * messages.feature_count,
        normalise_vectors=not shapes,  # `per_token` does that itself.
        max_pooling=True,
        crf=bool(types),
        intent_hints=bool(types),
        input_dropout=0.5 if context else 0.3,
    )
    tagger = Tagger(
        net,
        {},
        table,
        types,
        markers=False,
        rounds_sizes=data.is_small,
        boundaries=Boundaries.learn(data.examples),
        reads_shapes=shapes,
        cased=any(text[1:] != text[1:].lower() and not text.isupper() for text in data.texts),
        context=context,
    )
    sentences = Sentences(vectors, hashed_features(words, net.buckets), numbers, corpus.lengths)
    vectors, features, numbers, _ = tagger.inputs(sentences, messages, states, hints)
    rows = rounded_up(len(vectors), 16_384 if shapes else 1024 if data.is_small else 1)
    tables = {"vectors": padded(vectors, rows), "features": padded(features, rows)}
    summary = Summary(checkpoint, revisions_of(source), enrichment=enrichment)
    pipeline = base if base.normaliser else data.with_normaliser(base, table)
    return replace(pipeline, tagger=tagger, summary=summary), tables, corpus._replace(words=numbers)


def trainer_of(tagger: Tagger, intent_weight: float) -> Trainer:
    return Trainer(JointLoss(tagger.padded_net, intent_weight, label_smoothing=0.05), _OPTIMISER)


def noisy_epoch(corpus: Corpus, word_dropout: float, rng: np.random.Generator) -> Corpus:
    """One epoch's version of the data, with slot values swapped and some words unknown."""
    corpus = swap_slot_values(corpus, _SLOT_SWAPPING, rng)
    dropped = rng.random(len(corpus.words)) < word_dropout
    return corpus._replace(words=np.where(dropped, 0, corpus.words))
