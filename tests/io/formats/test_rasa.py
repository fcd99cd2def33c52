from jaxintent import Entity, Example, Lookup, Pattern, Synonym, read_dataset


def test_unicode_escapes_are_decoded(write):
    lines = r"[Z\u00fcrich](city) \ud83d\ude95", r"C:\users \ud83d"
    text = "# é\nnlu:\n- intent: a\n  examples: |\n" + "".join(f"    - {line}\n" for line in lines)
    data = read_dataset(write({"a.yml": text + '- intent: b\n  examples: ["\\ud83d\\ude95"]'}))
    assert data[0] == Example("Zürich 🚕", "a", [Entity("city", 0, 6)])
    assert data.texts[1:] == [lines[1], "🚕"]


def test_rasa_keeps_strings_and_lines(write):
    items = {
        "intent: no": "read grid[1][2] aloud",
        "intent: faq/bags": '[LA]{"entity": "city", "role": "to", "value": "Los Angeles"} [x](a:b)',
        "synonym: 007": "bond",
        "regex: zip": r"[0-9](\d{4})",
        "lookup: on": "C++",
    }
    text = "nlu:\n" + "".join(f"- {k}\n  examples: |\n    - {v}\n" for k, v in items.items())
    data = read_dataset(write({"a.yml": text}))
    assert data[0] == Example("read grid[1][2] aloud", "no")
    assert data[1].entities == (Entity("city", 0, 2, "Los Angeles", "to"), Entity("a", 3, 4, "b"))
    assert data[1].place.endswith("a.yml:7")
    assert data.definitions.synonyms == (Synonym("007", ("bond",)),)
    assert data.definitions.patterns == (Pattern("zip", r"[0-9](\d{4})"),)
    assert data.definitions.lookups == (Lookup("on", ("C++",)),)
    assert data.definitions.retrieval_intents == {"faq/bags"}
