"""Reads natural language inference (NLI) pairs from SNLI's and MultiNLI's JSON Lines."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

from jaxintent.errors import InputError
from jaxintent.io.archives import numbered_lines
from jaxintent.io.formats.jsonl import fields, parse_line
from jaxintent.text.examples import check_text

LABELS = "entailment", "neutral", "contradiction"
_NO_AGREEMENT = "-"


class SentencePair(NamedTuple):
    premise: str
    hypothesis: str
    label: int  # an index into LABELS


def read_pairs(*sources: str | PathLike[str]) -> list[SentencePair]:
    """Returns the pairs of all the files, except those on which the annotators disagreed."""
    pairs: list[SentencePair] = []
    for path in map(Path, sources):
        before = len(pairs)
        for number, line in numbered_lines(path):
            place = f"{path}:{number}"
            row = fields(parse_line(line, place), {"sentence1", "sentence2", "gold_label"}, place)
            if (label := str(row["gold_label"]).strip().lower()) == _NO_AGREEMENT:
                continue
            if label not in LABELS:
                raise InputError(f"gold_label must be {', '.join(LABELS)} or -: {label!r}", place)
            for name in ("sentence1", "sentence2"):
                check_text(row[name], place)
            pairs.append(SentencePair(row["sentence1"], row["sentence2"], LABELS.index(label)))
        if len(pairs) == before:
            raise InputError("there are no labelled pairs here", path)
    return pairs
