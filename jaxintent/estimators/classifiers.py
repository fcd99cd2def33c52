"""The three classifiers. Each turns its settings into a call of a recipe."""

from dataclasses import dataclass, fields, replace
from os import PathLike

from jaxintent.encoders.base import Coverage
from jaxintent.encoders.cache import EmbeddingCache
from jaxintent.errors import InputError
from jaxintent.estimators.base import IntentClassifier, chosen
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.pipeline.storage import read_pipeline
from jaxintent.recipes import hybrid, joint, kim, ssn, zeng
from jaxintent.recipes.encoders import UNTRAINED, EncoderSettings, EncoderSource
from jaxintent.text.examples import Texts, checked_texts
from jaxintent.text.lexicon import Lexicon
from jaxintent.training.data import TrainingData
from jaxintent.word_vectors.sources import VectorSource


@dataclass(kw_only=True, eq=False, repr=False)
class _TaggerOptions:
    vectors: VectorSource | None = None
    lexicon: Lexicon | None = None
    epochs: int | None = None
    hidden_size: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    dropout: float | None = None
    patience: int | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class _SSNOptions:
    encoder: EncoderSource | None = None
    vectors: VectorSource | None = None
    vocabulary_size: int | None = None
    hidden_size: int | None = None
    C: float | None = None
    standardise: bool | None = None
    cache: bool | EmbeddingCache = False

    def _cache(self) -> EmbeddingCache | None:
        return EmbeddingCache(on_disk=True) if self.cache is True else self.cache or None


@dataclass(kw_only=True, eq=False, repr=False)
class JointClassifier(_TaggerOptions, IntentClassifier):
    """Word vectors under a BiLSTM, with one head for the intent and one for the slots.

    Args:
        preset: "paper" for the model of Kim et al. (2016); None for the best that we measured.
        vectors: a Hugging Face name, a checkpoint's folder, a vector file, `WordVectors`,
            "learned" (random, with no download), or "one-hot" (with the paper's preset).
        lexicon: synonyms, antonyms and related words to enrich the vectors with.
        update_vectors: with the paper's preset, train the word vectors too.
        epochs, hidden_size, batch_size, learning_rate, dropout: None leaves the preset's value.
        patience: stop after this many epochs with no gain on the validation set.
        language, out_of_scope, refusal_rate, duckling, infer_kinds, seed, progress:
            see `IntentClassifier`.
    """

    kind = "joint"
    preset: str | None = None
    update_vectors: bool = False

    def _train(self, data: TrainingData) -> Pipeline:
        if _is_paper(self.preset):
            return kim.train_kim(data, chosen(self, kim.DEFAULTS))
        return joint.train_joint(data, chosen(self, joint.DEFAULTS))


@dataclass(kw_only=True, eq=False, repr=False)
class SSNClassifier(_SSNOptions, IntentClassifier):
    """Intents from a frozen sentence encoder and an SVM. Nothing in it is random.

    Args:
        preset: "paper" for the model of Zeng, Chow and Zhang, over a BiLSTM `encoder`.
        encoder, vectors, vocabulary_size, hidden_size, seed: as for `SentenceEncoder`.
        C: the SVM's penalty. standardise: whether to scale the features. None leaves the preset's.
        cache: keep the training texts' vectors on disk, so that the next fit encodes only new ones.
        language, out_of_scope, refusal_rate, duckling, progress: see `IntentClassifier`.
    """

    kind = "ssn"
    preset: str | None = None

    def coverage(self, X: Texts) -> Coverage:
        """How many of the texts' words have a vector, and how many words there are."""
        encoder = self._pipeline.encoder
        assert encoder
        return encoder.coverage(checked_texts(X))

    def _train(self, data: TrainingData) -> Pipeline:
        encoder = chosen(self, EncoderSettings())
        if _is_paper(self.preset):
            return zeng.train_zeng(data, encoder, chosen(self, zeng.DEFAULTS), self._cache())
        svm = chosen(self, ssn.defaults(encoder))
        return ssn.train_ssn(data, ssn.with_encoder(data, encoder, self._cache()), svm)


@dataclass(kw_only=True, eq=False, repr=False)
class HybridClassifier(_TaggerOptions, _SSNOptions, IntentClassifier):
    """`SSNClassifier` and `JointClassifier` together. Their docstrings have the settings.

    The joint half is trained where the data has slots, or where one of its settings is given.
    `vectors` also goes to a BiLSTM `encoder`, and `hidden_size` to "untrained-bilstm".

    Attributes:
        ssn_, joint_: each half as a classifier of its own. `joint_` may be None.
        joint_weight_: the joint half's share in the intent, from 0 to 1.
    """

    kind = "hybrid"

    @property
    def joint_weight_(self) -> float:
        return fusion.tagger_weight if (fusion := self._pipeline.fusion) else 0.0

    @property
    def ssn_(self) -> IntentClassifier:
        whole = self._pipeline
        calibration = whole.fusion.head if whole.fusion else whole.calibration
        half = replace(whole, kind="ssn", tagger=None, fusion=None, calibration=calibration)
        return _wrapped(half, self.get_params())

    @property
    def joint_(self) -> IntentClassifier | None:
        if not (half := self._pipeline).tagger:
            return None
        if half.fusion:  # Otherwise the tagger is a small bot's, and needs the head's intent.
            half = replace(half, head=None, fusion=None, calibration=half.fusion.tagger)
        return _wrapped(replace(half, kind="joint"), self.get_params())

    def _train(self, data: TrainingData) -> Pipeline:
        encoder, tagger = chosen(self, EncoderSettings()), chosen(self, joint.DEFAULTS)
        asked = {f.name for f in fields(_TaggerOptions) if getattr(self, f.name) is not None}
        if encoder.is_bilstm:
            asked.discard("vectors")
        else:
            encoder = replace(encoder, vectors=None)
        if encoder.encoder != UNTRAINED:
            encoder = replace(encoder, hidden_size=None)
        svm, slots = chosen(self, ssn.defaults(encoder)), data.has_slots
        untrained = ssn.with_encoder(data, encoder, self._cache())
        return hybrid.train_hybrid(data, untrained, svm, tagger if asked or slots else None)


CLASSIFIERS: dict[str, type[IntentClassifier]] = {
    kind.kind: kind for kind in (HybridClassifier, JointClassifier, SSNClassifier)
}


def load(folder: str | PathLike[str], duckling: str | None = None) -> IntentClassifier:
    """The model that `save` or `jaxintent train` wrote. It needs no network.

    `duckling` is the URL of a Duckling server, for the values of built-in kinds.
    """
    pipeline, settings = read_pipeline(folder, duckling)
    return _wrapped(pipeline, settings | {"duckling": duckling})


def _wrapped(pipeline: Pipeline, settings: dict) -> IntentClassifier:
    kind = CLASSIFIERS[pipeline.kind]
    names = {field.name for field in fields(kind)}
    return kind(**{k: v for k, v in settings.items() if k in names}).wrapping(pipeline)


def _is_paper(preset: str | None) -> bool:
    if preset not in (None, "paper"):
        raise InputError(f"there is no preset {preset!r}; the one preset is 'paper'")
    return bool(preset)
