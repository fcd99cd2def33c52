"""Every default of the joint model, and its paper's settings."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from jaxintent.errors import InputError, check_whole
from jaxintent.models.base import preset_of

LEARNED, ONE_HOT = "learned", "one-hot"


@dataclass(frozen=True)
class JointSettings:
    """The defaults were chosen on validation data: see docs/joint-model.md."""

    # Kim et al.'s input and read-out: words split on spaces between two markers, rare words
    # unknown, the intent from the ends, and the mean of the words' losses.
    as_paper: bool = False
    update_vectors: bool = False
    hidden_size: int = 128
    feature_size: int = 64
    crf: bool = True
    intent_hints: bool = True
    dropout: float = 0.3
    input_dropout: float = 0.3
    word_dropout: float = 0.05
    slot_swapping: float = 0.3
    label_smoothing: float = 0.05
    intent_weight: float = 3.0
    batch_size: int = 64
    learning_rate: float = 0.006
    weight_decay: float = 0.5
    clip_norm: float | None = 5.0
    epochs: int | None = None
    patience: int | None = None

    def epochs_for(self, examples: int, batches: int) -> int:
        """By default the steps grow as the square root of the examples."""
        return self.epochs or math.ceil(36 * math.sqrt(max(examples, 50)) / batches)


PRESETS = {
    None: JointSettings(),
    "paper": JointSettings(
        as_paper=True,
        feature_size=0,
        crf=False,
        intent_hints=False,
        dropout=0.5,
        input_dropout=0.0,
        word_dropout=0.0,
        slot_swapping=0.0,
        label_smoothing=0.0,
        intent_weight=1.0,
        batch_size=32,
        learning_rate=0.001,
        weight_decay=0.0,
        clip_norm=None,
        epochs=100,
    ),
}
# Where there are no pretrained vectors, the hashed features stand in and are this wide.
LEARNED_SIZE = 128


def resolve(preset: str | None, **choices: Any) -> JointSettings:
    """A preset with the user's choices, checked. None leaves the preset's value."""
    chosen = {name: value for name, value in choices.items() if value is not None}
    settings = replace(preset_of(PRESETS, preset), **chosen)
    sizes = "hidden_size", "batch_size", "epochs", "patience"
    check_whole(1, **{name: getattr(settings, name) for name in sizes})
    if not (isinstance(settings.learning_rate, Real) and 0 < settings.learning_rate < math.inf):
        raise InputError(f"learning_rate must be above 0, not {settings.learning_rate!r}")
    if not (isinstance(settings.dropout, Real) and 0 <= settings.dropout < 1):
        raise InputError(f"dropout must be at least 0 and under 1, not {settings.dropout!r}")
    if settings.update_vectors and not settings.as_paper:
        raise InputError("--update-vectors needs --preset paper; the default model learns features")
    return settings
