"""Words with BIO tags: `seq.in` / `seq.out` / `label` folders, and `.iob` files."""

from jaxintent.errors import InputError
from jaxintent.io.formats.reading import Candidate, File, Format, Reading, children, signature
from jaxintent.text.examples import Entity, check_text
from jaxintent.text.tags import entities_of
from jaxintent.text.tokens import offsets


def _has_sequences(candidate: Candidate) -> bool:
    folder = candidate.file
    return folder.is_dir() and any(child.name.lower() == "seq.in" for child in children(folder))


def _read_folder(folder: File, reading: Reading) -> None:
    """Reads texts from `seq.in`, intents from `label`, and any BIO tags from `seq.out`."""
    files = {path.name.lower(): path for path in folder.iterdir()}
    texts = dict(reading.lines(files["seq.in"]))
    labels = _aligned_lines(files.get("label", folder / "label"), texts, reading)
    tags = _aligned_lines(files["seq.out"], texts, reading) if "seq.out" in files else None
    for row, (number, text) in enumerate(texts.items()):
        place = f"{files['seq.in']}:{number}"
        entities: tuple[Entity, ...] = ()
        if tags is not None:
            tag_place = f"{files['seq.out']}:{tags[row][0]}"
            entities = _tagged(text, tags[row][1].split(), place, tag_place)
        reading.add(text, labels[row][1], entities, place)


def _read_iob(path: File, reading: Reading) -> None:
    """Each line has `BOS words EOS` and then their tags. The intent is in place of EOS's tag."""
    for number, line in reading.lines(path):
        place, fields = f"{path}:{number}", line.split()
        ends = [index for index, field in enumerate(fields[:-1]) if field.upper() == "EOS"]
        if fields[0].upper() != "BOS" or not ends:
            raise InputError("expected 'BOS words EOS', then the tags and the intent", place)
        words, tags = fields[1 : ends[-1]], fields[ends[-1] + 2 : -1]
        text = " ".join(words)
        reading.add(text, fields[-1], _tagged(text, tags, place, place), place)


def _aligned_lines(path: File, texts: dict[int, str], reading: Reading) -> list[tuple[int, str]]:
    """Returns one line for each text. Blank lines are skipped, unless that would shift the rest."""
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


FILE = Format(".iob", _read_iob, signature("iob"))
FOLDER = Format("a folder with seq.in and label", _read_folder, _has_sequences)
