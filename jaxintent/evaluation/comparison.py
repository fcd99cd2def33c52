"""A paired comparison of two models on the same rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from scipy.stats import binomtest

from jaxintent.encoders.cache import EmbeddingCache
from jaxintent.evaluation.metrics import Evaluation, Outcome, Parser, evaluate
from jaxintent.text.examples import Dataset, Example


@dataclass(frozen=True)
class Comparison:
    """`mended` and `broken` hold the old and new outcomes of rows whose `grade` rose or fell."""

    old: Evaluation
    new: Evaluation
    mended: list[tuple[Outcome, Outcome]]
    broken: list[tuple[Outcome, Outcome]]

    @property
    def p_value(self) -> float:
        """McNemar's exact test, two-sided."""
        changed = len(self.mended) + len(self.broken)
        return float(binomtest(len(self.mended), changed).pvalue) if changed else 1.0

    def is_worse(self, significance: float = 0.05) -> bool:
        return len(self.broken) > len(self.mended) and self.p_value <= significance

    def to_dict(self) -> dict[str, Any]:
        def changes(pairs: list[tuple[Outcome, Outcome]]) -> list[dict[str, Any]]:
            return [
                old.example.to_dict()
                | {"place": old.example.place}
                | {"old": old.prediction.to_dict(), "new": new.prediction.to_dict()}
                for old, new in pairs
            ]

        return {
            "old": self.old.to_dict(),
            "new": self.new.to_dict(),
            "mended": changes(self.mended),
            "broken": changes(self.broken),
            "p_value": self.p_value,
        }


def compare(
    old: Parser, new: Parser, data: Iterable[Example], out_of_scope: str | None = None
) -> Comparison:
    examples = Dataset(data)
    labels = (out_of_scope, *(getattr(model, "out_of_scope", None) for model in (new, old)))
    label = next((label for label in labels if label is not None), None)
    vectors = EmbeddingCache(on_disk=False)  # Two models with one encoder encode each text once.
    models = (m.remembering(vectors) if hasattr(m, "remembering") else m for m in (old, new))
    before, after = (evaluate(model, examples, label) for model in models)
    pairs = list(zip(before.outcomes, after.outcomes, strict=True))
    mended = [(was, now) for was, now in pairs if now.grade > was.grade]
    broken = [(was, now) for was, now in pairs if now.grade < was.grade]
    return Comparison(before, after, mended, broken)
