"""What a row records so that its run can be repeated: versions, hardware and the split."""

from __future__ import annotations

import hashlib
import platform
import re
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import torch

from dgl_slr import __version__
from dgl_slr.evaluation.splits import Split
from dgl_slr.graph.triple_ids import link_numbers

_LIBRARIES = ("torch", "dgl", "numpy", "numba")
_HASH_DIGITS = 16  # Enough to tell splits apart, and short enough for a table.


def library_versions() -> dict[str, str]:
    """The version of each library that figures depend on. DGL may be missing, since some Pythons have none."""
    installed = {name: metadata.version(name) for name in _LIBRARIES if find_spec(name)}
    return {name: installed.get(name, "none") for name in _LIBRARIES}


def versions() -> str:
    """The versions that a run's figures depend on, as `dgl_slr=0.1.0 python=3.11.7 torch=...`."""
    libraries = " ".join(f"{name}={version}" for name, version in library_versions().items())
    return f"dgl_slr={__version__} python={platform.python_version()} {libraries}"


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
    """A text that is equal for two splits with the same nodes, training links, test pairs and features.

    The split's ids must be numbers.
    """
    test_pairs = [link_numbers(split.train, pairs) for pairs in (split.test.pos, split.test.neg)]
    arrays = [np.array(split.train.num_nodes), *split.train.links.arrays().values(), *test_pairs]
    if features is not None:
        arrays += [features.indptr, features.indices, features.data]
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.shape).encode())
        digest.update(array.astype(np.float64).tobytes())
    return f"sha256:{digest.hexdigest()[:_HASH_DIGITS]}"
