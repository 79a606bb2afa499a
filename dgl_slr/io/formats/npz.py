"""NumPy's .npz and .npy files, and the sparse matrices that are saved in them."""

from __future__ import annotations

import io
import math
import zipfile
from typing import Any

import numpy as np
import scipy.sparse as sp

from dgl_slr._errors import InputError
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout
from dgl_slr.io.formats.named_arrays import from_named_arrays
from dgl_slr.io.objects.matrices import from_matrix


def read(content: bytes, layout: Layout, options: Options) -> Edges:
    """The edges of the array or the sparse matrix that holds the graph."""
    if content.startswith(np.lib.format.MAGIC_PREFIX):
        _check_shape(io.BytesIO(content), len(content))
        return from_named_arrays({"array": np.load(io.BytesIO(content))}, layout, options)

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                _check_shape(file, member.file_size)
    arrays = np.load(io.BytesIO(content), allow_pickle=False)
    if {"format", "shape", "data"} <= set(arrays):
        matrix = sp.load_npz(io.BytesIO(content))
    elif "adj_indptr" in arrays:  # The form in which citation and co-purchase graphs are often shared.
        row_starts = arrays["adj_indptr"]
        num_nodes = len(row_starts) - 1
        matrix = sp.csr_array((arrays["adj_data"], arrays["adj_indices"], row_starts), (num_nodes, num_nodes))
    else:
        return from_named_arrays(dict(arrays), layout, options)
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # SciPy's routines trust the indices.
    return from_matrix(matrix, options)


def _check_shape(file: Any, num_bytes: int) -> None:
    """Refuse an array that declares more than its file holds. NumPy would allocate it first."""
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    if not dtype.hasobject and math.prod(shape) * dtype.itemsize > num_bytes:
        raise InputError(f"an array declares the shape {list(shape)}, but is only {num_bytes:,} bytes long")
