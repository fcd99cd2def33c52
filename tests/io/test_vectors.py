import gzip
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from safetensors.numpy import save_file

from jaxintent.errors import DataWarning, InputError
from jaxintent.io.vectors import is_vector_path, read_vectors, write_vectors
from jaxintent.text.vectors import WordVectors

pytestmark = pytest.mark.filterwarnings("error::jaxintent.errors.DataWarning")
NAMES = ["v.txt", "v.vec.gz", "v.bin", "v.bin.gz", "v.safetensors"]
AWKWARD = WordVectors(
    ["May", "é猫", '#"1.-', "no\N{NO-BREAK SPACE}break", "next\x85line", "42"],
    np.array(
        [
            [1, 0, -1],
            [0.1, 1 / 3, -2 / 7],
            [1e-30, -3e-7, 1e-5],
            [3e30, -1e16, 16_777_216],
            np.frombuffer(b" \n\n?\n  ?\r\n\0?", "<f4"),  # These bytes look like separators.
            [42, 123456.79, -0.5],
        ],
        np.float32,
    ),
)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="v.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def rows(vectors):
    return dict(zip(vectors.words, vectors.vectors.tolist(), strict=True))


def random_vectors(seed, count=300):
    random = np.random.default_rng(seed)
    shape = count, random.integers(1, 9)
    table = random.normal(size=shape) * 10.0 ** random.integers(-30, 30, shape)
    letters = list('aZé猫#"1.-\N{NO-BREAK SPACE}\x85')
    words = [f"{row}{''.join(random.choice(letters, row % 4))}" for row in range(count)]
    return WordVectors(list(dict.fromkeys(words)), table[: len(set(words))].astype(np.float32))


@pytest.mark.parametrize("header", ["", "2 2\n"])
@pytest.mark.parametrize("body", ["cat 1 0\n. . . 0 1\n", ". . . 0 1\ncat 1 0"])
def test_the_last_fields_are_the_numbers(saved, header, body):
    assert rows(read_vectors(saved(header + body))) == {"cat": [1, 0], ". . .": [0, 1]}


@pytest.mark.parametrize(
    "content",
    [
        "May 1 0\nmay 0 1\n",
        "\ufeff2 2\r\nMay 1 0 \r\n\r\nmay 0 1 \r\n",
        "\ufeffMay\t1\t0\nmay\t0 1\n\n",
        "  May  +1.  0e0\nmay .0 1E+0",
    ],
)
def test_case_is_kept_however_the_file_is_spaced(saved, content):
    vectors = read_vectors(saved(content))
    assert rows(vectors) == {"May": [1, 0], "may": [0, 1]}
    assert vectors.vectors.dtype == np.float32


