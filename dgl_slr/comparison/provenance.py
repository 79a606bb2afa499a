"""What a row records so that its run can be repeated: versions, hardware and the split."""

from __future__ import annotations

import hashlib
import platform
import re
from importlib import metadata
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import torch

from dgl_slr import __version__
from dgl_slr.evaluation.splits import Split


def versions() -> str:
    libraries = " ".join(f"{name}={metadata.version(name)}" for name in ("torch", "dgl", "numpy", "numba"))
    return f"dgl_slr={__version__} python={platform.python_version()} {libraries}"


def hardware(device: torch.device) -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*:\s*(.+)", listing.read_text()) if listing.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    return f"{processor}; {torch.cuda.get_device_name(device)}" if device.type == "cuda" else processor


def split_hash(split: Split, features: sp.csr_array | None) -> str:
    """Equal for two splits with the same nodes, training links, test pairs and features. Ids must be numbers."""
    arrays = [np.array(split.train.num_nodes), *split.train.links.arrays().values(), split.test.pos, split.test.neg]
    digest = hashlib.sha256()
    for array in arrays if features is None else [*arrays, features.indptr, features.indices, features.data]:
        digest.update(f"{array.shape}".encode() + array.astype(np.float64).tobytes())
    return f"sha256:{digest.hexdigest()[:16]}"
