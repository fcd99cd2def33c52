"""Models that releases saved, in `tests/released/VERSION`, still give the same answers."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.utils import murmurhash3_32

import jaxintent
from jaxintent.io.model_folder import FORMAT_VERSION
from jaxintent.pipeline.migration import _murmur3

RELEASED = Path(__file__).parent.parent / "released"
ANSWERS = sorted(RELEASED.glob("*/*.jsonl"))


def holds(found, expected):
    """Later releases may add keys."""
    if isinstance(expected, dict):
        return all(holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected, strict=True))
    return found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("answers", ANSWERS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_opens_and_saves_again(answers, tmp_path):
    expected = list(map(json.loads, answers.read_text().splitlines()))
    model = jaxintent.load(answers.with_suffix(""))
    model.save(tmp_path)
    for copy in (model, jaxintent.load(tmp_path)):
        found = [p.to_dict() for p in copy.parse([row["text"] for row in expected])]
        assert holds(found, expected)


def test_an_encoder_folder_opens():
    about = json.loads((RELEASED / "1" / "encoder.json").read_text())
    vectors = jaxintent.WordVectors(about["words"], np.eye(len(about["words"]), dtype=np.float32))
    encoder = jaxintent.SentenceEncoder(RELEASED / "1" / "encoder", vectors=vectors)
    assert holds(encoder.transform([about["text"]])[0].tolist(), about["vector"])


def test_the_last_released_format_has_a_model_of_each_kind():
    kinds = {path.stem for path in ANSWERS if path.parent.name == str(FORMAT_VERSION - 1)}
    assert kinds >= {"hybrid", "joint", "ssn"}


def test_words_are_hashed_as_version_1_hashed_them():
    rng = np.random.default_rng(0)
    assert all(_murmur3(data := rng.bytes(n % 13)) == murmurhash3_32(data) for n in range(200))
