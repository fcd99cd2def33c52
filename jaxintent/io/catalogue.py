"""The public data that can be downloaded, as `catalogue.toml` lists it."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxintent.io.cache import cache_folder


@dataclass(frozen=True)
class Source:
    about: str
    size: str
    credit: str
    licence: str
    url: str
    folder: str
    files: Mapping[str, str]
    entry: str = ""
    unpack: Sequence[str] = ()

    @property
    def path(self) -> Path:
        """The local path of the downloaded data, which the readers accept."""
        return cache_folder() / self.folder / self.entry


def catalogue() -> dict[str, Source]:
    with Path(__file__).with_suffix(".toml").open("rb") as file:
        return {name: Source(**fields) for name, fields in tomllib.load(file).items()}
