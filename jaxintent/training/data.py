"""Training examples, checked and put in an order that does not depend on the given one."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import regex

from jaxintent.encoders.word_table import WordTable
from jaxintent.entities.builtins import Builtins
from jaxintent.entities.forms import Forms
from jaxintent.entities.rules import Rules
from jaxintent.errors import DataWarning, InputError
from jaxintent.pipeline.normaliser import Normaliser
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.text.corpus import numbered, stratified_order
from jaxintent.text.definitions import Definitions, definitions_of
from jaxintent.text.examples import Example, Texts, listed
from jaxintent.text.predictions import outside_labels
from jaxintent.text.tokens import Splitter, plain_form

# With fewer validation rows than this, training rows are held out too.
_ENOUGH_VALID = 200
_SMALL = 2000  # examples
_NAME_PARTS = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+(?!\p{Ll})|\d+")


@dataclass(frozen=True, eq=False)
class TrainingData:
    """`intents` points into `classes`. Out-of-scope rows have the number after the last."""

    examples: list[Example]
    classes: np.ndarray
    intents: np.ndarray
    valid: list[Example]  # in scope
    definitions: Definitions
    language: str | None = None
    builtins: Builtins = field(default_factory=Builtins)

    @classmethod
    def of(
        cls,
        X: Texts,
        y: Any = None,
        valid: Iterable[Example] | None = None,
        out_of_scope: object = None,
        language: str | None = None,
    ) -> TrainingData:
        outside = outside_labels(out_of_scope, definitions_of(X).retrieval_intents)
        rows, split = [], Splitter().split
        for example, label in zip(*labelled(X, y), strict=True):
            if example.text[:1].isalnum() or split(example.text):
                rows.append((example, label))
            else:
                message = f"{example.place or 'an example'}: left out, since it has no words"
                warnings.warn(message, DataWarning, stacklevel=3)
        rows.sort(key=lambda row: (row[0].text, row[0].intent, row[0].slots(), row[0].expect))
        classes = np.unique([label for example, label in rows if example.intent not in outside])
        falls_back = definitions_of(X).has_fallback or any(e.intent in outside for e, _ in rows)
        if len(classes) < (1 if falls_back else 2):
            found = f"only {classes[0].item()!r}" if len(classes) else "no examples in scope"
            raise InputError(f"training needs two intents or more, and the data has {found}")
        examples = [example for example, _ in rows]
        held_out = [e for e in labelled(valid or [], None)[0] if e.intent not in outside]
        held_out.sort(key=lambda example: (example.text, example.intent))
        intents = _numbers(examples, classes)
        return cls(examples, classes, intents, held_out, definitions_of(X), language)

    def pipeline(self, kind: str, on_spaces: bool = False) -> Pipeline:
        """A pipeline with this data's intents, word splitter and entity rules, and no nets yet."""
        splitter = Splitter.learn(self.examples, on_spaces)
        return Pipeline(
            kind,
            self.classes.tolist(),
            splitter,
            rules=Rules.learn(self.definitions, self.examples, splitter),
            builtins=self.builtins,
            forms=Forms.learn(self.examples, splitter),
            retrieval_intents=self.definitions.retrieval_intents & set(map(str, self.classes)),
            domain_intents=self.definitions.domain_intents,
        )

    def with_normaliser(self, pipeline: Pipeline, dictionary: WordTable) -> Pipeline:
        """Adds spelling correction, towards the bot's words and then the `dictionary`'s."""
        listed = (value for values in pipeline.rules.lists.values() for value in values)
        others = chain(listed, self.intent_names.values())
        table = dictionary if dictionary.width else None
        return replace(
            pipeline, normaliser=Normaliser.learn(self.examples, others, pipeline.splitter, table)
        )

    @cached_property
    def intent_names(self) -> dict[int, str]:
        """Each intent's name in words, as "card arrival" for `CardArrival`, if that text is new."""
        taken = set(map(plain_form, (text for text in self.texts if len(text) < 100)))
        names = {}
        for number, label in enumerate(self.classes.astype(str).tolist()):
            name = " ".join(_NAME_PARTS.findall(label[:100])).lower()
            if regex.search(r"\p{L}{2}", name) and (form := plain_form(name)) not in taken:
                names[number] = name
                taken.add(form)
        return names

    @property
    def is_small(self) -> bool:
        """Whether compiling is much of the cost of training."""
        return len(self.examples) <= _SMALL

    @cached_property
    def has_slots(self) -> bool:
        return any(example.entities for example in self.examples)

    @cached_property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    @cached_property
    def forms(self) -> np.ndarray:
        """A number for each row, shared by texts that differ only in case and spacing."""
        return numbered(self._plain_forms)[1].astype(np.int64)

    @cached_property
    def distinct(self) -> np.ndarray:
        """The first row of each form and intent."""
        pairs = self.forms * (len(self.classes) + 1) + self.intents
        return np.sort(np.unique(pairs, return_index=True)[1])

    @cached_property
    def valid_rows(self) -> np.ndarray:
        """Validation rows have negative numbers."""
        return -1 - np.arange(len(self.valid))

    @cached_property
    def valid_intents(self) -> np.ndarray:
        return _numbers(self.valid, self.classes)

    @cached_property
    def leaked_rows(self) -> np.ndarray:
        """The validation rows whose text training has, or whose intent it lacks."""
        forms = set(self._plain_forms if self.valid else ())
        seen = np.array([plain_form(example.text) in forms for example in self.valid], bool)
        return self.valid_rows[seen | (self.valid_intents == len(self.classes))]

    @cached_property
    def holdout_candidates(self) -> np.ndarray:
        """Rows that may be held out, in stratified order; none if there is enough validation."""
        if len(self.valid) - len(self.leaked_rows) >= _ENOUGH_VALID:
            return self.distinct[:0]
        intents = self.intents[self.distinct]
        rows = self.distinct[(np.bincount(intents)[intents] > 1) & (intents < len(self.classes))]
        return rows[stratified_order(self.intents[rows], np.random.default_rng(0))]

    @cached_property
    def _plain_forms(self) -> list[str]:
        return list(map(plain_form, self.texts))


def labelled(X: Texts, y: Any) -> tuple[list[Example], list[Any]]:
    """Examples and their labels, from examples alone or from texts and labels."""
    items = listed(X)
    if y is None:
        if not all(isinstance(item, Example) for item in items):
            raise InputError("give examples, or texts and their intents")
        return items, [item.intent for item in items]
    labels = [label.item() if isinstance(label, np.generic) else label for label in y]
    if len(labels) != len(items):
        raise InputError(f"there are {len(items)} texts but {len(labels)} intents")
    examples = []
    for number, (item, label) in enumerate(zip(items, labels, strict=True)):
        place = f"texts[{number}]"
        if not (isinstance(label, str | int) and type(label) is type(labels[0])):
            raise InputError(f"intents must be all strings or all integers, not {label!r}", place)
        if isinstance(item, Example):
            examples.append(replace(item, intent=str(label)))
        else:
            examples.append(Example(item, str(label), place=place))
    return examples, labels


def _numbers(examples: list[Example], classes: np.ndarray) -> np.ndarray:
    numbers = {name: number for number, name in enumerate(classes.astype(str).tolist())}
    return np.array([numbers.get(example.intent, len(classes)) for example in examples], np.int64)
