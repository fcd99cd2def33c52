"""InferSent's published checkpoints: PyTorch state dicts."""

from pathlib import Path

import numpy as np

from jaxintent.errors import InputError
from jaxintent.io.checkpoints.state_dicts import read_state_dict


def read_infersent(path: Path) -> dict[str, np.ndarray]:
    """The BiLSTM's weights under our names. No code in the file is run."""
    tensors = {k.removeprefix("encoder."): v for k, v in read_state_dict(path).items()}
    if "enc_lstm.weight_ih_l1" in tensors:
        raise InputError("this LSTM has more layers than InferSent's one", path)

    weights: dict[str, np.ndarray] = {}
    for way, suffix in (("forward", "l0"), ("backward", "l0_reverse")):
        keys = [f"enc_lstm.{a}_{b}_{suffix}" for a in ("weight", "bias") for b in ("ih", "hh")]
        if missing := [key for key in keys if key not in tensors]:
            raise InputError(f"not an InferSent checkpoint: it has no {missing[0]}", path)
        vector, recurrent, *biases = arrays = [tensors[k].astype(np.float32) for k in keys]
        if any(len(array) != 4 * recurrent.shape[-1] for array in arrays):
            raise InputError("these weights do not have an LSTM's four gates", path)
        if not all(np.isfinite(array).all() for array in arrays):
            raise InputError("the weights hold NaN or infinity", path)
        parts = {"vector": vector.T, "recurrent": recurrent.T, "bias": np.add(*biases)}
        weights |= {f"{way}_{name}": np.ascontiguousarray(part) for name, part in parts.items()}
    return weights
