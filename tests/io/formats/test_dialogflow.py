from jaxintent import Lookup, Pattern, read_dataset


def test_names_like_list_files_and_regexp_entities(write):
    chunks = [{"text": "X12", "alias": "code", "meta": "@log_entries_id"}]
    agent = {
        "agent.json": {"language": "en"},
        "intents/show_usersays_all.json": {"name": "show"},
        "intents/show_usersays_all_usersays_en.json": [{"data": chunks}],
        "entities/log_entries_id.json": {"name": "log_entries_id", "isRegexp": True},
        "entities/log_entries_id_entries_en.json": [{"value": r"^X\d+$"}],
    }
    data = read_dataset(write(agent))
    assert data.intents == ["show"]
    assert data.definitions.lookups == (Lookup("code", (), closed=True),)
    assert data.definitions.patterns == (Pattern("code", r"X\d+"),)
