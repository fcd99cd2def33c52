"""Labelled sentences. Character spans on the untouched text are the truth."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, overload

from jaxintent.errors import InputError
from jaxintent.text.definitions import Definitions, definitions_of

MAX_CHARACTERS = 10_000
_LABEL_SEPARATOR = "\x1f"


def check_text(text: object, place: object = "") -> None:
    """Refuses whatever is not text within the limit."""
    if not isinstance(text, str):
        raise InputError(f"a text must be a string, not {type(text).__name__}", place)
    if len(text) > MAX_CHARACTERS:
        cause = f"the text is longer than the limit of {MAX_CHARACTERS:,} characters"
        raise InputError(cause, place)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("the text is not valid UTF-8", place) from None


def checked_expect(expect: Any, place: str = "") -> tuple[str, ...]:
    """The distinct names in a list of slots, or in one name or None."""
    names: Any = [expect] if isinstance(expect, str) else () if expect is None else expect
    is_list = isinstance(names, list | tuple | set | frozenset)
    if not (is_list and all(isinstance(name, str) for name in names)):
        setting = "'expect'" if place else "`expect`"
        raise InputError(f"{setting} must be a list of slots' names, not {expect!r:.80}", place)
    ordered = sorted(names) if isinstance(names, set | frozenset) else names
    return tuple(dict.fromkeys(filter(None, map(str.strip, ordered))))


@dataclass(frozen=True, slots=True)
class Entity:
    """`text[start:end]` is a slot of the type `entity`. Offsets count code points."""

    entity: str
    start: int
    end: int
    value: Any = None
    role: str | None = None
    group: str | None = None

    @property
    def label(self) -> str:
        return label_of(self)

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


def label_of(entity: Any) -> str:
    """The type, role and group of a labelled or found entity, which `label_parts` takes apart."""
    if not (entity.role or entity.group):
        return entity.entity
    return _LABEL_SEPARATOR.join([entity.entity, entity.role or "", entity.group or ""])


def title_of(entity: Any) -> str:
    """The same, as people read it."""
    return ":".join(filter(None, [entity.entity, entity.role, entity.group]))


def label_parts(label: str) -> tuple[str, str | None, str | None]:
    entity, role, group, *_ = *label.split(_LABEL_SEPARATOR), "", ""
    return entity, role or None, group or None


@dataclass(frozen=True, slots=True)
class Example:
    """A text with its intent and slots, checked as it is made.

    `place` is its file and line. `expect` names the slots that the bot had just asked for.
    """

    text: str
    intent: str
    entities: tuple[Entity, ...] = ()
    place: str = field(default="", compare=False, repr=False)
    expect: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_text(self.text, self.place)
        if not isinstance(self.intent, str) or not self.intent.strip():
            raise InputError(f"the intent must be a name, not {self.intent!r}", self.place)
        if type(self.entities) is not tuple:
            object.__setattr__(self, "entities", tuple(self.entities))
        if self.expect != ():
            object.__setattr__(self, "expect", checked_expect(self.expect, self.place))
        for entity in self.entities:
            start, end = entity.start, entity.end
            if not (0 <= start < end <= len(self.text) and self.text[start:end].strip()):
                raise InputError(
                    f"the span [{start}, {end}) of {entity.entity!r} covers no words of this "
                    f"text, or runs past its {len(self.text)} characters",
                    self.place,
                )

    def spans(self) -> list[tuple[int, int, str]]:
        """Start, end and type of each slot, in order and without space at its edges."""
        return sorted({(start, end, label_parts(name)[0]) for start, end, name in self.slots()})

    def slots(self) -> list[tuple[int, int, str]]:
        """As `spans`, with each entity's `label`."""
        found = set()
        for entity in self.entities:
            words = self.text[entity.start : entity.end]
            start = entity.end - len(words.lstrip())
            found.add((start, start + len(words.strip()), entity.label))
        return sorted(found)

    def to_dict(self) -> dict[str, Any]:
        entities = [entity.to_dict() for entity in self.entities]
        asked = {"expect": list(self.expect)} if self.expect else {}
        return {"text": self.text, "intent": self.intent, "entities": entities, **asked}


class Dataset(Sequence[Example]):
    """A sequence of examples, with their bot's lists, synonyms and patterns. `a + b` joins two."""

    def __init__(
        self, examples: Iterable[Example] = (), definitions: Definitions | None = None
    ) -> None:
        self.definitions = definitions or definitions_of(examples)
        self.examples = tuple(examples)

    @property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    @property
    def intents(self) -> list[str]:
        return [example.intent for example in self.examples]

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Dataset: ...
    def __getitem__(self, index: int | slice) -> Example | Dataset:
        if isinstance(index, slice):
            return Dataset(self.examples[index], self.definitions)
        return self.examples[index]

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def __len__(self) -> int:
        return len(self.examples)

    def __add__(self, other: Iterable[Example]) -> Dataset:
        return Dataset([*self, *other], self.definitions + definitions_of(other))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"Dataset({len(self)} examples, {len(set(self.intents))} intents)"


Texts = Iterable[str] | Iterable[Example]


def listed(items: Texts) -> list[Any]:
    if isinstance(items, str | bytes):
        raise InputError("expected a list of texts, not one string: put it in a list")
    if getattr(items, "ndim", 1) != 1:
        raise InputError("expected one column of texts, not a table")
    return list(items)


def checked_texts(items: Texts) -> list[str]:
    texts = [item.text if isinstance(item, Example) else item for item in listed(items)]
    for number, text in enumerate(texts):
        check_text(text, f"texts[{number}]")
    return texts
