"""Finding the graph among the named arrays of a MATLAB or NumPy file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.end_columns import endpoint_columns
from dgl_slr.io.formats.common import Layout, choose_part
from dgl_slr.io.objects import arrays, numbered
from dgl_slr.io.objects.matrices import from_matrix
from dgl_slr.io.objects.tables import from_table

_MATRIX_NAMES = ("a", "adj", "adjacency")
_EDGE_LIST_NAMES = ("edges", "edge_index")
_USUAL_NAMES = ("net", "network", *_MATRIX_NAMES, *_EDGE_LIST_NAMES)


def from_named_arrays(named: Mapping[str, Any], layout: Layout, options: Options) -> Edges:
    """The edges of a matrix, or of a list of edges with any arrays called `edge_weight` and `num_nodes`."""
    names = [name for name, value in named.items() if getattr(value, "ndim", 0) == 2]
    name = choose_part(names, layout.sheet, _USUAL_NAMES, noun="array")
    array = named[name]
    if sp.issparse(array):
        return from_matrix(array, options)
    if layout.source is not None or layout.target is not None:
        return _from_chosen_columns(array, layout, options)
    if 2 not in array.shape and _is_matrix(array, name.lower(), options):
        return arrays.from_dense_matrix(array, options)
    if 2 not in array.shape and not arrays.is_weighted_pairs(array):
        raise InputError(
            f"cannot tell which columns of the array {name!r}, of shape {list(array.shape)}, hold the two ends of a "
            "link. Number two from 0 with source= and target= (--source, --target), or if its rows and columns are "
            "two sides, pass bipartite=True (--bipartite)"
        )

    rows = array.T if len(array) == 2 else array
    ends = rows[:, :2] if rows.dtype.kind in "US" else arrays.whole_numbers(rows[:, :2])
    weights = rows[:, 2] if rows.shape[1] == 3 else named.get("edge_weight")
    attributes = numbered.edge_table({} if weights is None else {"weight": weights}, len(ends))
    if "num_nodes" in named:
        return numbered.from_arcs(ends, np.asarray(named["num_nodes"]).astype(np.int64).item(), attributes)
    table = numbered.edge_table({"source": ends[:, 0], "target": ends[:, 1]}, len(ends))
    return from_table(table.join(attributes), options)


def _is_matrix(array: np.ndarray, name: str, options: Options) -> bool:
    if name in _MATRIX_NAMES and array.shape[1] != 3:
        return True
    is_square = array.shape[0] == array.shape[1]
    if name not in _EDGE_LIST_NAMES and (is_square or (options.bipartite and not arrays.is_weighted_pairs(array))):
        return True
    return arrays.is_matrix(array)


def _from_chosen_columns(array: np.ndarray, layout: Layout, options: Options) -> Edges:
    table = pd.DataFrame(array).rename_axis("edge")
    source, target = endpoint_columns(table, layout.source, layout.target)
    if array.dtype.kind == "f":
        table[[source, target]] = arrays.whole_numbers(array[:, [source, target]])
    return from_table(table, options, source, target)
