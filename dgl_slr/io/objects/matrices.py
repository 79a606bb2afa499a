"""The edges of an adjacency matrix, sparse or dense."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import id_index
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.objects import numbered


def from_matrix(
    matrix: Any, options: Options, row_ids: Sequence[Any] | None = None, column_ids: Sequence[Any] | None = None
) -> Edges:
    """An edge for each entry that is not zero.

    Parameters
    ----------
    matrix : ndarray or scipy sparse matrix [rows, columns]
        An adjacency matrix, or one whose rows and columns are two sides.
    options : Options
        `bipartite=True` makes two sides of a square matrix too, unless it is symmetric.
    row_ids, column_ids : sequence, optional
        By default the numbers from 0.

    Examples
    --------
    >>> from_matrix(np.array([[0, 2], [0, 0]]), Options(), "ab", "ab").ends.tolist()
    [[0, 1]]
    """
    if matrix.ndim != 2:
        raise InputError(f"a matrix must have two dimensions, got shape {matrix.shape}")
    entries = sp.coo_array(matrix, copy=True)
    numbered.check_size(max(matrix.shape), entries.nnz)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    ends = np.stack([entries.row, entries.col], axis=1).astype(np.int64)
    table = numbered.edge_table({"weight": entries.data}, len(ends))

    rows = _as_index(row_ids, matrix.shape[0])
    columns = _as_index(column_ids, matrix.shape[1])
    row_of_column = rows.get_indexer(columns)
    has_same_ids = len(rows) == len(columns) and (row_of_column >= 0).all()
    if has_same_ids and not (options.bipartite and (entries != entries.T).nnz):
        ends[:, 1] = row_of_column[ends[:, 1]]
        return Edges(ends, rows, table, directed=True)
    if options.bipartite is False or options.directed:
        raise InputError(f"an adjacency matrix must be square, with the same ids both ways; got shape {matrix.shape}")
    return numbered.from_two_sides(ends, rows, columns, table)


def _as_index(ids: Sequence[Any] | None, size: int) -> pd.Index:
    if ids is None:
        return pd.RangeIndex(size)
    return pd.RangeIndex(ids) if isinstance(ids, range) else id_index(ids)
