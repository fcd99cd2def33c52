import csv
import gzip
import io
import random

import pytest

from jaxintent.errors import InputError
from jaxintent.io.lexicons import read_antonyms, read_lexicon, read_related, read_synonyms, wordnet
from jaxintent.io.lexicons.word_lists import read_similarities, read_word_list
from jaxintent.io.lexicons.wordnet import read_wordnet

PPDB = """\
[NN] ||| cab ||| taxi ||| PPDB2.0Score=4.1 Abstract=0 ||| 0-0 ||| Equivalence
[JJ] ||| early ||| late ||| PPDB2.0Score=3.0 ||| 0-0 ||| Exclusion
[NN] ||| cab ||| vehicle ||| PPDB2.0Score=2.2 ||| 0-0 ||| ForwardEntailment
[VP] ||| set off ||| leave ||| PPDB2.0Score=3.3 ||| 0-0 1-0 ||| Equivalence
"""
ROGET = """\
A preface, with commas, that is no head.
%
SECTION V. GADGETS, WIDGETS
%
     #1. [Things that glow] Lamp.-- N. lamp, torch[obs3], night light; bulb &c.
(glass) 2a; glim|!, lamp; "lead, kindly, light" [Henry V. Act I].
     [Parts], wick, lamp-
shade.
<--  p.  1, bottom  -->
     V. glow, shine &c. n.; light up. Adj. lit &c. v.; bright.
     Phr. lights, out.

%
2. GLASS, SAND
%
     #2a. Glass. {opp. 1} -- pane, lens.
     Adv. clearly.
     Int. look!

End of the Project Gutenberg EBook, licence, terms
"""
WORDNET = {
    "noun": """\
  1 A licence, in numbered lines.
00000010 06 n 01 vehicle 0 002 ~ 00000020 n 0000 ~ 00000030 n 0000 | it carries
00000020 06 n 03 cab 0 taxi 0 hired_car 0 001 @ 00000010 n 0000 | for hire
00000030 06 n 01 tram 0 001 @ 00000010 n 0000 | on rails
""",
    "verb": """\
00000010 38 v 02 go 0 depart 0 001 ! 00000020 v 0201 01 + 02 00 | to leave
00000020 38 v 01 arrive 0 001 ! 00000010 v 0102 01 + 02 00 | to come
""",
    "adj": """\
00000010 00 a 01 quick 0 001 & 00000020 s 0000 | fast
00000020 00 s 01 zippy(a) 0 001 & 00000010 a 0000 | lively
""",
    "adv": "00000010 02 r 01 soon 0 000 | shortly\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="words.txt"):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return save


@pytest.fixture
def database(tmp_path):
    (tmp_path / "dict").mkdir()
    for part, text in WORDNET.items():
        (tmp_path / "dict" / f"data.{part}").write_text(text)
    return tmp_path / "dict"


@pytest.mark.parametrize(
    "text",
    [
        "cab taxi \nMay  may",
        "\ufeff# my pairs\r\n\r\ncab\ttaxi\r\nMay\tmay\r\n",
        'word1,word2\n"cab","taxi"\n,\nMay, may,\n',
        "\tword1\tword2\n0\tcab\ttaxi\n1\tMay\tmay\n",
        "word1,note,word2,by\ncab,,taxi\nMay,a month,may,me\n",
        "My synonyms\nExported today,,\n\nword1,word2\ncab,taxi\nMay,may\n",
        "word1,word2,note\ncab,taxi,for hire; by meter\nMay,may\n",
        "sep=;\nWord;Synonym\ncab;taxi\n;;\nMay;may\n",
    ],
)
def test_pairs_as_people_save_them(saved, text):
    lexicon = read_synonyms(saved(text))
    assert (lexicon.synonyms, lexicon.name) == ([("cab", "taxi"), ("May", "may")], "words.txt")


def test_self_pairs_repeats_phrases_and_numbers_are_kept(saved):
    lexicon = read_antonyms(saved("a a\na a\nlog in,log out\n1,000 1000\n"))
    assert lexicon.antonyms == [("a", "a"), ("a", "a"), ("log in", "log out"), ("1,000", "1000")]


@pytest.mark.parametrize("separator", ",;\t ")
def test_random_pairs_survive_a_csv_writer(saved, separator):
    choose = random.Random(0).choices
    pairs = [tuple("".join(choose("abÉ猫'\"-", k=4)) for _ in "12") for _ in range(200)]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(pairs)
    assert read_synonyms(saved(text.getvalue(), "pairs.csv.gz")).synonyms == pairs


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_synonyms, "a b\n\nc d e\n", ":3: expected two words, found 3"),
        (read_synonyms, "a b\nc\n", ":2: expected two words, found 1"),
        (read_synonyms, "\n", "no word pairs"),
        (read_synonyms, "[NN] ||| a ||| b ||| p=1 ||| 0-0\n", ":1: expected PPDB 2.0"),
        (read_antonyms, PPDB.splitlines()[0], "no Exclusion pairs"),
        (read_related, "a b\nmotion: go run\n", ":2: 'motion' is not a part of speech"),
        (read_related, "go\nrun\n", "no class of two or more"),
        (read_similarities, "a b 1\nc d\n", ":2: expected two words and a score"),
        (read_similarities, "a b 1\nc d nan\n", ":2: 'nan' is not a score"),
        (read_similarities, "word2 POS score\na N 1\n", ":1: expected two words and a score"),
        (read_synonyms, "word1 word2\nlog in enter\n", ":2: expected two words, found 3"),
        (read_word_list, "", "no words"),
    ],
)
def test_faults_are_named_with_their_line(saved, read, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


def test_other_encodings_are_refused(tmp_path):
    (tmp_path / "a.txt").write_text("café bar", "utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_synonyms(tmp_path / "a.txt")


@pytest.mark.parametrize("name", ["ppdb-2.0-s-lexical", "ppdb.gz"])
def test_raw_ppdb(saved, name):
    assert read_synonyms(saved(PPDB, name)).synonyms == [("cab", "taxi"), ("set off", "leave")]
    assert read_antonyms(saved(PPDB, name)).antonyms == [("early", "late")]


def test_classes_and_their_parts_of_speech(saved):
    path = saved("verb: go run\nN.\tcab taxi\nAdjective,quick,very fast\nn north; up, top\n")
    verbs, unmarked = ["go", "run"], ["n north", "up", "top"]
    assert read_related(path).related == [verbs, ["cab", "taxi"], ["quick", "very fast"], unmarked]
    assert read_related(path, ["verb"]).related == [verbs, unmarked]
    with pytest.raises(InputError, match="'verbs' is not a part of speech"):
        read_related(path, ["verbs"])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_roget_gives_single_words_by_head_and_part_of_speech(saved, ending):
    path = saved(ROGET.replace("\n", ending))
    nouns = [["lamp", "torch", "bulb", "glim", "wick", "lamp-shade"], ["pane", "lens"]]
    others = [["glow", "shine"], ["lit", "bright"]]
    assert read_related(path).related == [nouns[0], *others, nouns[1], ["clearly"]]
    assert read_related(path, {"noun"}).related == nouns


def test_wordnet_relations(database):
    lexicon = read_wordnet(database.parent)
    assert lexicon.synonyms == [("cab", "taxi"), ("go", "depart")]
    assert lexicon.antonyms == [("depart", "arrive"), ("arrive", "depart")]
    assert lexicon.related == [["vehicle", "cab", "taxi", "tram"], ["quick", "zippy"]]


def test_wordnet_is_looked_for(database, tmp_path, monkeypatch):
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", tmp_path / "absent")
    monkeypatch.setenv("JAXINTENT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("WNSEARCHDIR", str(database))
    expected = read_wordnet()
    monkeypatch.delenv("WNSEARCHDIR")
    with pytest.raises(InputError, match="jaxintent download wordnet"):
        read_wordnet()
    (tmp_path / "cache/lexicons/wordnet").mkdir(parents=True)
    database.rename(tmp_path / "cache/lexicons/wordnet/dict")
    assert read_wordnet() == expected


@pytest.mark.parametrize(("end", "message"), [(-45, "data.noun:4: "), (-55, "leads nowhere")])
def test_a_cut_wordnet_is_refused(database, end, message):
    (database / "data.noun").write_text(WORDNET["noun"][:end])
    with pytest.raises(InputError, match=message):
        read_wordnet(database)


def test_lexicons_add_up_and_keep_their_names(saved, database):
    lexicon = read_lexicon(
        synonyms=[saved("a b", "s.txt")],
        antonyms=str(saved("a z", "a.txt")),
        related=[saved("noun: a c\nverb: d e", "r.txt")],
        wordnet=database,
        parts_of_speech=["noun"],
    )
    assert [source.name for source in lexicon.sources] == ["s.txt", "a.txt", "r.txt", "WordNet"]
    assert lexicon.related == [["a", "c"], ["vehicle", "cab", "taxi", "tram"]]
    assert not read_lexicon()


def test_a_word_list_may_carry_counts(saved):
    words = read_word_list(saved("the 120\n,\n\n#\nNew York\t7\n1990\n"))
    assert words == ["the", ",", "#", "New York", "1990"]


@pytest.mark.parametrize(
    "text",
    [
        "cab taxi 9.5\nup down 1\n",
        ",score,word1,word2\n0,9.5,cab,taxi\n1,1,up,down\n",
        "Word 1;Word 2;Human (mean)\ncab;taxi;9,5\nup;down;1\n",
        "word1\tword2\tPOS\tSimLex999\tSD\ncab\ttaxi\tN\t9.5\t0.3\nup\tdown\tA\t1\t0.2\n",
    ],
)
def test_similarities(saved, text):
    assert read_similarities(saved(text)) == [("cab", "taxi", 9.5), ("up", "down", 1)]


def test_counter_fittings_files(public_data):
    folder = public_data / "lexicons" / "counter_fitting"
    assert len(read_word_list(folder / "vocabulary.txt")) == 76_427
    assert len(read_similarities(folder / "SimLex-999.txt")) == 999
    for name in ("ppdb_synonyms.txt", "ppdb_antonyms.txt", "wordnet_antonyms.txt"):
        lines = (folder / name).read_text().splitlines()
        assert read_synonyms(folder / name).synonyms == [tuple(line.split()) for line in lines]


def test_the_published_roget(public_data):
    lexicon = read_related(public_data / "lexicons" / "roget1911" / "22.txt", ["noun"])
    assert 1_030 < len(lexicon.related) <= 1_043
    assert not {"adj", "obs", "Lat", "Phr", "Gutenberg"} & set().union(*lexicon.related)


@pytest.mark.skipif(not wordnet.SYSTEM_FOLDER.exists(), reason="needs Debian's wordnet-base")
def test_the_published_wordnet():
    lexicon = read_wordnet(wordnet.SYSTEM_FOLDER)
    assert ("hot", "cold") in lexicon.antonyms
    assert ("car", "automobile") in lexicon.synonyms
    assert any({"breakfast", "lunch"} <= set(words) for words in lexicon.related)


def test_a_pair_that_looks_like_a_header_hides_no_pair_above_it(saved):
    lexicon = read_antonyms(saved("hot cold\nsynonym antonym\n"))
    assert lexicon.antonyms == [("hot", "cold"), ("synonym", "antonym")]
