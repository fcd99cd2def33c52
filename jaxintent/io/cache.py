"""Where downloads and other files that can be made again are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """`JAXINTENT_CACHE`, or else the user's cache folder. It may not exist yet."""
    chosen = os.environ.get("JAXINTENT_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("jaxintent")


def private_folder(name: str) -> Path:
    """A folder in the cache that only this user can read or write. It raises OSError."""
    folder = cache_folder() / name
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    folder.chmod(folder.stat().st_mode & 0o700)
    return folder
