import json
import shutil

import huggingface_hub
import pytest

import jaxintent
from jaxintent.io.checkpoints import hub


@pytest.fixture
def fetched(monkeypatch, checkpoint, tmp_path):
    """The revisions asked of a hub whose main branch is at commit `abc`."""
    snapshot, asked = shutil.copytree(checkpoint, tmp_path / "abc"), []
    (snapshot / "config_sentence_transformers.json").write_text("{}")

    def cached(source, name, revision):
        asked.append((name, revision))
        return str(snapshot / name)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sentence-transformers").mkdir()
    return asked


@pytest.mark.parametrize("encoder", [None, "owner/model"])
def test_a_model_records_the_one_revision_that_it_read(fetched, tmp_path, encoder):
    model = jaxintent.SSNClassifier(encoder=encoder, language="en").fit(["on", "off"], ["a", "b"])
    model.save(tmp_path / "model")
    name = encoder or hub.DEFAULT_CHECKPOINT
    revision = hub.PINNED_REVISIONS.get(name, "abc")
    assert {asked for file, asked in fetched if file != "config.json"} == {revision}
    assert json.loads((tmp_path / "model/manifest.json").read_text())["revisions"] == {
        name: revision
    }


def test_a_byte_level_tokenizer_gives_a_word_its_leading_space(public_data):
    tokenizer = hub.read_tokenizer("FacebookAI/roberta-base").for_single_words()
    assert tokenizer.encode(["restaurant"])[0].tolist() == [tokenizer.id_of("\u0120restaurant")]
    assert "restaurant" in tokenizer.whole_words()
