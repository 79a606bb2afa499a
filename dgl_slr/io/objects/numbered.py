"""Edges between numbered nodes, as matrices, tensors and the graphs of DGL and PyG hold them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted
from dgl_slr.graph.ids import side_labels
from dgl_slr.io.edges import Edges

# A few bytes can declare any number of nodes, and every node costs memory, whether it has a link or not.
MAX_UNLINKED_NODES = 10_000_000


def check_size(num_nodes: int, num_edges: int) -> None:
    """Refuse a declared number of nodes that the edges are far too few for, before anything is allocated.

    Examples
    --------
    >>> check_size(2_000_000_000, 1)
    Traceback (most recent call last):
    dgl_slr._errors.InputError: the graph declares 2,000,000,000 nodes for 1 edge, but ...
    """
    if num_nodes > 2 * num_edges + MAX_UNLINKED_NODES:
        raise InputError(
            f"the graph declares {num_nodes:,} nodes for {counted(num_edges, 'edge')}, but at most "
            f"{MAX_UNLINKED_NODES:,} nodes may be without a link. If the numbers are ids, give a table of pairs"
        )


def edge_table(columns: Mapping[str, Any], num_edges: int) -> pd.DataFrame:
    """A table of edge attributes, whose rows an error calls "edge 0", "edge 1" and so on."""
    return pd.DataFrame(columns, index=pd.RangeIndex(num_edges, name="edge"))


def from_arcs(ends: np.ndarray, num_nodes: int, table: pd.DataFrame) -> Edges:
    """Directed edges [edges, 2] among the nodes 0 to `num_nodes - 1`."""
    check_size(num_nodes, len(ends))
    check_ends(ends, num_nodes, num_nodes)
    return Edges(ends, pd.RangeIndex(num_nodes), table, directed=True)


def from_two_sides(ends: np.ndarray, first_ids: pd.Index, second_ids: pd.Index, table: pd.DataFrame) -> Edges:
    """Edges [edges, 2] whose two columns number the nodes of two sides, each from 0."""
    check_size(len(first_ids) + len(second_ids), len(ends))
    check_ends(ends, len(first_ids), len(second_ids))
    labels = side_labels(first_ids, second_ids)
    is_second = np.arange(len(labels)) >= len(first_ids)
    return Edges(ends + [0, len(first_ids)], labels, table, sides=is_second)


def check_ends(ends: np.ndarray, num_sources: int, num_targets: int) -> None:
    """Refuse the first edge that names a node outside the declared range."""
    sizes = [num_sources, num_targets]
    outside = (ends < 0) | (ends >= sizes)
    if outside.any():
        edge, end = np.argwhere(outside)[0]
        raise InputError(f"edge {edge} has the node {ends[edge, end]}, but the nodes are 0 to {sizes[end] - 1}")
