"""The commands' cache of compiled programs. The library itself sets no JAX option."""

import os
import sys
from contextlib import suppress

from jaxintent.io.cache import cache_folder, private_folder

MAX_BYTES = 256 << 20
_FOLDER = "compiled"


def use_compilation_cache() -> None:
    """Call it before JAX is imported. It keeps a cache folder that the user has set."""
    if "jax" in sys.modules or "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    with suppress(OSError):
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(private_folder(_FOLDER))
        os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(MAX_BYTES))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def handles(warning: object) -> bool:
    """Whether a warning is about this cache. A damaged cache is cleared, as JAX would keep it."""
    if "persistent compilation cache" not in str(warning):
        return False
    if "reading" in str(warning):
        for entry in (cache_folder() / _FOLDER).glob("[!.]*"):
            with suppress(OSError):
                entry.unlink()
    return True
