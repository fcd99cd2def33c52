"""Which split (train, valid or test) a name or a row's `split` value stands for."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

from jaxintent.errors import InputError

SPLITS = "train", "valid", "test"  # Where two marks disagree, the later split wins.
SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "validation", "val", "dev", "development", "eval"], "valid"),
    **dict.fromkeys(["test", "tests", "testing", "heldout", "holdout"], "test"),
}
# The columns and fields that can hold a row's split. The last two also have other uses.
SPLIT_FIELDS = "split", "partition", "set", "dataset"

# These words name no topic, so `test_data`, `testdata` and `nlu_test_v2` all mean `test`.
_GENERIC = "nlu|dataset|data|sets?|split|examples|intents|utterances|samples|cases|oos|of|v"
_COMPOUND = regex.compile(rf"(?:{_GENERIC})*({'|'.join(SPLIT_WORDS)})?(?:{_GENERIC})*")


class Mark(NamedTuple):
    """The split that a name gives. It is a guess if the name could be a topic, as `test_drive`."""

    split: str = ""
    guessed: bool = False
    trailing: bool = False  # The guess comes from the name's last word, as in `bot_test`.


def mark_of(name: str, siblings: Iterable[str] = ()) -> Mark:
    """Reads the name, without its extension, of a file, a folder or a sheet.

    A name with other words is certain only if a sibling differs from it in the split alone, as
    `bank_test` does from `bank_train`.
    """
    splits, topic = _parse(name)
    if not splits:
        return Mark()
    paired = not topic or any(
        other and other != splits and words == topic for other, words in map(_parse, siblings)
    )
    guessed = len(splits) > 1 or not paired
    last_word = regex.split(r"[\W_]+|(?=\p{Lu}\p{Ll})", name)[-1]
    return Mark(max(splits, key=SPLITS.index), guessed, guessed and bool(_parse(last_word)[0]))


def combine(*marks: Mark) -> Mark:
    """A certain mark wins over a guess. Otherwise test wins over valid, and valid over train."""
    return max(marks, key=lambda mark: (bool(mark.split), not mark.guessed, rank(mark.split)))


def rank(split: str) -> int:
    """A split's position in `SPLITS`. A few-shot set such as `train_5` ranks above `train`."""
    return 2 * SPLITS.index(split) if split in SPLITS else int(bool(split))


def split_in(value: object) -> str:
    """The split that a cell or a field names with certainty, or ""."""
    mark = mark_of(str(value))
    return "" if mark.guessed else mark.split


def row_split(value: object, place: str) -> str:
    """Reads a row's `split` value, which must be blank or name a split."""
    text = "" if value is None else str(value).strip()
    split = SPLIT_WORDS.get(text) or split_in(text)
    if text and not split:
        raise InputError(f"the split {text[:60]!r} is not train, valid or test", place)
    return split


def _parse(name: str) -> tuple[set[str], list[str]]:
    """Returns the splits that a name mentions, and its other words."""
    splits, topic = set(), []
    joined = regex.sub(r"(?i)(?<=held|hold)[ _-]?out", "out", name[:255])
    for word in map(str.lower, regex.findall(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{Lo}+", joined)):
        if not (match := _COMPOUND.fullmatch(word)):
            topic.append(word)
        elif match[1]:
            splits.add(SPLIT_WORDS[match[1]])
    return splits, topic
