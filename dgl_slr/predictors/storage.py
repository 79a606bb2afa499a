"""The model file: one safetensors file of arrays, with the rest as JSON. Nothing in it is code."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import safetensors
import safetensors.numpy

from dgl_slr._errors import InputError
from dgl_slr._files import PathLike, user_path, write_whole
from dgl_slr.graph.ids import id_index

FORMAT = "dgl_slr"
VERSION = 2  # `migrations` brings the earlier versions up to this one.

# A safetensors file starts with the length of its header in eight bytes. Ours go on with the metadata.
_LENGTH_BYTES = 8
_HEADER_START = b'{"__metadata__"'

Arrays = dict[str, np.ndarray]
State = dict[str, Any]  # What a method learned. Each value is an array, or plain JSON.


@dataclass
class ModelFile:
    """The content of a model file.

    Attributes
    ----------
    version : int
        The format that it was written in.
    description : dict
        All that is no array.
    arrays : dict of ndarray
        By names such as "links/ends".
    """

    version: int
    description: dict[str, Any]
    arrays: Arrays


def write_model(path: PathLike, description: dict[str, Any], arrays: Arrays) -> None:
    """Write a file of the current format, whole or not at all."""
    content = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    content["description"] = json_as_array(description)
    # One key, since safetensors writes several in random order and equal models should give equal files.
    stamp = json.dumps({"version": VERSION, "sha256": checksum(content)})
    write_whole(path, safetensors.numpy.save(content, {FORMAT: stamp}))


def read_model(path: PathLike) -> ModelFile:
    """Read a file of this format or an earlier one, and refuse one that is damaged."""
    file_path = user_path(path)
    if not file_path.is_file():
        raise InputError(f"{path}: there is no such model file")
    try:
        with safetensors.safe_open(file_path, "numpy") as file:
            stamp = json.loads((file.metadata() or {})[FORMAT])
            version = int(stamp["version"])
            expected_checksum = stamp["sha256"]
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is not a dgl_slr model, or it is cut off or damaged") from None
    if version > VERSION:
        raise InputError(f"{path} has format version {version}, and this release reads {VERSION}; upgrade dgl_slr")
    if version < 1:
        raise InputError(f"{path} is damaged: there is no format version {version}")
    if expected_checksum != checksum(arrays):
        raise InputError(f"{path} is damaged: its checksum does not match")
    description = json.loads(arrays.pop("description").tobytes())
    return ModelFile(version, description, arrays)


def is_model_file(path: PathLike) -> bool:
    """Whether a file is named or starts like a model, even if it is cut off."""
    file_path = user_path(path)
    if file_path.suffix == ".slr":
        return True
    if not file_path.is_file():
        return False
    with open(file_path, "rb") as file:
        return file.read(_LENGTH_BYTES + len(_HEADER_START))[_LENGTH_BYTES:] == _HEADER_START


def section(arrays: Arrays, prefix: str) -> Arrays:
    """The arrays whose names start with `prefix/`, without it.

    Examples
    --------
    >>> section({"net/bias": np.zeros(2), "history": np.ones(3)}, "net")
    {'bias': array([0., 0.])}
    """
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `section`.

    Examples
    --------
    >>> prefixed("net", {"bias": np.zeros(2)})
    {'net/bias': array([0., 0.])}
    """
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def labels_to_json(labels: pd.Index) -> list[Any] | int:
    """The ids as a list, or just their number if they are 0 to n - 1."""
    if labels.dtype.kind == "i" and labels.equals(pd.RangeIndex(len(labels))):
        return len(labels)
    return [_label_to_json(label) for label in labels]


def labels_from_json(stored: list[Any] | int) -> pd.Index:
    """The inverse of `labels_to_json`."""
    if isinstance(stored, int):
        return pd.RangeIndex(stored)
    return id_index(_label_from_json(label) for label in stored)


def _label_to_json(label: Any) -> Any:
    if isinstance(label, tuple):
        return [_label_to_json(part) for part in label]
    value = label.item() if isinstance(label, (np.number, np.bool_)) else label
    if not isinstance(value, (str, int, float)):
        raise InputError(f"cannot save the node id {label!r}: ids must be text, numbers or tuples of those")
    return value


def _label_from_json(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(_label_from_json(part) for part in stored)
    return stored


def json_as_array(value: Any) -> np.ndarray:
    """A plain value's JSON text as an array of bytes."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def checksum(arrays: Arrays) -> str:
    """The SHA-256 of the arrays' names, types, shapes and values."""
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {list(array.shape)}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
