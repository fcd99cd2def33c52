import pytest

from jaxintent import InputError, read_dataset


def test_a_stray_quote_joins_no_rows(write):
    rows = 'text,intent\n"hello,greet\nstop,halt\nsize 9",buy\n'
    folder = write({"a.csv": rows, "a.tsv": rows.replace(",", "\t")})
    assert read_dataset(folder / "a.tsv").intents == ["greet", "halt", "buy"]
    with pytest.raises(InputError, match=r"a\.csv:2: a quote here joins several rows"):
        read_dataset(folder / "a.csv")


@pytest.mark.parametrize("text", ["Hi,\nbook it", "Hi, Bob\npay 1,000\nnow"])
def test_a_quoted_text_may_have_several_lines(write, text):
    assert read_dataset(write({"a.csv": f'text,intent\n"{text}",a\n'})).texts == [text]
