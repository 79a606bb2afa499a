"""Graphs: reading them, their links, and the graphs derived from them."""

from dgl_slr.graph.convert import as_network, read_graph
from dgl_slr.graph.line import adjoint_graph, dual_hypergraph, line_graph
from dgl_slr.graph.memory import GraphTooLargeError
from dgl_slr.graph.network import Network
from dgl_slr.graph.write import write_table

__all__ = [
    "GraphTooLargeError",
    "Network",
    "adjoint_graph",
    "as_network",
    "dual_hypergraph",
    "line_graph",
    "read_graph",
    "write_table",
]
