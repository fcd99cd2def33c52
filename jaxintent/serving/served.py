"""Holds the served model, and hot-reloads it when its folder changes."""

import logging
from pathlib import Path
from typing import NamedTuple

from jaxintent.io.model_folder import MANIFEST, model_id
from jaxintent.pipeline.pipeline import Pipeline
from jaxintent.pipeline.storage import load_pipeline
from jaxintent.serving.payloads import PayloadReader

log = logging.getLogger("jaxintent")


class Loaded(NamedTuple):
    model: Pipeline
    id: str
    payloads: PayloadReader


class ServedModel:
    """`current` is replaced only by a model that is fully loaded and compiled."""

    def __init__(
        self,
        folder: Path,
        refusal_rate: float | None = None,
        duckling: str | None = None,
        timezone: str | None = None,
    ) -> None:
        """`timezone` is for the requests that name none."""
        self.folder, self._settings = folder, (refusal_rate, duckling, timezone)
        self._seen = self._state()
        self.current = self._load()

    def refresh(self) -> bool | None:
        """Reloads a changed folder. Returns whether that worked, or None if nothing changed."""
        if (state := self._state()) == self._seen:
            return None
        self._seen = state
        try:
            if model_id(self.folder) == self.current.id:
                return None
            self.current = self._load()
        except Exception as error:  # After any failure, the old one keeps serving.
            log.warning("The new model was not loaded, and the old one stays: %s", error)
            return False
        log.info("Now serving the model %s", self.current.id)
        return True

    def _load(self) -> Loaded:
        name, model = model_id(self.folder), load_pipeline(self.folder, *self._settings)
        model.warm_up()
        if model.domain_intents is None:
            log.warning(
                "This model's format does not keep the bot's domain, so a button's payload works "
                "only for an intent that has examples. Train it again to use the others."
            )
        return Loaded(model, name, PayloadReader(model))

    def _state(self) -> object:
        """Fingerprints every file, so a half-finished copy is retried as more files arrive."""
        try:
            files = [self.folder / MANIFEST, *sorted(self.folder.glob("[!.]*"))]
            return [(s.st_ino, s.st_size, s.st_mtime_ns) for s in map(Path.stat, files)]
        except OSError:
            return None