def test_a_word_may_be_a_number_or_a_hash(saved):
    assert read_vectors(saved("1990 1 0\nnan 0 1\n# 1 1\n")).words == ["1990", "nan", "#"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("dog 1", "expected 2 numbers, found 1"),
        ("dog", "expected 2 numbers, found 0"),
        ("dog  1", "expected 2 numbers, found 1"),
        ("dog 1 0 1", "expected 2 numbers, found 3"),
        ("hot dog 1", "'dog' is not one"),
        ("dog 0,5 1", "'0,5' is not one"),
        ("dog nan 1", "NaN or infinity"),
        ("dog inf -inf", "NaN or infinity"),
        ("dog 1e39 1", "NaN or infinity"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(saved, row, cause):
    with pytest.raises(InputError, match=f"v.txt:3: .*{cause}"):
        read_vectors(saved(f"cat 1 0\n\n{row}\nemu 1 1\n"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no vectors"),
        (b"5 2\n", "no vectors"),
        (b"cat,1,0\n", ":1: expected a word and its numbers"),
        (b"cat 1 0\rdog 0 1\r", ":1: lines must end"),
        (b"cat 1 0\ncaf\xe9 0 1\n", ":2: this is not UTF-8"),
        ("cat 1 0\n".encode("utf-16"), ":1: this is not UTF-8"),
    ],
)
def test_other_files_are_refused(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_vectors(saved(content))


def test_zero_rows_and_repeats_go_with_one_warning(saved):
    with pytest.warns(DataWarning, match=r"zeros \('pad'\) and repeated words \('cat'\)") as caught:
        vectors = read_vectors(saved("cat 1 0\npad 0 0\ncat 0 1\ndog 1 -1\n"))
    assert rows(vectors) == {"cat": [1, 0], "dog": [1, -1]}
    assert len(caught) == 1


def test_a_cut_file_is_noticed_even_where_its_end_is_not_wanted(saved):
    with pytest.warns(DataWarning, match="says 3 words, but there are 2"):
        read_vectors(saved("3 2\ncat 1 0\ndog 0 1\n"), {"cat"})
    with pytest.raises(InputError, match=":2: expected 2"):
        read_vectors(saved("cat 1 0\ndog 0."), {"cat"})


@pytest.mark.parametrize("name", NAMES)
def test_only_wanted_and_first_rows_are_kept(tmp_path, name):
    path = tmp_path / name
    words = ["the", "of", "May", "cat", "may", "Oslo", "oslo"]
    write_vectors(WordVectors(words, np.arange(14.0).reshape(7, 2)), path)
    assert rows(read_vectors(path, {"may", "emu"})) == {"May": [4, 5], "may": [8, 9]}
    assert read_vectors(path, ["Oslo"], first=1).words == ["the", "Oslo"]
    assert read_vectors(path, first=2, progress=True).words == ["the", "of"]
    assert read_vectors(path, set()).vectors.shape == (0, 2)


def test_wanted_words_match_whole_and_other_numbers_are_not_parsed(saved):
    path = saved("new 1 0\nemu x y\nNew York 0 1\n. . . 1 1\n. 2 2\n")
    assert rows(read_vectors(path, {"new york", "."})) == {"New York": [0, 1], ".": [2, 2]}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", NAMES)
def test_what_is_written_reads_back_exactly(tmp_path, name, seed):
    vectors, plain = random_vectors(seed), tmp_path / "plain"
    write_vectors(vectors, tmp_path / name)
    assert rows(read_vectors(tmp_path / name)) == rows(vectors)
    plain.touch()
    assert (tmp_path / name).stat().st_mode == plain.stat().st_mode


@pytest.mark.parametrize("suffix", [".txt", ".bin"])
def test_gensim_reads_ours_and_we_read_gensims(tmp_path, suffix):
    """gensim once read `ours` and wrote what it found to `gensims`; see `gensim/record.py`."""
    recorded = Path(__file__).parent / "gensim"
    write_vectors(AWKWARD, tmp_path / f"v{suffix}")
    assert (tmp_path / f"v{suffix}").read_bytes() == (recorded / f"ours{suffix}").read_bytes()
    assert rows(read_vectors(recorded / f"gensims{suffix}")) == rows(AWKWARD)


def test_spaces_become_underscores_except_in_safetensors(tmp_path):
    vectors = WordVectors(["a b", "a_b", "c\nd"], np.eye(3))
    with pytest.warns(DataWarning, match="'a b'"):
        write_vectors(vectors, tmp_path / "v.txt")
    assert read_vectors(tmp_path / "v.txt").words == ["a_b_", "a_b", "c_d"]
    write_vectors(vectors, tmp_path / "v.safetensors")
    assert read_vectors(tmp_path / "v.safetensors").words == vectors.words


def test_safetensors_are_mapped_not_copied(tmp_path):
    write_vectors(random_vectors(0), tmp_path / "v.safetensors")
    table = read_vectors(tmp_path / "v.safetensors").vectors
    while not isinstance(table, np.memmap):
        assert not table.flags.owndata
        table = table.base


def test_nan_is_never_written(tmp_path):
    with pytest.raises(InputError, match="'dog' holds NaN"):
        write_vectors(WordVectors(["cat", "dog"], np.array([[1], [np.nan]])), tmp_path / "v.txt")
    assert not list(tmp_path.iterdir())


def test_zips_are_read_in_place(tmp_path):
    path = tmp_path / "v.zip"
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", "cat 1 0\n")
        archive.writestr("__MACOSX/._a.txt", "?")
    assert read_vectors(path).words == ["cat"]
    with ZipFile(path, "a") as archive:
        archive.writestr("more/b.txt", "dog 1 0 1\n")
    assert read_vectors(f"{path}/more/b.txt").words == ["dog"]
    for unclear in (path, path / "c.txt"):
        with pytest.raises(InputError, match=r"holds a\.txt, more/b\.txt; name one"):
            read_vectors(unclear)
    assert is_vector_path(str(path)) and is_vector_path(f"{path}/a.txt")
    assert not is_vector_path(str(tmp_path)) and not is_vector_path("someone/some-model")


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_cut_binary_file_is_refused(tmp_path, saved, name):
    write_vectors(random_vectors(0), tmp_path / name)
    with pytest.raises(InputError, match="cut short"):
        read_vectors(saved((tmp_path / name).read_bytes()[:-30], name))


def test_binary_files_of_other_kinds_are_named(tmp_path, saved):
    with pytest.raises(InputError, match="fastText model"):
        read_vectors(saved(gzip.compress(b"\xba\x16O/\x0c\0\0\0"), "cc.en.bin.gz"))
    with pytest.raises(InputError, match="not word2vec binary"):
        read_vectors(saved(b"PK\x03\x04", "pytorch_model.bin"))
    with pytest.raises(InputError, match="row 1: the vector of 'cat' holds NaN"):
        read_vectors(saved(b"1 1\ncat " + np.float32("nan").tobytes(), "v.bin"))
    save_file({"weight": np.eye(2)}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="not word vectors"):
        read_vectors(tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="No such file"):
        read_vectors(tmp_path / "missing.safetensors")


def test_text_named_bin_is_still_text(saved):
    assert rows(read_vectors(saved("1 2\ncat 1.0 0.50\n", "v.bin"))) == {"cat": [1, 0.5]}


def test_reading_vectors_does_not_import_jax():
    check = "import sys, jaxintent.io.vectors; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("glove.6B.200d.atis.txt", (915, 200)),
        ("glove.840B.300d.first100.zip", (100, 300)),
        ("wiki.en.first99.vec", (99, 300)),
    ],
)
def test_published_vectors(public_data, name, shape):
    vectors = read_vectors(public_data / "vectors" / name)
    assert vectors.vectors.shape == shape
    assert "the" in vectors
