"""The model file: one safetensors file of arrays, with the rest as JSON. Nothing in it is code."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import numpy as np
import pandas as pd
import safetensors
import safetensors.numpy

from dgl_slr._errors import InputError
from dgl_slr._files import PathLike, user_path, write_whole
from dgl_slr.graph.network import id_index

FORMAT = "dgl_slr"
VERSION = 1

Arrays = dict[str, np.ndarray]


def write_model(path: PathLike, description: dict[str, Any], arrays: Arrays) -> None:
    content = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    content["description"] = _as_bytes(description)
    # One key, since safetensors writes several in random order and equal models should give equal files.
    stamp = json.dumps({"version": VERSION, "sha256": checksum(content)})
    write_whole(path, safetensors.numpy.save(content, {FORMAT: stamp}))


def read_model(path: PathLike) -> tuple[dict[str, Any], Arrays]:
    file_path = user_path(path)
    if not file_path.is_file():
        raise InputError(f"{path}: there is no such model file")
    try:
        with safetensors.safe_open(file_path, "numpy") as file:
            stamp = json.loads((file.metadata() or {})[FORMAT])
            version, expected = int(stamp["version"]), stamp["sha256"]
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is not a dgl_slr model, or it is cut off or damaged") from None
    if version > VERSION:
        raise InputError(f"{path} has format version {version}, and this release reads {VERSION}; upgrade dgl_slr")
    if expected != checksum(arrays):
        raise InputError(f"{path} is damaged: its checksum does not match")
    return json.loads(arrays.pop("description").tobytes()), arrays


def is_model_file(path: PathLike) -> bool:
    """Whether a file is named or starts like a model, even if it is cut off."""
    file_path = user_path(path)
    if file_path.suffix == ".slr" or not file_path.is_file():
        return file_path.suffix == ".slr"
    with open(file_path, "rb") as file:
        return file.read(32)[8:].startswith(b'{"__metadata__"')


def section(arrays: Arrays, prefix: str) -> Arrays:
    """The arrays whose names start with `prefix/`, without it."""
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `section`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def labels_to_json(labels: pd.Index) -> list[Any] | int:
    """The ids as a list, or just their number if they are 0 to n - 1."""

    def plain(label: Any) -> Any:
        if isinstance(label, tuple):
            return [plain(part) for part in label]
        value = label.item() if isinstance(label, (np.number, np.bool_)) else label
        if not isinstance(value, (str, int, float)):
            raise InputError(f"cannot save the node id {label!r}: ids must be text, numbers or tuples of those")
        return value

    numbered = labels.dtype.kind == "i" and labels.equals(pd.RangeIndex(len(labels)))
    return len(labels) if numbered else [plain(label) for label in labels]


def labels_from_json(stored: list[Any] | int) -> pd.Index:
    def hashable(label: Any) -> Any:
        return tuple(map(hashable, label)) if isinstance(label, list) else label

    return pd.RangeIndex(stored) if isinstance(stored, int) else id_index(map(hashable, stored))


def _as_bytes(description: dict[str, Any]) -> np.ndarray:
    return np.frombuffer(json.dumps(description).encode(), np.uint8)


def checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {list(array.shape)}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
