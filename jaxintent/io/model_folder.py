"""A model on disk: a JSON manifest, and files named by their content.

A new model is written beside its place and renamed. Over an old model, the new files are moved in
and the manifest is then replaced in one step, so the folder always holds one whole model.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from jaxintent.errors import InputError
from jaxintent.io.atomic import TEMPORARY_NAME, remove_stale, replacing, scratch_folder
from jaxintent.io.digests import fresh_sha256
from jaxintent.io.tensors import write_tensors

FORMAT = "jaxintent"
FORMAT_VERSION = 3
MANIFEST = "manifest.json"
ENCODER = "encoder"  # the kind of folder that NLI training writes
_WEIGHTS = "weights.safetensors"
# What a save that was killed may leave in a folder that was empty.
_OURS = re.compile(rf"{TEMPORARY_NAME.pattern}|lost\+found|([a-z]+-)+[0-9a-f]{{12}}\.[a-z]+")


class SavedModel(NamedTuple):
    kind: str
    description: dict[str, Any]
    arrays: dict[str, np.ndarray]
    files: dict[str, bytes]


def check_destination(folder: Path, kind: str) -> list[str]:
    """Refuses a place that holds anything but a model, and returns that model's files."""
    if not folder.exists():
        if not next(parent for parent in folder.absolute().parents if parent.exists()).is_dir():
            raise InputError("a part of this path is a file, not a folder", folder)
        return []
    if folder.is_dir() and all(_OURS.fullmatch(path.name) for path in folder.iterdir()):
        return []
    try:
        manifest = _manifest(folder)
    except InputError:
        raise InputError("this is not a model folder, so it is not replaced", folder) from None
    if (was_encoder := manifest.get("model") == ENCODER) != (kind == ENCODER):
        held = "a trained encoder" if was_encoder else "a classifier"
        raise InputError(f"this folder holds {held}, so it is not replaced", folder)
    named = json.dumps(manifest["files"])
    return [p.name for p in folder.iterdir() if _OURS.fullmatch(p.name) and f'"{p.name}"' in named]


def write_model(folder: Path, model: SavedModel) -> None:
    check_destination(folder, model.kind)
    try:
        folder.resolve().parent.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            _commit(folder.resolve(), model, check_destination(folder, model.kind))
    except OSError as error:
        raise OSError(f"{folder}: not saved ({error.strerror or error})") from error


def _commit(folder: Path, model: SavedModel, old_files: list[str]) -> None:
    # A folder that exists may be a mounted volume, and a rename cannot cross into one.
    remove_stale(folder.parent)
    with scratch_folder(folder if folder.exists() else folder.parent) as scratch:
        new_files = _stage(staged := scratch / "model", model)
        if folder.exists():
            for name in new_files:
                (staged / name).replace(folder / name)
        else:
            staged.rename(folder)
    for path in folder.iterdir():
        if path.name not in new_files and (path.name in old_files or _is_orphan(path)):
            path.unlink(missing_ok=True)


def _is_orphan(path: Path) -> bool:
    """Whether a killed save moved this file in: its name ends in the hash of its content."""
    ours = _OURS.fullmatch(path.name) and path.is_file()
    return bool(ours) and path.stem.endswith(f"-{fresh_sha256(path)[:12]}")


def _stage(folder: Path, model: SavedModel) -> list[str]:
    """Writes the files, and returns their names with the manifest's last."""
    with replacing(folder / _WEIGHTS) as path:
        write_tensors(model.arrays, path)
    for name, content in model.files.items():
        with replacing(folder / name) as path:
            path.write_bytes(content)
    files = {name: _named_by_content(folder / name) for name in (_WEIGHTS, *model.files)}
    manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, "model": model.kind}
    manifest |= {**model.description, "files": files}
    manifest["sha256"] = _checksum(manifest)
    with replacing(folder / MANIFEST) as path:
        path.write_bytes(json.dumps(manifest, indent=1).encode())
    return [*(entry["file"] for entry in files.values()), MANIFEST]


@contextmanager
def _locked(folder: Path, shared: bool = False) -> Iterator[None]:
    """Saves wait for each other and for readers, where the system can lock a folder."""
    with ExitStack() as stack:
        with suppress(OSError, ImportError):
            import fcntl

            stack.callback(os.close, parent := os.open(folder.resolve().parent, os.O_RDONLY))
            fcntl.flock(parent, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


def read_model(folder: Path) -> SavedModel:
    with _locked(folder, shared=True):
        manifest = _manifest(folder)
        if (version := manifest.get("format_version")) not in range(1, FORMAT_VERSION + 1):
            cause = f"this model has format version {version}, and this release reads"
            raise InputError(f"{cause} 1 to {FORMAT_VERSION}; upgrade jaxintent", folder)
        if manifest.pop("sha256", None) != _checksum(manifest):
            raise InputError("damaged or edited: its checksum does not match", folder / MANIFEST)
        paths = {name: _checked(folder, entry) for name, entry in manifest.pop("files").items()}
        arrays = safetensors.numpy.load_file(paths.pop(_WEIGHTS))
        files = {name: path.read_bytes() for name, path in paths.items()}
    return SavedModel(manifest["model"], manifest, arrays, files)


def model_id(folder: Path) -> str:
    """The same for two folders that hold the same model."""
    return str(_manifest(folder).get("sha256"))[:32]


def _manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        cause = f"not a model folder: it has no {MANIFEST}" if folder.exists() else "no such model"
        raise InputError(cause, folder)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except ValueError, RecursionError:
        raise InputError("damaged or cut short", folder / MANIFEST) from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError("not the manifest of a jaxintent model", folder / MANIFEST)
    return {"files": {}} | manifest


def _named_by_content(path: Path) -> dict[str, str]:
    digest = fresh_sha256(path)
    named = path.rename(path.with_stem(f"{path.stem}-{digest[:12]}"))
    return {"file": named.name, "sha256": digest}


def _checked(folder: Path, entry: Mapping[str, str]) -> Path:
    path = folder / Path(entry["file"]).name
    if not path.is_file():
        raise InputError("this file of the model is missing", path)
    if fresh_sha256(path) != entry["sha256"]:
        raise InputError("damaged or cut short: its checksum does not match", path)
    return path


def _checksum(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
