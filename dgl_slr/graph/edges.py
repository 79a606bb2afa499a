"""From the edges of a DGLGraph to its links.

An *edge* is one of DGL's directed edges. A *link* is a pair of different nodes that at least one edge joins, in either
direction.
"""

from __future__ import annotations

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch

from dgl_slr._dgl import import_dgl
from dgl_slr._errors import InputError
from dgl_slr.graph.keys import first_edges
from dgl_slr.graph.links import Links

DGLGraph = Any  # DGL ships no type information.


def require_whole_graph(graph: DGLGraph) -> None:
    """Raise `InputError` unless `graph` is a DGLGraph with one type of node and one type of edge, and not a block."""
    if not isinstance(graph, import_dgl().DGLGraph):
        raise InputError(f"expected a DGLGraph, got {type(graph).__name__}; `as_network(data).graph` makes one")
    if graph.is_block:
        raise InputError(
            "this needs a whole graph, but a block holds only the edges into some nodes; "
            "sample subgraphs instead, as dgl.dataloading.ShaDowKHopSampler does"
        )
    if not graph.is_homogeneous:
        raise InputError("the graph has several node or edge types; merge them with dgl.to_homogeneous")


def edge_array(graph: DGLGraph) -> np.ndarray:
    """Copy the edges of a DGLGraph into an array.

    Parameters
    ----------
    graph : DGLGraph
        A graph with one type of node and one type of edge, on any device.

    Returns
    -------
    ndarray [edges, 2] of int64
        Row i holds the source and the target of edge i.

    Raises
    ------
    InputError
        If `graph` is anything else, or holds a negative node id.

    Examples
    --------
    >>> import dgl
    >>> edge_array(dgl.graph(([0, 2], [1, 0]))).tolist()
    [[0, 1], [2, 0]]
    """
    require_whole_graph(graph)
    edges = torch.stack(graph.edges(order="eid"), dim=1).cpu().long().numpy()
    if edges.min(initial=0) < 0:
        bad_edges = np.flatnonzero((edges < 0).any(axis=1))
        raise InputError(f"edge {bad_edges[0]} has a negative node id")
    return edges


class GraphLinks(NamedTuple):
    """The links of a DGLGraph, in the order in which they first appear among its edges.

    Attributes
    ----------
    links : Links
        The undirected graph, without loops and repeats.
    edge_ids : ndarray [links]
        The id of each link's first edge.
    """

    links: Links
    edge_ids: np.ndarray


class _CacheEntry(NamedTuple):
    structure: object  # The graph's `_graph`, which DGL replaces whenever nodes or edges change in place.
    graph_links: GraphLinks


_cache: WeakKeyDictionary[DGLGraph, _CacheEntry] = WeakKeyDictionary()


def graph_links(graph: DGLGraph) -> GraphLinks:
    """Find the links of a DGLGraph.

    The result is cached for as long as the graph lives unchanged, and with it all that `Links` derives. A layer can
    therefore call this in every forward pass.

    Parameters
    ----------
    graph : DGLGraph
        A graph with one type of node and one type of edge.

    Returns
    -------
    GraphLinks
        The links, and the first edge of each.

    Examples
    --------
    Edge 1 repeats edge 0 in the other direction, and edge 2 is a loop.

    >>> import dgl
    >>> links, edge_ids = graph_links(dgl.graph(([0, 1, 1, 1], [1, 0, 1, 2])))
    >>> links.ends.tolist(), edge_ids.tolist()
    ([[0, 1], [1, 2]], [0, 3])
    """
    structure = getattr(graph, "_graph", None)
    if structure is not None:  # Anything but a DGLGraph goes on to `edge_array`, which refuses it.
        cached = _cache.get(graph)
        if cached is not None and cached.structure is structure:
            return cached.graph_links

    edges = edge_array(graph)
    edge_ids = first_edges(edges, graph.num_nodes())
    result = GraphLinks(Links(graph.num_nodes(), edges[edge_ids]), edge_ids)
    _cache[graph] = _CacheEntry(structure, result)
    return result


def as_links(graph: DGLGraph | Links) -> Links:
    """Return the links of a DGLGraph, or `graph` itself if it is a `Links` already."""
    if isinstance(graph, Links):
        return graph
    return graph_links(graph).links
