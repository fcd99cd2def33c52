"""One run of a sweep: its settings, its name and the files that it depends on."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jaxintent.io.archives import enclosing_zip
from jaxintent.io.digests import file_sha256


@dataclass(frozen=True)
class Run:
    data: str
    model: str = "joint"
    seed: int = 0
    fraction: float = 1.0
    # The data: its training split, and a cut of that.
    split: str | None = None
    max_examples: int | None = None
    dev_share: float | None = None  # pool train and valid, then hold out this share at random
    # The model.
    preset: str | None = None
    vectors: str | None = None
    update_vectors: bool = False
    epochs: int | None = None
    patience: int | None = None
    learning_rate: float | None = None
    precision: str | None = None  # of training's products; None is the device's default
    # A frozen encoder, and what is fitted on it or on TF-IDF.
    encoder: str | None = None
    vocabulary_size: int | None = None
    hidden_size: int | None = None
    backend: str | None = None
    C: float | None = None
    standardise: bool | None = None
    # Enrichment.
    synonyms: tuple[str, ...] = ()
    antonyms: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    parts_of_speech: tuple[str, ...] = ()
    # Controls, on a vector file.
    unit_vectors: bool = False
    attach_classes: bool = False  # `related` as an n-hot vector, in place of enrichment
    printed_sign: bool = False
    # What a table calls it.
    table: str = "Sweep"
    row: str = ""

    @property
    def settings(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))

    def path(self, out: Path) -> Path:
        """Named by the settings alone. Unset ones do not count, so a new one renames nothing."""
        chosen = {name: value for name, value in self.settings.items() if value is not None}
        digest = hashlib.sha256(json.dumps(chosen, sort_keys=True).encode()).hexdigest()
        name = f"{Path(self.data).name}-{self.model}-f{self.fraction:g}-s{self.seed}-{digest[:12]}"
        return out / "runs" / f"{name}.json"

    def data_hashes(self) -> dict[str, str]:
        lexicons = *self.synonyms, *self.antonyms, *self.related
        sources = self.data, self.vectors, self.encoder, *lexicons
        paths = {name: enclosing_zip(Path(name)) or Path(name) for name in sources if name}
        return {name: _sha256(path) for name, path in paths.items() if path.exists()}

    def result(self, out: Path) -> dict[str, Any] | None:
        """What it gave, if it has finished on the files as they are now."""
        try:
            result = json.loads(self.path(out).read_bytes())
        except FileNotFoundError, ValueError:
            return None
        return result if result.get("data_hashes") == self.data_hashes() else None


def read_results(out: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_bytes()) for path in sorted((out / "runs").glob("[!.]*.json"))]


def _sha256(source: Path) -> str:
    files = sorted(source.rglob("*")) if source.is_dir() else [source]
    digests = [file_sha256(file) for file in files if file.is_file()]
    return digests[0] if source.is_file() else hashlib.sha256("".join(digests).encode()).hexdigest()
