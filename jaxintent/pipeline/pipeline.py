"""A trained model: normaliser, encoder, intent head, tagger, entity rules and calibration."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from jaxintent.encoders.base import Encoder, encode
from jaxintent.encoders.cache import EmbeddingCache
from jaxintent.entities.builtins import TRAINING_TIME, Builtins, ValueReader
from jaxintent.entities.forms import Forms
from jaxintent.entities.rules import Rules
from jaxintent.errors import InputError
from jaxintent.pipeline.calibration import REFUSAL_RATE, Calibration, Fusion, logarithm, softmax
from jaxintent.pipeline.form_filling import TYPICAL_SHARE, fill_forms
from jaxintent.pipeline.negation import NegationGuard
from jaxintent.pipeline.normaliser import Correction, Normaliser
from jaxintent.pipeline.stages import IntentHead, Messages
from jaxintent.pipeline.tagger import Tagger
from jaxintent.text.examples import Example, Texts, checked_expect, checked_texts, listed
from jaxintent.text.predictions import FALLBACK_INTENT, Analysis, FoundEntity, Prediction
from jaxintent.text.tags import slot_kinds
from jaxintent.text.tokens import Splitter

# Long inputs go through in chunks of about this many characters, which bounds the memory.
_CHUNK_CHARACTERS = 30_000
REFUSED = -2.0  # an in-scope score under that of any text


@dataclass(frozen=True, eq=False)
class Summary:
    """What training found. The last two fields are not saved."""

    checkpoint: str | None = None  # the default checkpoint that the data's language chose
    revisions: dict[str, str] = field(default_factory=dict)  # the commit of each hub checkpoint
    coverage: Sequence[int] | None = None
    epoch: int | None = None
    history: Sequence[dict[str, float]] = ()
    valid_accuracy: float | None = None
    enrichment: Any = field(default=None, repr=False)
    held_out: Any = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Pipeline:
    """It has an encoder with an intent head, or a tagger, or both and their `fusion`."""

    kind: str
    intents: Sequence[Any]  # sorted
    splitter: Splitter = field(default_factory=Splitter)
    normaliser: Normaliser | None = None
    encoder: Encoder | None = None
    head: IntentHead | None = None
    tagger: Tagger | None = None
    fusion: Fusion | None = None
    negation: NegationGuard | None = None
    rules: Rules = field(default_factory=Rules)
    builtins: Builtins = field(default_factory=Builtins)
    forms: Forms = field(default_factory=Forms)
    calibration: Calibration = field(default_factory=Calibration)
    refusal_rate: float = REFUSAL_RATE
    retrieval_intents: frozenset[str] = frozenset()
    domain_intents: frozenset[str] | None = None  # None if the model did not record them
    summary: Summary = field(default_factory=Summary)
    cache: EmbeddingCache | None = field(default=None, repr=False)

    @cached_property
    def classes_(self) -> np.ndarray:
        """`intents` under scikit-learn's name, so that this can stand in for an estimator."""
        return np.array(self.intents)

    def parse(
        self,
        texts: Texts,
        intents: Collection[str] | None = None,
        refusal_rate: float | None = None,
        *,
        expect: Collection[str] | None = None,
        now: datetime | str | None = None,
        timezone: str | None = None,
        duckling: str | None = None,
    ) -> list[Prediction]:
        """The intent and slots of each text. `IntentClassifier.parse` describes the options."""
        rate = checked_refusal_rate(self.refusal_rate if refusal_rate is None else refusal_rate)
        columns, threshold = self._columns(intents), self.calibration.threshold(rate)
        builtins = self.builtins if duckling is None else self.builtins.connected(duckling)
        clock, classes = builtins.clock(now, timezone), self.classes_[columns]
        rows = listed(texts)
        texts, expected = checked_texts(rows), self._expected(rows, expect)

        def answer(chunk: slice) -> list[Prediction]:
            messages = self.messages(texts[chunk], expected[chunk], builtins.reader(clock))
            found = self._analyse(messages, slots=True)
            if intents is not None:
                allowed = softmax(logarithm(found.probabilities[:, columns]))
                found = found._replace(probabilities=allowed)
            if intents is not None or any(messages.expect):
                typical = self.calibration.threshold(max(rate, TYPICAL_SHARE))
                fill_forms(found, messages, classes, threshold, typical, intents is not None)
            return list(
                found.predictions(messages.texts, classes, threshold, self.retrieval_intents)
            )

        return [prediction for part in _in_chunks(texts, answer) for prediction in part]

    def predict_proba(self, texts: Texts) -> np.ndarray:
        """[texts, intents], with columns in the order of `classes_`."""
        rows = [found.probabilities for _, found in self.analyse_chunks(texts, slots=False)]
        return np.concatenate([np.empty((0, len(self.intents))), *rows])

    def embed(self, texts: Texts) -> np.ndarray:
        """[texts, width]: vectors in which similar texts lie close, as this model sees them."""
        if self.tagger and not self.head:
            return self.tagger.embed(self.messages(checked_texts(texts)))
        assert self.encoder
        return encode(self.encoder, self.messages(checked_texts(texts)).normalised, self.cache)

    def remembering(self, cache: EmbeddingCache) -> Pipeline:
        """The same model, with its sentence vectors kept in `cache`."""
        return replace(self, cache=cache)

    def warm_up(self) -> None:
        """Compiles all that `parse` can need, so that no later call waits for the compiler."""
        if self.encoder:
            self.encoder.warm_up()
        for words, count in ((1, 1), (5, 20), (5, 200), (100, 1), (600, 1)):
            self.parse([f"{'a ' * words}{number}" for number in range(count)])

    def corrections(self, text: str) -> Sequence[Correction]:
        """The words of a text that the model reads with another spelling."""
        return self.messages([text]).readings[0].corrections

    def messages(
        self,
        texts: Sequence[str],
        expect: Sequence[Sequence[str]] = (),
        values: ValueReader | None = None,
    ) -> Messages:
        values = values or self.builtins.reader(self.builtins.clock(TRAINING_TIME))
        expect = expect or [()] * len(texts)
        return Messages(
            texts, self.splitter, self.rules, self.normaliser, values, self.forms, expect
        )

    def example_messages(self, examples: Sequence[Example]) -> Messages:
        """The tagger's training texts. Duckling starts on them at once."""
        messages = self.messages([e.text for e in examples], [e.expect for e in examples])
        messages.values.search_ahead(messages.texts)
        return messages

    def analyse(self, texts: Sequence[str], slots: bool) -> Analysis:
        """Runs every stage on one chunk of texts that are already checked."""
        return self._analyse(self.messages(texts), slots)

    def _analyse(self, messages: Messages, slots: bool) -> Analysis:
        if slots:
            messages.values.search_ahead(messages.texts)
        texts, classes = messages.texts, len(self.intents)
        probabilities, familiarity, entities = self._classify(messages, slots)
        probabilities[blank := messages.blank] = 1 / classes
        if self.normaliser:
            lone = list(map(self.normaliser.is_lone_new_word, messages.normalised_words))
            familiarity[lone] -= self.calibration.lone_word_penalty
            familiarity[list(map(self.normaliser.is_stray, messages.normalised))] = REFUSED
        if self.negation:
            refused = self.negation.overrule(messages.normalised, probabilities, self._probe)
            familiarity[refused] = REFUSED
        if slots and (self.rules.closed or self.rules.direct or self.rules.values):
            columns = texts, messages.words, messages.matches, entities
            entities = list(map(self.rules.resolve, *columns, strict=True))
        if slots and self.builtins:
            spellings = (reading.corrections for reading in messages.readings)
            entities = list(map(messages.values.resolve, texts, entities, spellings, strict=True))
        return Analysis(self.calibration.confidences(probabilities), entities, blank, familiarity)

    def _probe(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Intent probabilities, and whether each text is in scope at the default refusal rate."""
        probabilities, familiarity, _ = self._classify(messages := self.messages(texts), False)
        familiar = familiarity >= self.calibration.threshold(REFUSAL_RATE)
        return probabilities, familiar & ~np.array(messages.blank)

    def _classify(
        self, messages: Messages, slots: bool
    ) -> tuple[np.ndarray, np.ndarray, list[list[FoundEntity]]]:
        """Runs the nets: uncalibrated probabilities, in-scope scores, and the tagger's entities."""
        tagger, classes, texts = self.tagger, len(self.intents), messages.normalised
        if tagger and not self.head:
            return tagger.tag(messages, classes, slots)
        assert self.encoder and self.head
        if not (slots or (self.fusion and self.fusion.tagger_weight)):
            tagger = None
        if tagger and tagger.context:
            layers = tagger.context.layers
            vectors, states = self.encoder.encode_words(texts, messages.normalised_words, layers)
        else:
            vectors, states = encode(self.encoder, texts, self.cache), None
        probabilities, familiarity = self.head.classify(vectors, texts, classes)
        tagged, entities = None, [list[FoundEntity]() for _ in texts]
        if tagger:
            tagged, _, entities = tagger.tag(messages, classes, slots, states, probabilities)
        if self.fusion:
            probabilities = self.fusion.fuse(probabilities, tagged)
        return probabilities, familiarity, entities

    def analyse_chunks(self, texts: Texts, slots: bool) -> Iterator[tuple[list[str], Analysis]]:
        checked = checked_texts(texts)
        return _in_chunks(checked, lambda at: (checked[at], self.analyse(checked[at], slots)))

    def _expected(self, rows: list[Any], expect: Collection[str] | None) -> list[tuple[str, ...]]:
        """Each text's expected slots. An example may name one that the model never learned."""
        if expect is None:
            own = (getattr(row, "expect", ()) for row in rows)
            return [tuple(filter(self._slots.__contains__, names)) for names in own]
        if unknown := set(names := checked_expect(expect)) - self._slots:
            known = f"only {', '.join(sorted(self._slots))}" if self._slots else "nor any other"
            raise InputError(f"this model has no slot {min(unknown)!r:.80}, {known}")
        return [names] * len(rows)

    @cached_property
    def _slots(self) -> set[str]:
        types = self.tagger.types if self.tagger else ()
        tagged = (kind[0] for name in types for kind in slot_kinds(name))
        return {*tagged, *self.forms.intents, *self.rules.names, *self.builtins.declared}

    def _columns(self, intents: Collection[str] | None) -> np.ndarray | slice:
        """The columns of the named intents. `a` names all the retrieval intents `a/b`."""
        if intents is None:
            return slice(None)
        wanted = {intents} if isinstance(intents, str) else set(map(str, intents))
        labels = list(map(str, self.intents))
        heads = [n.partition("/")[0] if n in self.retrieval_intents else n for n in labels]
        if unknown := wanted - {*labels, *heads, FALLBACK_INTENT}:
            raise InputError(f"this model has no intent {min(unknown)!r}")
        columns = [not wanted.isdisjoint(names) for names in zip(labels, heads, strict=True)]
        if not any(columns):
            raise InputError("name at least one intent to choose from")
        return np.flatnonzero(columns)


def checked_refusal_rate(rate: object) -> float:
    if not (isinstance(rate, Real) and 0 <= float(rate) < 1):
        raise InputError(f"`refusal_rate` must be at least 0 and under 1, not {rate!r}")
    return float(rate)


def _in_chunks[Result](texts: list[str], work: Callable[[slice], Result]) -> Iterator[Result]:
    chunks, first, size = [], 0, 0
    for stop, text in enumerate(texts, 1):
        if (size := size + len(text) + 1) >= _CHUNK_CHARACTERS or stop == len(texts):
            chunks.append(slice(first, stop))
            first, size = stop, 0
    if len(chunks) < 2:
        yield from map(work, chunks)
        return
    # One chunk is split into words while another is on the device.
    with ThreadPoolExecutor(2) as threads:
        yield from threads.map(work, chunks)
