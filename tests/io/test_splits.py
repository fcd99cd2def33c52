import json

import openpyxl
import pytest

from jaxintent import InputError, read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::jaxintent.errors.DataWarning")

SEEN, HELD = "text,intent\nseen,a\n", "text,intent\nheld,a\n"


@pytest.mark.parametrize(
    "files",
    [
        {"train.csv": SEEN, "test.csv": HELD},
        {"TRAINDATA.csv": SEEN, "testset2.csv": HELD},
        {"latest.csv": SEEN, "Held-out data.csv": HELD},
        {"train_bank.csv": SEEN, "test_bank.csv": HELD},
        {"bank.csv": SEEN, "test_bank.csv": HELD},
        {"Train/test_drive.csv": SEEN, "test/a.csv": HELD},
        {"a.csv": SEEN, "b.csv": "text,intent,split\nheld,a,Test set\n"},
        {"train.csv": "text,intent,partition\nseen,a,\nheld,a,test\n"},
        {"a.csv": SEEN, "test.csv": "text,intent,split\nheld,a,train\n"},
        {"train_test.csv": "text,intent,split\nseen,a,train\nheld,a,test\n"},
        {"a.csv": SEEN, "b.jsonl": '{"text": "held", "intent": "a", "Set": "test"}'},
    ],
)
def test_a_folder_and_its_files_hold_out_the_same_rows(write, files):
    folder = write(files)
    for sources in ([folder], list(folder.iterdir()), [folder / name for name in files]):
        assert read_dataset(*sources).texts == ["seen"]
        assert read_dataset(*sources, split="test").texts == ["held"]


def test_sheets_are_marked_by_name(tmp_path):
    book = openpyxl.Workbook()
    for title, text in (("Orders", "seen"), ("Test data", "held")):
        sheet = book.create_sheet(title)
        sheet.append(["text", "intent"])
        sheet.append([text, "a"])
    book.save(tmp_path / "a.xlsx")
    assert read_dataset(tmp_path / "a.xlsx").texts == ["seen"]
    assert read_dataset(tmp_path / "a.xlsx", split="test").texts == ["held"]


def test_a_guess_is_named_or_refused(write):
    with pytest.warns(UserWarning, match=r"bank_test\.csv: left out of training"):
        assert read_dataset(write({"a.csv": SEEN, "bank_test.csv": HELD}, "one")).texts == ["seen"]
    folder = write({"a.csv": SEEN, "dev_tools.csv": "text,intent\nopen it,tools\n"}, "other")
    with pytest.raises(InputError, match=r"topic to train on\? .*dev_tools\.csv \(valid\)"):
        read_dataset(folder)
    assert read_dataset(folder / "dev_tools.csv", split="train").texts == ["open it"]


def test_a_lone_test_file_can_be_read_but_is_no_training_data(write):
    path = write({"test.csv": HELD}) / "test.csv"
    assert read_dataset(path).texts == ["held"]
    with pytest.raises(InputError, match="no 'train' split here, only test"):
        read_dataset(path, split="train")


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "text,intent,split\nhi,a,tset\n"},
        {"a.csv": "text,intent,set\nhi,a,later\nho,a,test\n"},
        {"a.jsonl": '\n{"text": "hi", "intent": "a", "split": 2}'},
    ],
)
def test_an_unknown_split_value_is_an_error(write, files):
    with pytest.raises(InputError, match=r":2: the split '\w+' is not train, valid or test"):
        read_dataset(write(files))


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "text,intent,split\nhi,a,train\nho,a,Test\n"},
        {
            "train.csv": "text,intent,split\nhi,a,train\nho,a,test\n",
            "valid.csv": "text,intent\nha,a",
        },
        {"a.json": {"train": [["hi", "a"]], "test": [["ho", "a"]], "oos_test": []}},
        {
            "a.jsonl": "\n".join(
                json.dumps({"utt": text, "annot_utt": text, "intent": "a", "partition": split})
                for text, split in (("hi", "train"), ("ho", "test"))
            )
        },
    ],
)
def test_splits_inside_a_file(tmp_path, write, files):
    for source in (write(files), tmp_path / next(iter(files))):
        assert read_dataset(source).texts == ["hi"]
        assert read_dataset(source, default="test").texts == ["ho"]
