"""Kim et al.'s Tables 1 and 2: the size of ATIS, and the words that each lexicon adjusts there.

    python -m experiments.kim_tables12 --data DATA/atis --lexicons DATA/lexicons

It takes seconds. Expect 637, 22, 4,978 and 893, and then 53, 9 and 67.
"""

from pathlib import Path

import numpy as np
from absl import app, flags

from experiments.kim_rows import LEXICONS, lexicon_files
from experiments.markdown import table
from experiments.runs import Run
from experiments.trial import frequent_words, splits
from jaxintent.encoders.word_table import MARKERS
from jaxintent.io.datasets import read_dataset
from jaxintent.io.lexicons import read_antonyms, read_related, read_synonyms
from jaxintent.text.vectors import WordVectors
from jaxintent.word_vectors.constraints import constraints_of


def counts(data: str, lexicons: Path) -> dict[str, tuple[int, int]]:
    """Our count and the paper's."""
    train, _ = splits(Run(data, dev_share=0.0))
    words = frequent_words(train)
    vocabulary = WordVectors(words, np.zeros((len(words), 0)))
    files = lexicon_files(lexicons)
    roget = files["related"][0]
    published = {
        "WordNet antonyms": (read_antonyms(files["antonyms"][0]), 53),
        "PPDB antonyms": (read_antonyms(files["antonyms"][1]), 9),
        "PPDB synonyms": (read_synonyms(files["synonyms"][0]), 67),
        "related verbs and nouns (Roget for Macmillan)": (
            read_related(roget, ["verb", "noun"]),
            269,
        ),
        "all related (Roget for Macmillan)": (read_related(roget), 458),
    }
    return {
        "words": (len(words) + len(MARKERS), 637),
        "intents": (len({example.intent for example in train}), 22),
        "training sentences": (len(train), 4978),
        "test sentences": (len(read_dataset(data, split="test")), 893),
        **{
            f"words adjusted by {name}": (
                constraints_of(lexicon, vocabulary).shares[0].words,
                count,
            )
            for name, (lexicon, count) in published.items()
        },
    }


def main(_: list[str]) -> None:
    found = counts(flags.FLAGS.data, Path(str(LEXICONS.value)))
    rows = [[name, f"{ours:,}", f"{theirs:,}"] for name, (ours, theirs) in found.items()]
    print(table(["ATIS", "ours", "published"], rows))


if __name__ == "__main__":
    flags.DEFINE_string("data", None, "ATIS.", required=True)
    flags.mark_flag_as_required(LEXICONS.name)
    app.run(main)
