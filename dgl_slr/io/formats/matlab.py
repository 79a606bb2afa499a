"""MATLAB files up to version 7."""

from __future__ import annotations

import io

from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.formats.common import Layout, call_scipy_reader
from dgl_slr.io.formats.named_arrays import from_named_arrays


def read(content: bytes, layout: Layout, options: Options) -> Edges:
    """The edges of the array that holds the graph."""
    from scipy.io import loadmat

    arrays = call_scipy_reader(loadmat, io.BytesIO(content), simplify_cells=True)
    if isinstance(arrays.get("Problem"), dict):  # The SuiteSparse collection wraps its arrays in this.
        arrays = arrays["Problem"]
    return from_named_arrays(arrays, layout, options)
