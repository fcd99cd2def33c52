"""Tagged words: `seq.in` / `seq.out` / `label` folders, and `.iob` files."""

from collections.abc import Iterator
from pathlib import Path

from jaxintent.errors import InputError
from jaxintent.io.lines import numbered_lines
from jaxintent.text.examples import Example, check_text
from jaxintent.text.tags import entities_of
from jaxintent.text.tokens import offsets


def read_sequence_folder(folder: Path) -> Iterator[Example]:
    """Texts in `seq.in`, intents in `label`, and tags in `seq.out` if there are slots."""
    files = {path.name.lower(): path for path in folder.iterdir()}
    texts = dict(numbered_lines(files["seq.in"]))
    labels = _partner(files.get("label", folder / "label"), texts)
    tags = _partner(files["seq.out"], texts) if "seq.out" in files else None
    for row, (number, text) in enumerate(texts.items()):
        place = f"{files['seq.in']}:{number}"
        if tags is None:
            yield Example(text, labels[row][1], place=place)
        else:
            tag_place = f"{files['seq.out']}:{tags[row][0]}"
            yield _tagged(text, tags[row][1].split(), labels[row][1], place, tag_place)


def read_iob(path: Path) -> Iterator[Example]:
    """Lines of `BOS words EOS`, then a tag for each of those, the intent standing for EOS's."""
    for number, line in numbered_lines(path):
        place, fields = f"{path}:{number}", line.split()
        marks = [index for index, field in enumerate(fields[:-1]) if field.upper() == "EOS"]
        if fields[0].upper() != "BOS" or not marks:
            raise InputError("expected 'BOS words EOS', then the tags and the intent", place)
        words, tags = fields[1 : marks[-1]], fields[marks[-1] + 2 : -1]
        yield _tagged(" ".join(words), tags, fields[-1], place, place)


def _partner(path: Path, texts: dict[int, str]) -> list[tuple[int, str]]:
    """The lines that go with the texts. Blank lines count for nothing, unless they hide a gap."""
    lines = dict(numbered_lines(path))
    same_end = max(lines, default=0) == max(texts, default=0)
    if len(lines) == len(texts) and (lines.keys() == texts.keys() or not same_end):
        return list(lines.items())
    number = min(lines.keys() ^ texts.keys())
    cause = "nothing here, but seq.in has a text" if number in texts else "seq.in has no text here"
    raise InputError(f"{cause} ({len(lines)} lines for {len(texts)} texts)", f"{path}:{number}")


def _tagged(text: str, tags: list[str], intent: str, place: str, tag_place: str) -> Example:
    check_text(text, place)
    words = text.split()
    if len(words) != len(tags):
        raise InputError(f"{len(tags)} tags for {len(words)} words", tag_place)
    return Example(text, intent, entities_of(tags, offsets(text, words), tag_place), place)
