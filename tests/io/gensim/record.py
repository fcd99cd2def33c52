"""Has gensim read `ours.*` and write `gensims.*`, for `test_vectors.py`.

gensim does not build on Python 3.14, so this ran once, with gensim 4.4.0 on Python 3.13:

    python tests/io/gensim/record.py

`ours.*` are what `write_vectors` writes for the test's `AWKWARD` vectors. If its output changes,
write them again and run this, to check that gensim still reads them.
"""

from pathlib import Path

from gensim.models import KeyedVectors

for suffix in (".txt", ".bin"):
    ours, binary = Path(__file__).with_name(f"ours{suffix}"), suffix == ".bin"
    vectors = KeyedVectors.load_word2vec_format(str(ours), binary=binary)
    vectors.save_word2vec_format(str(ours.with_stem("gensims")), binary=binary)
