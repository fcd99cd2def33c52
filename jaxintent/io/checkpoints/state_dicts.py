"""Reads the state dicts that `torch.save` writes, without PyTorch and without running their code.

A file is a pickle in which each tensor is a view of a storage, and the storages' raw bytes.
"""

import pickle
from collections import OrderedDict
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

import ml_dtypes
import numpy as np

from jaxintent.errors import InputError

_DTYPES: dict[str, Any] = {"Half": "<f2", "Float": "<f4", "Double": "<f8", "Bool": "?"}
_DTYPES |= {"BFloat16": ml_dtypes.bfloat16, "Byte": "u1", "Int": "<i4", "Long": "<i8"}


class _Tensor(NamedTuple):
    storage: str
    offset: int  # This and `strides` count items, not bytes.
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    """Builds only plain containers and `_Tensor` records. `dtypes` lists the storages it met."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="utf-8")
        self.dtypes: dict[str, np.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda view, offset, *rest: _Tensor(view[0], view[1] + offset, *rest[:2])
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch" | "torch.cuda", _ if name.endswith("Storage"):
                return name.removesuffix("Storage")
        raise pickle.UnpicklingError(f"it holds a {module}.{name}")

    def persistent_load(self, saved: Any) -> tuple[str, int]:
        """A storage's key, and the offset at which this view of it begins."""
        _, kind, key, _device, _size, *view = saved
        self.dtypes[key] = np.dtype(_DTYPES[kind])
        return key, view[0][1] if view and view[0] else 0


def read_state_dict(path: Path) -> dict[str, np.ndarray]:
    """The tensors of a file in the zip serialisation or the legacy one (before PyTorch 1.6)."""
    with path.open("rb") as file:
        try:
            state, storages = (_read_zip if file.peek().startswith(b"PK") else _read_legacy)(file)
            tensors = {str(k): v for k, v in state.items() if isinstance(v, _Tensor)}
            return {name: _array(t, storages[t.storage]) for name, t in tensors.items()}
        except Exception as error:  # A damaged pickle fails in many ways.
            detail = error if isinstance(error, pickle.UnpicklingError) else type(error).__name__
            cause = f"not a PyTorch state dict of plain tensors ({detail})"
            raise InputError(cause, path) from None


def _read_zip(file: BufferedReader) -> tuple[Any, dict[str, np.ndarray]]:
    with ZipFile(file) as archive:
        members = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    if members.get("byteorder", b"little") != b"little":
        raise pickle.UnpicklingError("it is big-endian")
    state = (reader := _Unpickler(BytesIO(members["data.pkl"]))).load()
    return state, {k: np.frombuffer(members[f"data/{k}"], t) for k, t in reader.dtypes.items()}


def _read_legacy(file: BufferedReader) -> tuple[Any, dict[str, np.ndarray]]:
    """Five pickles come first. Each storage then follows as its length and its items."""
    _magic, _version, _system = (_Unpickler(file).load() for _ in range(3))
    state, storages = (reader := _Unpickler(file)).load(), {}
    for key in _Unpickler(file).load():
        dtype, count = reader.dtypes[key], int.from_bytes(file.read(8), "little")
        storages[key] = np.frombuffer(file.read(count * dtype.itemsize), dtype, count)
    return state, storages


def _array(tensor: _Tensor, storage: np.ndarray) -> np.ndarray:
    """NumPy refuses a view that reaches outside its buffer."""
    offset, *strides = (storage.itemsize * n for n in (tensor.offset, *tensor.strides))
    return np.ndarray(tensor.shape, storage.dtype, storage.view(np.uint8), offset, strides)
