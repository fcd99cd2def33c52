"""The list of data formats. To add one, define a `Format` in a module and list it here."""

from jaxintent.errors import InputError
from jaxintent.io.formats import benchmarks, dialogflow, iob, jsonl, luis, rasa, snips, tables
from jaxintent.io.formats.documents import read_json, read_yaml
from jaxintent.io.formats.reading import Candidate, File, Format, Reading, extension, signature

# The first format that recognises a file reads it, so the most general ones come last.
FORMATS = (
    *(rasa.YAML, rasa.JSON),
    *(snips.YAML, snips.JSON),
    dialogflow.AGENT,
    luis.JSON,
    benchmarks.CLINC,
    *(iob.FILE, iob.FOLDER),
    *(tables.CSV, tables.XLSX),
    *(jsonl.LINES, jsonl.LIST),
)
EXPECTED = f"expected {', '.join(dict.fromkeys(each.name for each in FORMATS))}"


def _refuse(file: File, reading: Reading) -> None:
    (read_json if extension(file) == "json" else read_yaml)(file, reading)  # for syntax errors
    raise InputError(f"this file is in no format that is known; {EXPECTED}", f"{file}:1")


UNKNOWN = Format("other JSON or YAML", _refuse, signature("json yml yaml"))


def format_of(source: File) -> Format | None:
    """Returns the format of a file, or of a folder that is read as a whole."""
    candidate = Candidate(source)
    return next((each for each in (*FORMATS, UNKNOWN) if each.recognises(candidate)), None)
