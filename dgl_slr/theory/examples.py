"""Graphs of our own that have the properties in the captions of the two papers' figures."""

from __future__ import annotations

from typing import NamedTuple

import networkx as nx


class Example(NamedTuple):
    """A graph, and two of its non-links that no automorphism maps to each other."""

    graph: nx.Graph
    pairs: list[tuple[int, int]]


def figure_1() -> Example:
    """Pairs (u, v) and (u', v) where u and u' are equivalent nodes, so that any pure GNN merges them.

    Two triangles joined by a bridge, with a leaf on each outer corner. The leaves 7 and 8 are equivalent, but
    7 is two steps from corner 0, and 8 is four.
    """
    graph = nx.barbell_graph(3, 0)
    graph.add_edges_from([(0, 6), (1, 7), (4, 8), (5, 9)])
    return Example(graph, [(7, 0), (8, 0)])


def figure_2() -> Example:
    """Two pairs with isomorphic two-hop subgraphs, so that any method on those subgraphs merges them.

    A path of twelve nodes. Both subgraphs are paths of seven, but only the first reaches the end.
    """
    return Example(nx.path_graph(12), [(2, 4), (4, 6)])


def wl_equivalent_pairs() -> list[tuple[nx.Graph, nx.Graph]]:
    """Two pairs of graphs that 1-WL cannot tell apart, from Figure 2 of the paper on edge encodings.

    A 6-cycle and two triangles. Then an 8-cycle and two 4-cycles, each with a leaf on every second node, whose
    line graphs are not regular, so that the `adjoint` and `hyper` encodings differ.
    """

    def cycles(*sizes: int, leaves: bool = False) -> nx.Graph:
        graph = nx.disjoint_union_all([nx.cycle_graph(size) for size in sizes])
        graph.add_edges_from((node, sum(sizes) + node // 2) for node in range(0, sum(sizes) * leaves, 2))
        return graph

    return [(cycles(6), cycles(3, 3)), (cycles(8, leaves=True), cycles(4, 4, leaves=True))]
