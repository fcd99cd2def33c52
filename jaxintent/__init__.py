"""Intent detection and slot filling in JAX."""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxintent.errors import InputError as InputError
    from jaxintent.estimators.classifiers import HybridClassifier as HybridClassifier
    from jaxintent.estimators.classifiers import JointClassifier as JointClassifier
    from jaxintent.estimators.classifiers import SSNClassifier as SSNClassifier
    from jaxintent.estimators.classifiers import load as load
    from jaxintent.estimators.sentence_encoder import SentenceEncoder as SentenceEncoder
    from jaxintent.evaluation.comparison import compare as compare
    from jaxintent.evaluation.crossval import cross_validate as cross_validate
    from jaxintent.evaluation.metrics import evaluate as evaluate
    from jaxintent.evaluation.report import write_report as write_report
    from jaxintent.io.datasets import read_dataset as read_dataset
    from jaxintent.io.lexicons import read_lexicon as read_lexicon
    from jaxintent.io.vectors import read_vectors as read_vectors
    from jaxintent.io.vectors import write_vectors as write_vectors
    from jaxintent.text.definitions import Builtin as Builtin
    from jaxintent.text.definitions import Definitions as Definitions
    from jaxintent.text.definitions import Lookup as Lookup
    from jaxintent.text.definitions import Pattern as Pattern
    from jaxintent.text.definitions import Synonym as Synonym
    from jaxintent.text.examples import Dataset as Dataset
    from jaxintent.text.examples import Entity as Entity
    from jaxintent.text.examples import Example as Example
    from jaxintent.text.lexicon import Lexicon as Lexicon
    from jaxintent.text.predictions import Prediction as Prediction
    from jaxintent.text.vectors import WordVectors as WordVectors
    from jaxintent.word_vectors.enrichment import enrich as enrich
    from jaxintent.word_vectors.glove import train_glove as train_glove

# Those imports are the one list of public names. Each is made on first use, so that
# `import jaxintent` does not start JAX.
_HOMES = {
    alias.asname: str(node.module)
    for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
    if alias.asname
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "kernels":
        return import_module("jaxintent.kernels")
    if name not in _HOMES:
        raise AttributeError(f"module 'jaxintent' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "kernels"]
