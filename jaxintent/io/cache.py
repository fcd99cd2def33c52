"""The location of the cache, which holds downloads and files that can be recomputed."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """Returns `JAXINTENT_CACHE`, or else the user's cache folder, without creating it."""
    chosen = os.environ.get("JAXINTENT_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("jaxintent")


def private_folder(name: str) -> Path:
    """Creates a cache subfolder that only this user can access, or raises OSError."""
    folder = cache_folder() / name
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    folder.chmod(folder.stat().st_mode & 0o700)
    return folder
