"""Tagged words: `seq.in` / `seq.out` / `label` folders, and `.iob` files."""

from jaxintent.errors import InputError
from jaxintent.io.formats.reading import File, Reading
from jaxintent.text.examples import Entity, check_text
from jaxintent.text.tags import entities_of
from jaxintent.text.tokens import offsets


def read_sequence_folder(folder: File, reading: Reading) -> None:
    """Texts in `seq.in`, intents in `label`, and tags in `seq.out` if there are slots."""
    files = {path.name.lower(): path for path in folder.iterdir()}
    texts = dict(reading.lines(files["seq.in"]))
    labels = _partner(files.get("label", folder / "label"), texts, reading)
    tags = _partner(files["seq.out"], texts, reading) if "seq.out" in files else None
    for row, (number, text) in enumerate(texts.items()):
        place = f"{files['seq.in']}:{number}"
        entities: tuple[Entity, ...] = ()
        if tags is not None:
            tag_place = f"{files['seq.out']}:{tags[row][0]}"
            entities = _tagged(text, tags[row][1].split(), place, tag_place)
        reading.add(text, labels[row][1], entities, place)


def read_iob(path: File, reading: Reading) -> None:
    """Lines of `BOS words EOS`, then a tag for each of those, the intent standing for EOS's."""
    for number, line in reading.lines(path):
        place, fields = f"{path}:{number}", line.split()
        marks = [index for index, field in enumerate(fields[:-1]) if field.upper() == "EOS"]
        if fields[0].upper() != "BOS" or not marks:
            raise InputError("expected 'BOS words EOS', then the tags and the intent", place)
        words, tags = fields[1 : marks[-1]], fields[marks[-1] + 2 : -1]
        text = " ".join(words)
        reading.add(text, fields[-1], _tagged(text, tags, place, place), place)


def _partner(path: File, texts: dict[int, str], reading: Reading) -> list[tuple[int, str]]:
    """The lines that go with the texts. Blank lines count for nothing, unless they hide a gap."""
    lines = dict(reading.lines(path))
    same_end = max(lines, default=0) == max(texts, default=0)
    if len(lines) == len(texts) and (lines.keys() == texts.keys() or not same_end):
        return list(lines.items())
    number = min(lines.keys() ^ texts.keys())
    cause = "nothing here, but seq.in has a text" if number in texts else "seq.in has no text here"
    raise InputError(f"{cause} ({len(lines)} lines for {len(texts)} texts)", f"{path}:{number}")


def _tagged(text: str, tags: list[str], place: str, tag_place: str) -> tuple[Entity, ...]:
    check_text(text, place)
    words = text.split()
    if len(words) != len(tags):
        raise InputError(f"{len(tags)} tags for {len(words)} words", tag_place)
    return entities_of(tags, offsets(text, words), tag_place)
