"""What a row records so that its run can be repeated: versions, hardware and the split."""

from __future__ import annotations

import hashlib
import platform
import re
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import cloudpickle
import numpy as np
import scipy.sparse as sp
import torch

from dgl_slr import __version__
from dgl_slr.evaluation.splits import Split
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.predictors import Predictor
from dgl_slr.predictors.saving import user_class_name

_LIBRARIES = ("torch", "dgl", "numpy", "numba")
_HASH_DIGITS = 16  # Enough to tell splits apart, and short enough for a table.


def library_versions() -> dict[str, str]:
    """The version of each library that figures depend on. DGL may be missing, since some Pythons have none."""
    installed = {name: metadata.version(name) for name in _LIBRARIES if find_spec(name)}
    return {name: installed.get(name, "none") for name in _LIBRARIES}


def versions(method: type[Predictor] | None = None) -> str:
    """The versions that a run's figures depend on, as `dgl_slr=0.2.0 python=3.11.7 torch=...`.

    A user's own `method` adds a hash of its code, so that its saved runs are done again once it has changed.
    """
    libraries = " ".join(f"{name}={version}" for name, version in library_versions().items())
    text = f"dgl_slr={__version__} python={platform.python_version()} {libraries}"
    if method is None or user_class_name(method) is None:
        return text
    return f"{text} {method.__name__}={fingerprint(method)}"


def fingerprint(value: Any) -> str:
    """A hash of a class, a function or any other setting that JSON cannot hold."""
    return f"sha256:{hashlib.sha256(_content(value)).hexdigest()[:_HASH_DIGITS]}"


def _content(value: Any) -> bytes:
    """Bytes that stay the same from one program to the next, which those of a pickled class or function do not."""
    if isinstance(value, type):
        # A notebook's class has no source file, but its functions have their compiled code.
        own_classes = [base for base in value.__mro__ if issubclass(base, Predictor) and user_class_name(base)]
        members = [member for base in own_classes for name, member in vars(base).items() if name != "__doc__"]
        parts = [member for member in members if isinstance(member, (FunctionType, str, int, float))]
        return value.__name__.encode() + b"".join(map(_content, parts))
    if isinstance(value, FunctionType):
        return _content(value.__code__)
    if isinstance(value, CodeType):
        return value.co_code + repr(value.co_names).encode() + b"".join(map(_content, value.co_consts))
    return cloudpickle.dumps(value)


def hardware(device: torch.device) -> str:
    """The name of the processor, and that of the GPU if `device` is one."""
    if device.type == "cuda":
        return f"{_processor()}; {torch.cuda.get_device_name(device)}"
    return _processor()


def _processor() -> str:
    # On Linux, `platform` gives only the architecture.
    cpu_info = Path("/proc/cpuinfo")
    if cpu_info.exists():
        model_name = re.search(r"model name\s*:\s*(.+)", cpu_info.read_text())
        if model_name:
            return model_name[1]
    return platform.processor() or platform.machine()


def split_hash(split: Split, features: sp.csr_array | None) -> str:
    """A text that is equal for two splits with the same nodes, training links, hidden pairs and features.

    The split's ids must be numbers.
    """
    parts = [split.test, split.val] if len(split.val.pos) else [split.test]
    hidden_pairs = [link_numbers(split.train, pairs) for part in parts for pairs in (part.pos, part.neg)]
    arrays = [np.array(split.train.num_nodes), *split.train.links.arrays().values(), *hidden_pairs]
    if features is not None:
        arrays += [features.indptr, features.indices, features.data]
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.shape).encode())
        digest.update(array.astype(np.float64).tobytes())
    return f"sha256:{digest.hexdigest()[:_HASH_DIGITS]}"
