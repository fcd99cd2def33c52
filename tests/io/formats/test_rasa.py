from jaxintent import Entity, Example, read_dataset


def test_unicode_escapes_are_decoded(write):
    lines = r"[Z\u00fcrich](city) \ud83d\ude95", r"C:\users \ud83d"
    text = "nlu:\n- intent: a\n  examples: |\n" + "".join(f"    - {line}\n" for line in lines)
    data = read_dataset(write({"a.yml": text + '- intent: b\n  examples: ["\\ud83d\\ude95"]'}))
    assert data[0] == Example("Zürich 🚕", "a", [Entity("city", 0, 6)])
    assert data.texts[1:] == [lines[1], "🚕"]
