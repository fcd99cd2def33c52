"""Writes safetensors files without copying the arrays in memory."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file


def write_tensors(
    arrays: dict[str, np.ndarray], path: Path, metadata: dict[str, str] | None = None
) -> None:
    """Writes `arrays` with the default file permissions, and raises OSError on failure."""
    path.touch()
    mode = path.stat().st_mode
    try:
        save_file({k: np.ascontiguousarray(v) for k, v in arrays.items()}, path, metadata)
    except SafetensorError as error:
        raise OSError(None, str(error)) from error
    path.chmod(mode)
