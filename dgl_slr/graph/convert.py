"""Turning whatever holds a graph into a `Network`."""

from __future__ import annotations

import os
import sys
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError, counted, notice
from dgl_slr._files import PathLike
from dgl_slr.graph.columns import FAILED_CELLS, Column, endpoint_columns, weight_column
from dgl_slr.graph.edges import DGLGraph, edge_array
from dgl_slr.graph.links import Links, first_edges
from dgl_slr.graph.network import Network, id_index
from dgl_slr.graph.table import read_table

_ACCEPTED = "a Network, DGLGraph, networkx graph, scipy sparse matrix, DataFrame, list of pairs or file path"


def read_graph(
    path: PathLike,
    *,
    source: Column | None = None,
    target: Column | None = None,
    header: bool | None = None,
    sep: str | None = None,
) -> Network:
    """Read a delimited edge list, plain or gzipped, as an undirected graph whose ids are the text as typed.

    Parameters
    ----------
    path : str or path
        A UTF-8 file with one link a row. Comments, a title and empty rows are skipped.
    source, target : str or int, optional
        The endpoint columns, by name or by number from 0. Needed only where the file is ambiguous.
    header : bool, optional
        Whether the first row of the table names the columns. Needed only where the file is ambiguous.
    sep : str, optional
        The separator, if it is not a tab, semicolon, comma, bar or spaces.
    """
    table = read_table(path, header=header, sep=sep, names=[c for c in (source, target) if isinstance(c, str)])
    try:
        network = _from_table(table, source, target)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    _mention_lookalikes(network.labels)
    return network


def as_network(data: Any) -> Network:
    """Take a graph in any accepted form as undirected and unweighted, with a notice of what that dropped.

    Parameters
    ----------
    data : Network, DGLGraph, networkx graph, scipy sparse matrix, DataFrame, list of pairs or path
        A DGLGraph or a matrix has the ids 0 to n - 1. A DataFrame has one link a row.
    """
    if isinstance(data, Network):
        return data
    if isinstance(data, (str, os.PathLike)):
        return read_graph(data)
    if isinstance(data, pd.DataFrame):
        return _from_table(data)
    if sp.issparse(data):
        return _from_matrix(data)
    # An instance can exist only if its library is loaded, and both are slow to import.
    if "networkx" in sys.modules and isinstance(data, sys.modules["networkx"].Graph):
        return _from_networkx(data)
    if "dgl" in sys.modules and isinstance(data, sys.modules["dgl"].DGLGraph):
        return _from_dgl(data)
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[1] == 2:
        return _from_table(pd.DataFrame(data))
    if isinstance(data, (list, tuple)) and all(isinstance(row, (list, tuple)) and len(row) == 2 for row in data):
        return _from_table(pd.DataFrame(list(data), columns=["source", "target"], dtype=object))
    raise InputError(f"the graph must be {_ACCEPTED}; got {type(data).__name__}")


def endpoints(table: pd.DataFrame, columns: tuple[int, int]) -> np.ndarray:
    """The ids [rows, 2] in a table's endpoint columns. A row that lacks one is an error."""
    chosen = table.iloc[:, list(columns)]
    missing = (chosen.isna() | chosen.isin(["", *FAILED_CELLS])).to_numpy(bool)
    if missing.any():
        row, column = np.argwhere(missing)[0]
        raise InputError(f"{_row_name(table, row)} has no node in column {chosen.columns.tolist()[column]!r}")
    kinds = {pd.api.types.infer_dtype(chosen.iloc[:, side]) for side in (0, 1)}
    if kinds == {"integer", "string"}:  # pandas reads a column as text once it meets one name among the numbers.
        chosen = chosen.astype(str)
    return chosen.to_numpy() if chosen.dtypes.iloc[0] == chosen.dtypes.iloc[1] else chosen.to_numpy(object)


def _mention_lookalikes(labels: pd.Index) -> None:
    """Ids stay as typed, so say when two differ only in letter case, Unicode form or a trailing `.0`."""
    plain = pd.Index([unicodedata.normalize("NFKC", label).casefold().removesuffix(".0") for label in labels])
    again = np.flatnonzero(plain.duplicated())
    if len(again):
        first, second = labels[plain == plain[again[0]]][:2]
        notice(f"Kept {counted(len(again), 'id')} apart from a lookalike, such as {second!r} from {first!r}.")


