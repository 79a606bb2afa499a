"""The line-graph functions as DGL transforms."""

from __future__ import annotations

from typing import Any

from dgl_slr._dgl import import_dgl
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.graph.line import adjoint_graph, dual_hypergraph, line_graph

BaseTransform: Any = import_dgl().transforms.BaseTransform


class LineGraph(BaseTransform):
    """Replace a graph by its undirected line graph. See `line_graph`."""

    def __call__(self, graph: DGLGraph) -> DGLGraph:
        return line_graph(graph)


class AdjointGraph(BaseTransform):
    """Replace a graph by the directed line graph of its edges. See `adjoint_graph`."""

    def __init__(self, backtracking: bool = True) -> None:
        self.backtracking = backtracking

    def __call__(self, graph: DGLGraph) -> DGLGraph:
        return adjoint_graph(graph, backtracking=self.backtracking)


class DualHypergraph(BaseTransform):
    """Replace a graph by its dual hypergraph. See `dual_hypergraph`."""

    def __call__(self, graph: DGLGraph) -> DGLGraph:
        return dual_hypergraph(graph)
