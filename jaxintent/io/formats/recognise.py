"""Which reader a file needs, by its name and its content."""

import re

from jaxintent.errors import InputError
from jaxintent.io.formats import benchmarks, jsonl, rasa, snips
from jaxintent.io.formats.dialogflow import is_agent, read_dialogflow
from jaxintent.io.formats.documents import MAX_DOCUMENT_BYTES, read_json, read_yaml
from jaxintent.io.formats.iob import read_iob, read_sequence_folder
from jaxintent.io.formats.luis import is_batch_test, read_luis
from jaxintent.io.formats.reading import File, Reader, Reading, extension, read_bytes
from jaxintent.io.formats.tables import read_csv, read_xlsx

FORMATS = (
    "JSON Lines, CSV, TSV, xlsx, Rasa, Snips, Dialogflow ES, LUIS, .iob, "
    "or a folder with seq.in and label"
)
# A folder may hold other JSON and YAML. What has none of these is not data.
_BOT_SIGNS = rb'"(rasa_nlu_data|utterances|LabeledTestSetUtterances)"\s*:\s*[\[{]'
_ROW_SIGNS = (
    rb'(?s)"(oos_\w+|annot_utt|intent|lookup|synonym|regex)"\s*:\s*["\[]'
    rb'|\A\W*\[(?=.*"intent"\s*:)|\A\W*(train|val|dev|test)\w*"\s*:\s*\[\s*\['
)
_YAML_SIGNS = re.compile(
    rb"""^\W{0,4}(nlu["']?\s*:|type["']?\s*:\W*(intent|entity)\b)""", re.M | re.I
)


def read_json_data(file: File, reading: Reading) -> None:
    text = reading.text(file, MAX_DOCUMENT_BYTES)
    if re.match(r'\s*\{[^\n]*"(intent|lookup|synonym|language)"[^\n]*\}\s*?\n\s*\{', text[:50_000]):
        return jsonl.read_jsonl(file, reading)
    document = read_json(file, reading)
    root = document.root
    keys = root.keys() if isinstance(root, dict) else ()
    if "rasa_nlu_data" in keys:
        rasa.read_rasa_json(document, reading)
    elif "utterances" in keys or "LabeledTestSetUtterances" in keys or is_batch_test(text):
        read_luis(document, reading)
    elif "intents" in keys and isinstance(root["intents"], dict):
        snips.read_snips_json(document, reading)
    elif keys and benchmarks.is_clinc(root):
        benchmarks.read_clinc(document, reading)
    elif "text" in keys or (isinstance(root, list) and "_usersays_" not in file.name):
        for row in [root] if keys else document.each(root):
            jsonl.add_row(row, document.place(row), reading)
    else:
        cause = "this JSON is not from Rasa, Snips or LUIS; for Dialogflow, give the zip or folder"
        raise InputError(cause, f"{file}:1")


def read_yaml_data(file: File, reading: Reading) -> None:
    document = read_yaml(file, reading, rasa.unescaped if rasa.is_rasa_file(file) else str)
    for root in document.root:
        if isinstance(root, dict) and root.keys() & {"nlu", "stories"}:
            rasa.read_rasa_yaml(document, root, reading)
        elif isinstance(root, dict) and "type" in root:
            snips.read_snips_yaml(document, root, reading)
        else:
            cause = "expected Rasa's `nlu:`, or Snips' `type: intent` or `type: entity`"
            raise InputError(cause, document.place(root))


READERS: dict[str, Reader] = {
    **dict.fromkeys(["jsonl", "ndjson"], jsonl.read_jsonl),
    **dict.fromkeys(["csv", "tsv"], read_csv),
    **dict.fromkeys(["yml", "yaml"], read_yaml_data),
    **dict.fromkeys(["xlsx", "xlsm"], read_xlsx),
    "json": read_json_data,
    "iob": read_iob,
}


def reader_of(source: File) -> Reader | None:
    """For a file, or for a folder that is read as one."""
    if not source.is_dir():
        return READERS.get(extension(source))
    if any(child.name.lower() == "seq.in" for child in source.iterdir()):
        return read_sequence_folder
    return read_dialogflow if is_agent(source) else None


def looks_like_data(file: File, bots_only: bool) -> bool:
    if extension(file) not in ("json", "yml", "yaml"):
        return True
    data = read_bytes(file, MAX_DOCUMENT_BYTES).replace(b"\0", b"")
    if extension(file) != "json":
        return bool(_YAML_SIGNS.search(data)) or rasa.is_rasa_file(file)
    return bool(
        re.search(_BOT_SIGNS, data) or (not bots_only and re.search(_ROW_SIGNS, data, re.I))
    )
