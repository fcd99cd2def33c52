import pytest

import jaxintent
from jaxintent import Definitions, Example
from jaxintent.io.checkpoints import hub
from jaxintent.recipes.language import default_checkpoint
from jaxintent.training.data import TrainingData


@pytest.mark.parametrize(
    ("language", "declared", "text", "english"),
    [
        (None, "en-US", "play light on", True),
        (None, "en", "mach das Licht an", False),
        (None, "de", "play light on", False),
        ("EN", "de", "开灯", True),
        ("zh-CN", "en", "light on", False),
    ],
)
def test_the_language_chooses_the_checkpoint(
    monkeypatch, checkpoint, language, declared, text, english
):
    monkeypatch.setattr(hub, "DEFAULT_CHECKPOINT", str(checkpoint))
    rows = jaxintent.Dataset([Example(text, n) for n in "xy"], Definitions(languages={declared}))
    chosen = default_checkpoint(TrainingData.of(rows, language=language))
    assert chosen == (str(checkpoint) if english else hub.MULTILINGUAL_CHECKPOINT)
