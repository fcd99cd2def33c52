"""The inputs that Kim et al.'s tables compare, as settings of a run."""

from pathlib import Path
from typing import Any

from absl import flags

LEXICONS = flags.DEFINE_string(
    "lexicons", None, "The folder that holds counter_fitting/ and roget1911/."
)
FRACTIONS = (0.1, 0.2, 0.4, 0.8, 1.0)
GLOVE, UNIT_GLOVE = "GloVe", "unit-length GloVe"
PLAIN = "no lexicon"
ATTACHED = "GloVe with verb classes attached (Roget)"
PAIRS = "synonyms, antonyms"
VERBS_AND_NOUNS = "related verbs and nouns (Roget)"
PAIRS_VERBS_AND_NOUNS = f"{PAIRS}, {VERBS_AND_NOUNS}"
RELATED = "all related (Roget)"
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
        PAIRS: pairs,
        VERBS_AND_NOUNS: verbs_and_nouns,
        PAIRS_VERBS_AND_NOUNS: pairs | verbs_and_nouns,
        RELATED: related,
        EVERYTHING: pairs | related,
    }


# The paper's Table 3, in percent at each fraction: with fixed vectors, and with updated ones.
PUBLISHED = {
    "one-hot": ("84.77 89.03 92.05 93.73 94.62", "88.02 90.26 93.62 95.41 94.62"),
    GLOVE: ("83.99 89.14 91.60 95.07 94.85", "87.23 91.71 92.72 94.29 95.63"),
    ATTACHED: ("84.88 90.03 92.39 94.62 94.85", "87.68 90.48 94.29 94.85 95.86"),
    PAIRS: ("88.69 91.16 93.51 95.97 95.97", "84.66 90.37 94.18 95.86 96.30"),
    VERBS_AND_NOUNS: ("88.69 91.04 94.06 95.52 95.86", "85.55 89.36 92.72 96.08 96.53"),
    PAIRS_VERBS_AND_NOUNS: ("88.80 91.38 94.51 95.41 96.30", "85.55 90.15 94.85 94.96 95.86"),
    RELATED: ("88.91 91.60 93.28 95.74 96.53", "86.56 89.03 94.74 95.07 95.97"),
    EVERYTHING: ("86.90 91.49 94.06 95.30 96.53", "87.46 90.03 93.73 95.52 97.31"),
}
