import openpyxl
import pytest

from jaxintent import Example, InputError, read_dataset


def test_a_stray_quote_joins_no_rows(write):
    rows = 'text,intent\n"hello,greet\nstop,halt\nsize 9",buy\n'
    folder = write({"a.csv": rows, "a.tsv": rows.replace(",", "\t")})
    assert read_dataset(folder / "a.tsv").intents == ["greet", "halt", "buy"]
    with pytest.raises(InputError, match=r"a\.csv:2: a quote here joins several rows"):
        read_dataset(folder / "a.csv")


@pytest.mark.parametrize("text", ["Hi,\nbook it", "Hi, Bob\npay 1,000\nnow"])
def test_a_quoted_text_may_have_several_lines(write, text):
    assert read_dataset(write({"a.csv": f'text,intent\n"{text}",a\n'})).texts == [text]


def test_every_cell_is_a_string(tmp_path, write):
    rows = [("null", "NA"), ("nan", "None"), ("one", "1"), ("first", "01")]
    write({"a.csv": "text,intent\n" + "\n".join(map(",".join, rows))})
    book = openpyxl.Workbook()
    for row in [("A title",), (), ("Text", "Intent"), *rows[:2], ("one", 1), ("first", 1)]:
        book.active.append(row)
    book.active["B7"].number_format = "00"
    book.create_sheet("notes").append(["nothing"])
    book.save(tmp_path / "a.xlsx")
    for name in ("a.csv", "a.xlsx"):
        assert [(e.text, e.intent) for e in read_dataset(tmp_path / name)] == rows


def test_other_columns_and_encodings_are_options(tmp_path, write):
    (tmp_path / "a.csv").write_bytes("Frage;Absicht\nschön;gut\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.csv:2: this is not UTF-8.*--encoding"):
        read_dataset(tmp_path)
    named = read_dataset(tmp_path, encoding="cp1252", text_column="frage", intent_column="Absicht")
    assert list(named) == [Example("schön", "gut")]
    write({"a.csv": "gut,fine\n"})
    assert list(read_dataset(tmp_path, text_column="2", intent_column="1")) == [
        Example("fine", "gut")
    ]
