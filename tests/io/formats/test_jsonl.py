from jaxintent import read_dataset


def test_a_list_with_numbers_for_intents_is_read_beside_other_files(write):
    folder = write({"a.json": [{"text": "pay", "intent": 3}], "b.csv": "text,intent\nhi,greet"})
    assert read_dataset(folder).intents == ["3", "greet"]
