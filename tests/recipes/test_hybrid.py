"""What customers type to a small bot, on the default encoder."""

import json
import random

import numpy as np
import pytest
from click.testing import CliRunner

import jaxintent
from jaxintent.cli.main import main
from jaxintent.text.tokens import Splitter

BOT = {
    "affirm": ["yes", "sure", "that is true", "exactly", "👌"],
    "deny": ["no", "nope", "that is not it", "don't do it", "wrong"],
    "book_table": [
        "book a table for [Nora](guest)",
        "reserve a table under [Ed Mills](guest)",
        "I want to make a reservation",
        "get us a table, the name is [Kofi](guest)",
        "can I book for tonight",
    ],
    "get_voucher": [
        "send the voucher to [jo@example.com](email)",
        "mail my voucher to [l.wu@example.org](email)",
        "I would like a gift voucher",
        "voucher for [max9@example.net](email)",
    ],
    "delivery_status": [
        "where is delivery [R2210](code)",
        "when will my food arrive",
        "check delivery [T9034](code)",
        "has [M5512](code) left the kitchen",
        "track my food",
    ],
}


@pytest.fixture(scope="module")
def folder(public_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot")
    rows = (f'{intent},"{text}"' for intent, texts in BOT.items() for text in texts)
    (folder / "bot.csv").write_text("\n".join(["intent,text", *rows]), encoding="utf-8")
    jaxintent.HybridClassifier().fit(jaxintent.read_dataset(folder)).save(folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def model(folder):
    return jaxintent.load(folder)


@pytest.mark.parametrize(
    ("text", "intent", "values"),
    [
        ("resreve a tabel for Anya", "book_table", ["Anya"]),
        ("book a table for Jo-Anne D'Souza please", "book_table", ["Jo-Anne D'Souza"]),
        ("sned the vocher to a.b+c@my-shop.org.", "get_voucher", ["a.b+c@my-shop.org"]),
        ("pls check delivery Q7781 asap", "delivery_status", ["Q7781"]),
        ("my food hasn't arrived", "delivery_status", []),
        ("👌🏾", "affirm", []),
    ],
)
def test_is_understood(model, text, intent, values):
    (answer,) = model.parse([text])
    assert (answer.text, answer.intent.name) == (text, intent)
    assert [entity.value for entity in answer.entities] == values


@pytest.mark.parametrize("text", ["🐙", ";", "q", "uh?", "vbnk ssdfg", "how far is teh moon"])
def test_is_refused(model, text):
    assert model.parse([text])[0].intent.name == "nlu_fallback"


@pytest.mark.parametrize("text", ["don't book a table", "I do not want a voucher", "it's not true"])
def test_a_negated_request_is_not_granted(model, text):
    assert model.parse([text])[0].intent.name in ("deny", "nlu_fallback")


def test_slots_do_not_depend_on_the_batch(model):
    text = "book a table for Anya"
    [alone], [*_, beside] = (model.parse([*more, text]) for more in ([], ["a " * 900, "", "五"]))
    assert beside.entities[0].confidence == pytest.approx(alone.entities[0].confidence, abs=1e-4)


def test_explain_shows_corrections_and_the_folder_holds_no_sentence(folder):
    result = CliRunner().invoke(main, ["predict", str(folder), "a tabel", "--explain", "--json"])
    corrections = json.loads(result.stdout)["explanation"]["corrections"]
    assert corrections == [{"text": "tabel", "start": 2, "end": 7, "corrected": "table"}]
    assert not any(b"gift voucher" in path.read_bytes() for path in folder.iterdir())


def test_each_word_gets_its_own_subwords(model):
    rng, tokenizer = random.Random(0), model.pipeline_.encoder.tokenizer
    parts = "table", "unbookable", "Zürich", "42", ",", "五", "-", "'"
    texts = [
        " ".join(rng.choice(parts) + rng.choice(parts[4:]) for _ in range(n)) for n in range(9)
    ]
    words = list(map(Splitter().split, texts))
    counts = [tokenizer.encode(own)[1] for own in words]
    firsts, stops = tokenizer.align(texts, words)
    assert stops.tolist() == np.concatenate([own.cumsum() for own in counts]).tolist()
    assert (stops - firsts).tolist() == np.concatenate(counts).tolist()


def test_a_large_intent_does_not_get_the_small_ones_refused(public_data):
    data = [jaxintent.read_dataset(public_data / "snips", split=s) for s in ("train", "valid")]
    train, valid = (
        {n: [e.text for e in rows if e.intent == n] for n in set(rows.intents)} for rows in data
    )
    large, *small = sorted(train)
    asked = [jaxintent.Example(text, name) for name in small for text in valid[name][:40]]

    def refused(size):
        rows = [
            (text, name) for name in train for text in train[name][: size if name == large else 8]
        ]
        answers = jaxintent.SSNClassifier().fit(*zip(*rows, strict=True)).parse(asked)
        right = (a for a, row in zip(answers, asked, strict=True) if a.label.name == row.intent)
        return np.mean([answer.intent.name == "nlu_fallback" for answer in right])

    assert refused(400) < refused(8) + 0.08
