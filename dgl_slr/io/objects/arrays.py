"""The edges of a NumPy array or a tensor, whose shape and values must tell a matrix from a list of edges."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import SIDES
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.end_columns import NODES_PER_RELATION
from dgl_slr.io.objects import numbered
from dgl_slr.io.objects.matrices import from_matrix
from dgl_slr.io.objects.tables import from_table

# A column of nodes is seldom 0, and a column of a matrix mostly is.
_ZERO_SHARE_OF_A_MATRIX = 0.25
# A list of edges has at most two nodes, a weight and a time, so a wider square array is a matrix.
_WIDEST_EDGE_ROW = 4


def from_tensor(tensor: Any, options: Options) -> Edges:
    """The edges of a torch tensor on any device: as `from_array`, or a sparse adjacency matrix."""
    tensor = tensor.detach().cpu()
    if tensor.is_floating_point():
        tensor = tensor.double()  # NumPy and SciPy lack some of torch's short types.
    if str(tensor.layout) != "torch.strided":
        entries = tensor.to_sparse_coo().coalesce()
        matrix = sp.coo_array((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(tensor.shape))
        return from_matrix(matrix, options)
    array = tensor.numpy()
    if array.shape == (2, 2) and array[0, 1] != array[1, 0]:
        raise InputError(
            "a tensor of shape [2, 2] may hold a pair in each row or, as an edge_index, in each column; "
            "pass a list of pairs"
        )
    return from_array(array, options)


def from_array(array: np.ndarray, options: Options) -> Edges:
    """The edges of pairs [edges, 2], an edge_index [2, edges], weighted pairs [edges, 3] or a matrix.

    Examples
    --------
    >>> edge_index = np.array([[0, 1, 1], [1, 2, 4]])
    >>> from_array(edge_index, Options()).labels.tolist()
    [0, 1, 2, 3, 4]
    """
    array = np.asarray(array)
    if array.ndim != 2:
        raise InputError(f"an array must have two dimensions to hold a graph, got shape {list(array.shape)}")
    if array.shape[1] == 2 or options.names_relations:
        return from_table(pd.DataFrame(array), options)
    if array.dtype.kind not in "fiub":
        holds_triples = options.like is not None and options.like.links.kind.relational and array.shape[1] == 3
        return from_table(pd.DataFrame(array.T if len(array) == 2 and not holds_triples else array), options)
    if array.shape[1] == 3 and _continues_weighted_pairs(options):
        return _from_weighted_pairs(array, options)
    if is_matrix(array):
        return from_dense_matrix(array, options)
    if len(array) == 2:
        return _from_edge_index(whole_numbers(array.T), options)
    if is_weighted_pairs(array):
        return _from_weighted_pairs(array, options)
    raise InputError(
        f"cannot tell whether an array of shape {list(array.shape)} is a matrix or a list of edges. Pass a matrix as "
        "scipy.sparse.coo_array(array), and edges as a DataFrame with the columns source and target"
    )


def from_dense_matrix(array: np.ndarray, options: Options) -> Edges:
    """`from_matrix` for an array of any numeric type."""
    return from_matrix(array.astype(np.float32) if array.dtype == np.float16 else array, options)


def is_matrix(array: np.ndarray) -> bool:
    """Whether a numeric array is plainly a matrix, and not a list of edges in its rows or its columns."""
    num_rows, num_columns = array.shape
    if num_rows == num_columns > _WIDEST_EDGE_ROW or ((array == 0) | (array == 1)).all():
        return True
    if 2 in array.shape:
        return False
    if num_rows == num_columns:
        return not array.diagonal().any() or bool((array == array.T).all())
    would_be_nodes = array[:, :2]
    if (would_be_nodes == 0).mean(axis=0).min() > _ZERO_SHARE_OF_A_MATRIX:
        return True
    return num_rows > _WIDEST_EDGE_ROW and bool((would_be_nodes % 1).any())


def is_weighted_pairs(array: np.ndarray) -> bool:
    """Whether the rows are two nodes and a weight, and not, say, a head, a relation and a tail."""
    if array.shape[1] != 3 or len(array) <= 3:
        return False
    if (array[:, 2] % 1).any():
        return True
    first, middle, last = (len(pd.unique(column)) for column in array.T)
    return NODES_PER_RELATION * middle > min(first, last)


def whole_numbers(ends: np.ndarray) -> np.ndarray:
    """Nodes as int64. MATLAB and `numpy.loadtxt` hold them as floats."""
    if ends.dtype.kind == "f" and not (np.isfinite(ends).all() and (ends == ends.round()).all()):
        raise InputError("the array of edges holds fractions or missing values where it should hold nodes")
    return ends.astype(np.int64)


def _continues_weighted_pairs(options: Options) -> bool:
    """Whether the rows belong with a graph that was read from weighted pairs. A few rows cannot show that alone."""
    return options.like is not None and options.like.end_columns == SIDES and options.weight == "weight"


def _from_weighted_pairs(array: np.ndarray, options: Options) -> Edges:
    table = pd.DataFrame(whole_numbers(array[:, :2]), columns=SIDES)
    return from_table(table.assign(weight=array[:, 2]), options)


def _from_edge_index(ends: np.ndarray, options: Options) -> Edges:
    """The nodes are 0 to the largest number, as in PyG, so that the rows of a feature matrix line up with them."""
    table = numbered.edge_table({}, len(ends))
    num_sources, num_targets = (ends.max(axis=0) + 1).tolist()
    if options.bipartite and np.isin(ends[:, 0], ends[:, 1]).any():
        return numbered.from_two_sides(ends, pd.RangeIndex(num_sources), pd.RangeIndex(num_targets), table)
    return numbered.from_arcs(ends, max(num_sources, num_targets), table)
