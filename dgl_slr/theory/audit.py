"""Comparing a link model's outputs with the true orbits of a graph's pairs."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dgl_slr._errors import InputError, Notice, counted
from dgl_slr.graph.network import Network
from dgl_slr.io.convert import as_network
from dgl_slr.nn import SLRGNN
from dgl_slr.theory.models import ideal_line_model, pure_wl_model, wl_line_model
from dgl_slr.theory.symmetry import pair_orbits

_MAX_MERGES = 5_000_000  # A constant model merges every two orbits, and a longer table of those is of no use.


@dataclass(frozen=True, eq=False)
class Audit:
    """What `audit` found.

    Parameters
    ----------
    num_orbits : int
        How many structurally different pairs there are.
    num_classes : int
        How many of those the model tells apart.
    merged : DataFrame
        A row for every two orbits that get the same output. The columns "first" and "second" hold a pair of ids from
        each.
    separated : DataFrame
        A row for every pair whose output differs from that of the first pair of its orbit. The column "first" holds
        that first pair, and "second" the one that differs.

    Examples
    --------
    A 6-cycle has non-links at the distances 2 and 3, which a pure GNN confuses.

    >>> import dgl_slr as slr
    >>> import networkx as nx
    >>> found = slr.theory.audit(slr.theory.pure_wl_model, nx.cycle_graph(6))
    >>> found.num_orbits, found.num_classes, found.is_structural
    (2, 1, False)
    >>> found.merged
        first  second
    0  (0, 2)  (0, 3)
    """

    num_orbits: int
    num_classes: int
    merged: pd.DataFrame
    separated: pd.DataFrame

    @property
    def is_structural(self) -> bool:
        """Whether outputs are equal exactly where pairs are equivalent (the paper's Definition 2.5)."""
        return self.merged.empty and self.separated.empty

    def __repr__(self) -> str:
        orbits = counted(self.num_orbits, "orbit")
        separated = counted(len(self.separated), "equivalent pair")
        return f"Audit({self.num_classes:,} of {orbits} told apart, {separated} separated)"


def audit(model: Any, graph: Any, *, pairs: Any = None, tolerance: float = 1e-5) -> Audit:
    """Find the structurally different pairs that a model merges, and the equivalent ones that it separates.

    Parameters
    ----------
    model : fitted predictor, callable, or a list of those
        A callable takes a DGLGraph and a tensor [n, 2] of node numbers, and returns [n] or [n, d]. Two scores can be
        close by chance, so to audit an architecture, pass a list of models with different weights.
    graph : any
        Anything that `as_network` takes, of up to 1,000 nodes. It is taken as undirected.
    pairs : list, array or DataFrame [n, 2], optional
        The pairs of ids to compare. By default, all non-links.
    tolerance : float, default 1e-5
        Two outputs are the same if no entry differs by more than this.

    Returns
    -------
    Audit
        The numbers of orbits and of classes, and tables of the pairs that the model gets wrong.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph, pairs = slr.theory.figure_1()
    >>> slr.theory.audit(slr.theory.pure_wl_model, graph, pairs=pairs)
    Audit(1 of 2 orbits told apart, 0 equivalent pairs separated)
    >>> slr.theory.audit(slr.theory.wl_line_model, graph, pairs=pairs)
    Audit(2 of 2 orbits told apart, 0 equivalent pairs separated)
    """
    network = as_network(graph).undirected
    table = _pairs_to_audit(network, pairs)
    id_pairs = list(zip(table["source"].tolist(), table["target"].tolist(), strict=True))
    pair_of_row = pd.Series(id_pairs, dtype=object).to_numpy()  # NumPy alone would split the tuples into columns.

    def side_by_side(first_rows: Any, second_rows: Any) -> pd.DataFrame:
        return pd.DataFrame({"first": pair_of_row[first_rows], "second": pair_of_row[second_rows]})

    if table.empty:
        return Audit(num_orbits=0, num_classes=0, merged=side_by_side([], []), separated=side_by_side([], []))
    models = model if isinstance(model, list) else [model]
    outputs = np.hstack([_outputs(one_model, network, table) for one_model in models])

    # The first row of each orbit represents it. Every other row should have the same output.
    _, representative, orbit_of_row = np.unique(table["orbit"], return_index=True, return_inverse=True)
    representative_of_row = representative[orbit_of_row]
    difference = np.abs(outputs - outputs[representative_of_row]).max(axis=1)
    separated_rows = np.flatnonzero(difference > tolerance)

    # No two representatives should have the same output. Orbits that a chain of merges joins are one class.
    num_orbits = len(representative)
    first_orbit, second_orbit = _close_rows(outputs[representative], tolerance).T
    merges = sp.csr_matrix((np.ones(len(first_orbit)), (first_orbit, second_orbit)), shape=(num_orbits, num_orbits))
    num_classes, _ = connected_components(merges, directed=False)

    return Audit(
        num_orbits=num_orbits,
        num_classes=num_classes,
        merged=side_by_side(representative[first_orbit], representative[second_orbit]),
        separated=side_by_side(representative_of_row[separated_rows], separated_rows),
    )


def _pairs_to_audit(network: Network, pairs: Any) -> pd.DataFrame:
    """The rows of `pair_orbits` for the given pairs of ids, or for all non-links."""
    table = pair_orbits(network)
    if pairs is None:
        return table[~table["is_link"]]

    lower, higher = np.sort(network.pair_numbers(pairs), axis=1).T
    if (lower == higher).any():
        raise InputError("pairs must join two different nodes")
    # The table lists the upper triangle of the adjacency matrix, row by row.
    rows_before = lower * (2 * network.num_nodes - lower - 1) // 2
    return table.iloc[rows_before + higher - lower - 1]


def _outputs(model: Any, network: Network, table: pd.DataFrame) -> np.ndarray:
    """One model's outputs [pairs, d] for the pairs in the table."""
    if hasattr(model, "predict"):
        with warnings.catch_warnings():
            # Another graph is meant here, even if it shares some ids with the model's own.
            warnings.filterwarnings("ignore", "The graph lacks", Notice)
            values = model.predict(table, graph=network)
    elif model in (pure_wl_model, wl_line_model, ideal_line_model):
        values = model(network, table)  # These need no DGLGraph, and so no DGL.
    elif isinstance(model, SLRGNN):
        raise InputError("an nn.SLRGNN needs features: pass `lambda g, pairs: net.exact(net.encode(g, x), pairs)`")
    elif callable(model):
        with torch.no_grad():
            values = model(network.graph, torch.as_tensor(network.pair_numbers(table)))
    else:
        raise InputError(f"model must be a fitted predictor or a callable, got {type(model).__name__}")

    if isinstance(values, torch.Tensor):
        values = values.cpu()
    outputs = np.asarray(values, np.float64)
    if outputs.shape[:1] != (len(table),) or not np.isfinite(outputs).all():
        raise InputError(
            f"the model must return a finite row for each of {len(table):,} pairs; got shape {outputs.shape}"
        )
    return outputs.reshape(len(table), -1)


def _close_rows(outputs: np.ndarray, tolerance: float) -> np.ndarray:
    """Every two rows i < j that differ nowhere by more than `tolerance`, as a sorted array [couples, 2]."""
    tree = KDTree(outputs)
    # The tree counts each row with itself, and each couple twice.
    num_couples = (tree.count_neighbors(tree, tolerance, p=np.inf) - len(outputs)) // 2
    if num_couples > _MAX_MERGES:
        raise InputError(
            f"the model merges {num_couples:,} couples of orbits, too many to list; pass fewer with pairs="
        )
    return np.unique(tree.query_pairs(tolerance, p=np.inf, output_type="ndarray"), axis=0)
