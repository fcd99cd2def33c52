"""The methods that the SSN paper compares, and its published figures."""

from typing import Any

SETS = {"atis": "ATIS", "snips": "SNIPS"}
FRACTIONS = (0.25, 0.5, 0.75, 1.0)
DYNAMIC, STATIC, FASTTEXT = "DV-SSN(g)", "SV-SSN(g)", "SV-SSN(f)"
STATIC_WORDS = 10_000
NEURAL: dict[str, dict[str, Any]] = {
    "Joint Seq.": {"model": "joint-seq"},
    "attention": {"model": "attention"},
    "slot-gated, full": {"model": "slot-gated-full"},
    "slot-gated, intent": {"model": "slot-gated-intent"},
}
TFIDF: dict[str, dict[str, Any]] = {
    "TF-IDF, logistic": {"model": "tf-idf", "backend": "logistic"},
    "TF-IDF, SVM": {"model": "tf-idf", "backend": "svm"},
}
# Tables II and III, in percent on ATIS and on SNIPS.
PUBLISHED = {
    "Joint Seq.": (92.6, 96.9),
    "attention": (91.1, 96.7),
    "slot-gated, full": (93.6, 97.0),
    "slot-gated, intent": (94.1, 96.8),
    STATIC: (96.08, 96.86),
    FASTTEXT: (95.30, 96.57),
    DYNAMIC: (95.97, 97.43),
}
# Table I.
PUBLISHED_COUNTS = {
    "words": (722, 11_241),
    "intents": (21, 7),
    "tags": (120, 72),
    "training sentences": (4478, 13_084),
    "test sentences": (893, 700),
}
