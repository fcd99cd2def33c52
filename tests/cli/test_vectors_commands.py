import pytest
from click.testing import CliRunner

from jaxintent import read_vectors
from jaxintent.cli.demo import ASSISTANT_DATA
from jaxintent.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "v.txt": "on 1 0.1\noff 1 0.9\ncheap 0 1\nlow -1 0.5\nspare 1 -1\n",
        "synonyms.txt": "cheap low\ncheap gone\n",
        "antonyms.txt": "on off\n",
        "words.txt": "on\noff\ncheap\nlow\n",
        "others.txt": "gone\n",
        "judged.txt": "cheap low 9\non off 1\non low 0\nno such 5\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return lambda line, *more: CliRunner().invoke(main, [*line.split(), *map(str, more)])


def test_enrich_reports_and_inspect_shows_the_gain(run):
    lexicons = "--synonyms synonyms.txt --antonyms antonyms.txt"
    report = run(f"enrich v.txt --out e.txt --vocabulary words.txt {lexicons}").stdout
    assert (
        "synonyms.txt (synonyms): 2 words adjusted by 1 pairs; dropped 1 with no vector" in report
    )
    assert "0.447 -> 1.000" in report and "1 pairs left another term" in report
    assert list(read_vectors("e.txt").words) == ["on", "off", "cheap", "low"]
    assert run("inspect v.txt cheap --count 1").stdout == "cheap: off 0.669\n"
    assert run("inspect e.txt cheap").stdout.startswith("cheap: low")
    assert "0.500, on 3 of 4" in run("inspect v.txt --simlex judged.txt").stdout
    assert "1.000, on 3 of 4" in run("inspect e.txt --simlex judged.txt").stdout


def test_enrich_takes_a_checkpoints_whole_words(run, checkpoint):
    assert run("enrich --out e.safetensors --antonyms antonyms.txt", checkpoint).exit_code == 0
    vectors = read_vectors("e.safetensors")
    assert vectors["on"] @ vectors["off"] < 0.01
    assert "light" in vectors and "##s" not in vectors


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("enrich v.txt --out e.txt", "name a lexicon"),
        ("enrich v.txt --out v.txt --antonyms antonyms.txt", "would replace"),
        ("enrich gone.txt --out e.txt --antonyms antonyms.txt", "no such file"),
        ("enrich v.txt --out e.txt --antonyms antonyms.txt --vocabulary others.txt", "none of"),
        ("inspect v.txt gone", "no vector for 'gone'"),
    ],
)
def test_bad_input(run, line, message):
    result = run(line)
    assert result.exit_code == 2 and message in result.stderr


def test_train_on_ones_own_glove_with_a_lexicon(run):
    assert run("glove --out g.txt --size 8 --epochs 2 --on-spaces", ASSISTANT_DATA).exit_code == 0
    options = "--preset paper --vectors g.txt --antonyms antonyms.txt --epochs 1 --hidden-size 8"
    result = run(f"train --out m {options}", ASSISTANT_DATA)
    assert result.exit_code == 0 and "antonyms.txt (antonyms): 2 words adjusted" in result.stdout
