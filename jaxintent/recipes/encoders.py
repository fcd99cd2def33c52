"""Opens a sentence encoder of any kind by its name or path."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from jaxintent.encoders.base import Encoder
from jaxintent.encoders.bilstm_max import BiLSTMMax
from jaxintent.encoders.transformer import Transformer
from jaxintent.errors import InputError, check_whole
from jaxintent.io.checkpoints.hub import DEFAULT_CHECKPOINT, checkpoint_file
from jaxintent.io.checkpoints.infersent import read_infersent
from jaxintent.io.checkpoints.transformers import read_transformer
from jaxintent.io.model_folder import MANIFEST
from jaxintent.nets.bilstm_max import PAPER_UNITS, Weights, random_weights
from jaxintent.nets.transformer import TransformerConfig
from jaxintent.word_vectors.sources import VectorSource, open_bilstm_words

UNTRAINED = "untrained-bilstm"
type EncoderSource = str | PathLike[str]


@dataclass(frozen=True)
class EncoderSettings:
    """What a user can choose, checked as it is made. `SentenceEncoder` describes each."""

    encoder: EncoderSource | None = None
    vectors: VectorSource | None = None
    vocabulary_size: int | None = None
    hidden_size: int | None = None
    seed: int = 0
    precision: str = "float32"

    def __post_init__(self) -> None:
        check_whole(1, vocabulary_size=self.vocabulary_size, hidden_size=self.hidden_size)
        check_whole(0, seed=self.seed)

    @property
    def is_bilstm(self) -> bool:
        source = self.encoder or ""
        named = bool(source) and (Path(source).is_file() or Path(source, MANIFEST).is_file())
        return named or source == UNTRAINED

    def open(self, texts: Sequence[str] | None = None, middle_layer: bool = False) -> Encoder:
        """Loads the encoder. Given `texts`, a BiLSTM reads only the word vectors that they need."""
        source = DEFAULT_CHECKPOINT if self.encoder is None else fspath(self.encoder)
        if self.hidden_size and source != UNTRAINED:
            raise InputError(f"`hidden_size` is for `encoder={UNTRAINED}`; {source} has its own")
        if not self.is_bilstm:
            if self.vectors is not None or self.vocabulary_size:
                if self.encoder is not None:
                    checkpoint_file(source, "config.json")  # A mistyped path is named as such.
                cause = "this encoder takes no `vectors` or `vocabulary_size`"
                raise InputError(f"{cause}; they are for a BiLSTM, such as {UNTRAINED}", source)
            config, fields = read_transformer(source)
            fields |= {"middle_layer": middle_layer, "precision": self.precision}
            return Transformer(TransformerConfig(**config), **fields)
        if self.vectors is None:
            raise InputError("a BiLSTM encoder needs `vectors`, such as a GloVe file", source)
        trained = None if source == UNTRAINED else _trained_weights(Path(source))
        words = open_bilstm_words(self.vectors, self.vocabulary_size, texts)
        units = self.hidden_size or PAPER_UNITS
        weights = trained or random_weights(words.table.width, units, self.seed)
        return BiLSTMMax(weights, words, self.precision)


def _trained_weights(path: Path) -> Weights:
    if path.is_file():
        return read_infersent(path)
    from jaxintent.recipes.nli import best_params  # Flax and optax take long to import.

    return best_params(path)["encoder"]
