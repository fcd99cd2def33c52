"""Where downloads and other files that can be made again are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """`JAXINTENT_CACHE`, or else the user's cache folder. It may not exist yet."""
    chosen = os.environ.get("JAXINTENT_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("jaxintent")
