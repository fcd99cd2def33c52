"""Safetensors files, written with no copy in memory."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file


def write_tensors(
    arrays: dict[str, np.ndarray], path: Path, metadata: dict[str, str] | None = None
) -> None:
    """As any other file is written: with the usual permissions, or else an OSError."""
    path.touch()
    mode = path.stat().st_mode
    try:
        save_file({k: np.ascontiguousarray(v) for k, v in arrays.items()}, path, metadata)
    except SafetensorError as error:
        raise OSError(None, str(error)) from error
    path.chmod(mode)
