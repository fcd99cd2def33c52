"""The inputs that Kim et al.'s tables compare, as settings of a run."""

from pathlib import Path
from typing import Any

from absl import flags

LEXICONS = flags.DEFINE_string(
    "lexicons", None, "The folder that holds counter_fitting/ and roget1911/."
)
FRACTIONS = (0.1, 0.2, 0.4, 0.8, 1.0)
GLOVE, UNIT_GLOVE = "GloVe", "unit-length GloVe"
EVERYTHING = "synonyms, antonyms, all related (Roget)"


def lexicon_files(folder: Path) -> dict[str, tuple[str, ...]]:
    pairs = folder / "counter_fitting"
    return {
        "synonyms": (str(pairs / "ppdb_synonyms.txt"),),
        "antonyms": (str(pairs / "wordnet_antonyms.txt"), str(pairs / "ppdb_antonyms.txt")),
        "related": (str(folder / "roget1911" / "22.txt"),),
    }


def enriched_rows(folder: Path) -> dict[str, dict[str, Any]]:
    files = lexicon_files(folder)
    pairs = {"synonyms": files["synonyms"], "antonyms": files["antonyms"]}
    related = {"related": files["related"]}
    verbs_and_nouns = {**related, "parts_of_speech": ("verb", "noun")}
    return {
        "synonyms, antonyms": pairs,
        "related verbs and nouns (Roget)": verbs_and_nouns,
        "synonyms, antonyms, related verbs and nouns (Roget)": pairs | verbs_and_nouns,
        "all related (Roget)": related,
        EVERYTHING: pairs | related,
    }
