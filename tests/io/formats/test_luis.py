import pytest

from jaxintent import Entity, read_dataset


def label(name, *children):
    return {"entity": name, "startPos": 0, "endPos": 3, "children": children}


def test_the_parent_of_a_nested_entity_is_its_role(write):
    labels = [label("From", label("Town")), label("Return", label("To", label("Town")))]
    app = {"utterances": [{"text": "Rome", "intent": "go", "entities": labels}]}
    assert read_dataset(write({"a.json": app}))[0].entities == (
        Entity("Town", 0, 4, role="From"),
        Entity("Town", 0, 4, role="To", group="Return"),
    )


@pytest.mark.parametrize("wrap", [list, lambda rows: {"LabeledTestSetUtterances": rows}])
def test_none_is_out_of_scope_in_a_batch_test(write, wrap):
    batch = wrap([{"text": "sing", "intent": "None", "entities": []}])
    assert read_dataset(write({"a.json": batch})).intents == ["nlu_fallback"]
