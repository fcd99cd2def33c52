import shutil

import pytest

from jaxintent import Entity, Example, InputError, read_dataset
from jaxintent.io.formats.jsonl import write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore::jaxintent.errors.DataWarning")


def nlu(intent):
    return f"nlu:\n- intent: {intent}\n  examples: |\n    - say {intent}\n"


STORIES = """stories:
- story: a trip
  steps:
  - user: |
      go to [Rome](city)
    intent: go
  - action: utter_ok
  - or:
    - {user: fine, intent: agree}
    - intent: deny
"""


def test_all_nlu_files_under_data_are_for_training(write):
    names = {"test.yml": "a", "dev/nlu.yml": "b", "protest.yml": "c", "train.yml": "d"}
    files = {f"data/{name}": nlu(intent) for name, intent in names.items()}
    others = {"data/faq.csv": "question,category\nwhy,x\n", "data/stories.yml": STORIES}
    folder = write({"config.yml": "language: en", **files, **others}, "bot")
    for source in (folder, folder / "data", folder.parent):
        with pytest.warns(UserWarning, match=r"faq\.csv.*left out"):
            assert sorted(read_dataset(source).intents) == list("abcd")
    assert read_dataset(*(folder / name for name in [*files, "data/stories.yml"])).intents == list(
        "abcd"
    )


def test_a_config_beside_tables_makes_no_project(write):
    tables = {f"data/{name}.csv": f"text,intent\n{name},a" for name in ("train", "test")}
    assert read_dataset(write({"config.yml": "rate: 1", **tables})).texts == ["train"]


def test_imports_and_domains_are_followed_once(write, tmp_path):
    folder = write(
        {
            "config.yml": "imports: [skills/pay, skills/pay/]",
            "domain/main.yml": "intents:\n- a\n- button: {use_entities: []}",
            "data/nlu.yml": nlu("a"),
            "skills/pay/config.yml": "imports: [../chat, ../..]",
            "skills/pay/domain.yml": "intents: [no]",
            "skills/pay/data/nlu.yml": nlu("b"),
            "skills/pay/tests/nlu.yml": nlu("held"),
            "skills/chat/nlu.yml": nlu("c"),
            "skills/unused/nlu.yml": nlu("d"),
        },
        "bot",
    )
    data = read_dataset(folder)
    assert sorted(data.intents) == list("abc")
    assert data.definitions.domain_intents == {"a", "button", "no"}
    write_jsonl({"train": data}, tmp_path / "a.jsonl")
    archive = shutil.make_archive(tmp_path / "a", "zip", folder)
    assert read_dataset(tmp_path / "a.jsonl") == read_dataset(archive) == data
    shutil.rmtree(folder / "skills/chat")
    with pytest.raises(InputError, match=r"config\.yml:1: the import '\.\./chat' does not exist"):
        read_dataset(folder)


def test_the_user_lines_of_test_stories_are_the_test_split(write):
    folder = write({"domain.yml": "", "data/nlu.yml": nlu("go"), "tests/test_trip.yml": STORIES})
    expected = [Example("go to Rome", "go", [Entity("city", 6, 10)]), Example("fine", "agree")]
    assert read_dataset(folder).texts == ["say go"]
    for source in (folder, folder / "tests/test_trip.yml"):
        assert list(read_dataset(source, default="test")) == expected
