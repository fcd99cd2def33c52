"""Our own parsers on damaged files: they read them, or raise InputError, and nothing else.

JAXINTENT_FUZZ_ROUNDS makes it longer.
"""

import json
import os
import random
import shutil
from pathlib import Path

import pytest

import jaxintent
from jaxintent import InputError
from jaxintent.io.model_folder import check_destination, read_model

pytestmark = pytest.mark.filterwarnings("ignore::jaxintent.errors.DataWarning")

ROUNDS = int(os.environ.get("JAXINTENT_FUZZ_ROUNDS", 300))
MODEL = Path(__file__).parent.parent / "released" / "1" / "ssn-paper"
SNIPPETS = [
    *(bytes([byte]) for byte in b'[](){}":,;|-#@&*!/\\ \t\n\r\0\xff019'),
    *b"null true [] {} -1 1e999 nan 99999999999999999999 \\ud800 B- I- EOS #1. N. <<:".split(),
    *(text.encode() for text in "🚕İ²\u2028\x1f\ufeff"),
]
MARKED = 'go [a](b:c) [d]{"entity": "e", "role": "r"} [f][{"entity": "g"}]'
SPAN = {"entity": "e", "start": 0, "end": 2, "value": "v", "role": "r"}
ROW = {"text": "go 🚕 on", "intent": "a/b", "entities": [SPAN]}
DATA = {
    "a.csv": 'title\ntext,intent,split\n"go [a](b), now",x,train\nstop,y,test\n',
    "a.iob": "BOS fly to New Oslo EOS\tO O O B-city I-city book\n",
    "rasa.yml": f"nlu:\n- intent: a\n  examples: |\n    - {MARKED}\n- regex: b\n  examples: &x\n"
    "  - text: \\d{2}\n- lookup: c\n  examples: *x\n",
    "snips.yml": "type: intent\nname: a\nslots: [{name: b, entity: c}]\n"
    "utterances: ['[b] [d:e](f)']\n---\ntype: entity\nname: c\nvalues: [x, [y, z]]\n",
    "a.jsonl": "\n".join(
        map(
            json.dumps,
            [
                ROW,
                {"utt": "a b", "annot_utt": "[x : a] b", "intent": "c", "partition": "train"},
                {"lookup": "e", "values": ["x"], "closed": True},
                {"synonym": "e", "texts": ["x"], "entity": "e"},
            ],
        )
    ),
    "rasa.json": {
        "rasa_nlu_data": {
            "common_examples": [ROW],
            "entity_synonyms": [{"value": "a", "synonyms": ["b"]}],
            "lookup_tables": [{"name": "a", "elements": ["b"]}],
        }
    },
    "snips.json": {
        "intents": {
            "a": {"utterances": [{"data": [{"text": "b", "slot_name": "c", "entity": "d"}]}]}
        },
        "entities": {"d": {"data": [{"value": "b", "synonyms": ["e"]}]}},
    },
    "luis.json": {
        "utterances": [{**ROW, "entities": [{"entity": "e", "startPos": 0, "endPos": 1}]}],
        "closedLists": [{"name": "a", "subLists": [{"canonicalForm": "b", "list": ["c"]}]}],
    },
    "clinc.json": {"train": [["a", "b"]], "oos_test": [["c", "oos"]]},
}
ROGET = (
    "#1. Existence.-- N. being, entity; truth &c. 494.\nV. exist, be.\n\n#2. Void.-- Adj. empty.\n"
)


def read_folder(path):
    check_destination(path.parent, "ssn")
    read_model(path.parent)


PARSERS = {
    **{name: (content, jaxintent.read_dataset) for name, content in DATA.items()},
    "vectors.txt": ("3 2\ncat 1 0\n. . . 0 1\nMay 0.5 -1e-3\n", jaxintent.read_vectors),
    "vectors.bin": ("2 1\ncat \0\0\0?\ndog \0\0\0@\n", jaxintent.read_vectors),
    "pairs.csv": (
        'word1,word2\nbig,large\n"a b",c\n',
        lambda p: jaxintent.read_lexicon(synonyms=[p]),
    ),
    "classes.txt": (
        "noun: cat, dog\nv\trun\twalk\n",
        lambda p: jaxintent.read_lexicon(related=[p]),
    ),
    "roget.txt": (ROGET, lambda p: jaxintent.read_lexicon(related=[p])),
    "manifest.json": (json.loads((MODEL / "manifest.json").read_text()), read_folder),
}


def with_another_part(node, rng):
    if not (node and isinstance(node, dict | list)) or rng.random() < 0.15:
        return rng.choice([None, True, -1, 1.5, "", "x", [], {}, [[]], [{}], {"a": []}, "\ud800"])
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    changed = node.copy()
    changed[key] = with_another_part(node[key], rng)
    return changed


def damaged(content, rng):
    if not isinstance(content, str) and rng.random() < 0.6:
        return json.dumps(with_another_part(content, rng)).encode()
    data = (content if isinstance(content, str) else json.dumps(content)).encode()
    for _ in range(rng.randint(1, 4)):
        at, source = rng.randint(0, len(data)), rng.randint(0, len(data))
        new = rng.choice(
            [b"", rng.choice(SNIPPETS), rng.choice(SNIPPETS), data[source : source + 12]]
        )
        data = data[:at] + new + data[at + rng.choice([0, 0, 1, 3, 10]) :]
    return data


@pytest.mark.parametrize("name", PARSERS)
def test_damage_gives_a_result_or_a_message(name, tmp_path):
    (content, read), rng, refused = PARSERS[name], random.Random(name), 0
    path = shutil.copytree(MODEL, tmp_path / "folder") / name
    for _ in range(ROUNDS):
        path.write_bytes(data := damaged(content, rng))
        try:
            read(path)
        except InputError as error:
            refused += 1
            assert name in str(error) or "folder" in str(error), data
        except Exception as error:
            error.add_note(repr(data))
            raise
    assert refused
