"""The line-graph functions as DGL transforms."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

from dgl_slr._dgl import import_dgl
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.graph.line import adjoint_graph, dual_hypergraph, line_graph

# Without DGL the classes still exist, for `help(dgl_slr)` and `from dgl_slr import *`. Calling one raises ImportError.
BaseTransform: Any = import_dgl().transforms.BaseTransform if find_spec("dgl") else object


class LineGraph(BaseTransform):
    """Replaces a graph by its undirected line graph, which has a node for each link.

    Call it on a DGLGraph or a batch. `dgl_slr.line_graph` describes the result.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> star = slr.as_network([(0, 1), (0, 2), (0, 3)]).graph
    >>> triangle = slr.transforms.LineGraph()(star)
    >>> triangle.num_nodes(), triangle.num_edges()
    (3, 6)
    """

    def __call__(self, graph: DGLGraph) -> DGLGraph:
        """Return the line graph of `graph`."""
        return line_graph(graph)


class AdjointGraph(BaseTransform):
    """Replaces a graph by its directed line graph, which has a node for each edge.

    Call it on a DGLGraph or a batch. `dgl_slr.adjoint_graph` describes the result.

    Parameters
    ----------
    backtracking : bool, default True
        Whether the edge (u, v) leads back to (v, u).

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import dgl
    >>> slr.transforms.AdjointGraph(backtracking=False)(dgl.graph(([0, 1, 1], [1, 0, 2]))).edges()
    (tensor([0]), tensor([2]))
    """

    def __init__(self, backtracking: bool = True) -> None:
        self.backtracking = backtracking

    def __call__(self, graph: DGLGraph) -> DGLGraph:
        """Return the adjoint graph of `graph`."""
        return adjoint_graph(graph, backtracking=self.backtracking)


class DualHypergraph(BaseTransform):
    """Replaces a graph by its dual hypergraph, in which the links are vertices and the nodes are hyperedges.

    Call it on a DGLGraph or a batch. `dgl_slr.dual_hypergraph` describes the result.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> slr.transforms.DualHypergraph()(slr.as_network([(0, 1), (1, 2)]).graph).canonical_etypes
    [('link', 'in', 'node'), ('node', 'has', 'link')]
    """

    def __call__(self, graph: DGLGraph) -> DGLGraph:
        """Return the dual hypergraph of `graph`."""
        return dual_hypergraph(graph)