def _row_name(table: pd.DataFrame, row: int) -> str:
    return f"{'line' if table.index.name == 'line' else 'row'} {table.index[row]}"


def _from_table(table: pd.DataFrame, source: Column | None = None, target: Column | None = None) -> Network:
    if table.empty:
        raise InputError("the table is empty: it has no links")
    try:
        chosen = endpoint_columns(table, source, target)
        numbers, labels = pd.factorize(endpoints(table, chosen).ravel())
    except TypeError as error:
        raise InputError(f"node ids must be single values such as numbers or text ({error})") from None
    unused = []
    if (column := weight_column(table)) is not None:
        cells = table.iloc[:, column]
        given = np.flatnonzero(cells.ne("").fillna(True))
        texts = cells.iloc[given].astype(str).str.strip().str.lower()
        bad = cells.iloc[given].isna() | texts.str.fullmatch(r"nan?|n/a|#.*|[+-]?inf.*|-[0.,]*[1-9].*")
        if bad.any():
            row = given[np.argmax(bad)]
            raise _bad_weight(_row_name(table, row), cells.iloc[row])
        unused.append("weights")
    if table.shape[1] > 2 + len(unused):
        unused.append("the columns other than {!r} and {!r}".format(*table.columns[list(chosen)].tolist()))
    return _simplify(numbers.reshape(-1, 2), id_index(labels), unused)


def _from_matrix(matrix: Any) -> Network:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix must be square, got shape {matrix.shape}")
    entries = sp.coo_array(matrix, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    edges = np.stack([entries.row, entries.col], axis=1).astype(np.int64)
    unused = _check_weights(entries.data, edges, pd.RangeIndex(matrix.shape[0]))
    return _simplify(edges, pd.RangeIndex(matrix.shape[0]), unused, arcs=True)


def _from_networkx(graph: Any) -> Network:
    labels, number = id_index(graph), {node: i for i, node in enumerate(graph)}
    rows = list(graph.edges(data="weight", default=1))
    edges = np.array([(number[u], number[v]) for u, v, _ in rows], np.int64).reshape(-1, 2)
    weights = pd.to_numeric(pd.Series([weight for *_, weight in rows]), errors="coerce").to_numpy(float)
    return _simplify(edges, labels, _check_weights(weights, edges, labels), arcs=graph.is_directed())


def _from_dgl(graph: DGLGraph) -> Network:
    edges, labels, unused = edge_array(graph), pd.RangeIndex(graph.num_nodes()), []
    for name in ("weight", "w"):
        if name in graph.edata and graph.edata[name].numel() == len(edges):
            unused = _check_weights(graph.edata[name].detach().cpu().double().numpy().ravel(), edges, labels)
    return _simplify(edges, labels, unused, arcs=True)


def _bad_weight(where: str, value: object) -> InputError:
    return InputError(
        f"{where} has the weight {value}, but a weight must be finite and not negative. "
        "Remove that link, or remove the weights if it is a link like any other"
    )


def _check_weights(weights: np.ndarray, edges: np.ndarray, labels: pd.Index) -> list[str]:
    """Refuse a weight that puts its link in doubt. Returns what will go unused."""
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise _bad_weight(f"edge {bad[0]}, {tuple(labels[edges[bad[0]]].tolist())},", weights[bad[0]])
    return ["weights"] if (weights != 1).any() else []


def _simplify(edges: np.ndarray, labels: pd.Index, unused: list[str], arcs: bool = False) -> Network:
    """Merge repeats and drop loops, with one notice. With `arcs`, a link is expected once in each direction."""
    n = len(labels)
    links = Links(n, edges[first_edges(edges, n)])
    proper = edges[edges[:, 0] != edges[:, 1]]
    distinct = len(pd.unique(proper[:, 0] * n + proper[:, 1])) if arcs else len(links)
    changes = []
    if len(proper) > distinct:
        changes.append(f"merged {counted(len(proper) - distinct, 'repeated edge')}")
    if len(edges) > len(proper):
        changes.append(f"dropped {counted(len(edges) - len(proper), 'self-loop')}")
    if arcs and distinct < 2 * len(links):
        unused = ["edge directions", *unused]
    if unused:
        changes.append(f"{' and '.join(unused)} were not used")
    if changes:
        notice(f"Read {counted(n, 'node')} and {counted(len(links), 'undirected link')}: {'; '.join(changes)}.")
    return Network(links, labels)
