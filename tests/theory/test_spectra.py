import itertools

import networkx as nx
import numpy as np
import pytest
from helpers import to_dgl

import dgl_slr as slr
from benchmarks import expressiveness
from dgl_slr import theory


def magnitudes(graph, kind):
    """Each edge's share of the non-trivial eigenspaces, weighted by eigenvalue, which no basis changes."""
    vectors, values = slr.edge_lap_pe(to_dgl(graph), 12, kind, return_eigval=True)
    return np.sort((vectors**2 * (-values).exp()).sum(1).numpy())


@pytest.mark.parametrize("kind", ["adjoint", "hyper"])
@pytest.mark.parametrize(("first", "second"), theory.wl_equivalent_pairs())
def test_edge_encodings_separate_wl_equivalent_graphs(first, second, kind):
    colors = theory.wl_colors(nx.disjoint_union(first, second)).tolist()
    assert sorted(colors[: len(first)]) == sorted(colors[len(first) :])
    assert not np.allclose(magnitudes(first, kind), magnitudes(second, kind), atol=1e-3)


def test_adjoint_and_hyper_coincide_only_on_the_regular_pair():
    def proportional(graph):
        adjoint, hyper = theory.spectrum(graph, "adjoint"), theory.spectrum(graph, "hyper")
        return np.allclose(adjoint / adjoint.max(), hyper / hyper.max())

    assert [[proportional(graph) for graph in pair] for pair in theory.wl_equivalent_pairs()] == [
        [True] * 2,
        [False] * 2,
    ]


@pytest.mark.parametrize(("kind", "count"), [("node", 17), ("node-plain", 57)])
def test_edge_spectra_separate_all_small_graphs_with_equal_node_spectra(kind, count):
    groups = theory.cospectral(expressiveness.small_graphs(connected=True), kind)
    assert len(groups) == count
    assert not any(theory.cospectral(group, edge_kind) for group in groups for edge_kind in ("adjoint", "hyper"))


def test_the_enumeration_has_the_known_counts():
    assert [len(theory.graphs_with_links(count)) for count in range(1, 8)] == [1, 1, 3, 5, 12, 30, 79]


@pytest.mark.parametrize("kind", ["adjoint", "hyper"])
def test_under_eight_links_only_the_triangle_and_the_claw_share_an_edge_spectrum(kind):
    graphs = [graph for count in range(1, 8) for graph in theory.graphs_with_links(count)]
    (group,) = theory.cospectral(graphs, kind)
    assert [sorted(dict(graph.degree).values()) for graph in group] == [[2, 2, 2], [1, 1, 1, 3]]


@pytest.mark.parametrize(("kind", "count"), [("adjoint", 5), ("hyper", 2)])
def test_in_pieces_even_different_line_graphs_share_a_spectrum(kind, count):
    def unions(pieces, room):
        for index, piece in enumerate(pieces):
            if (left := room - piece.number_of_edges()) >= 0:
                yield piece
                yield from (nx.disjoint_union(piece, rest) for rest in unions(pieces[index:], left))

    pieces = [graph for count in range(1, 8) for graph in theory.graphs_with_links(count)]
    groups = theory.cospectral(unions(pieces, 7), kind)
    pairs = [pair for group in groups for pair in itertools.combinations(map(nx.line_graph, group), 2)]
    assert sum(not nx.is_isomorphic(*pair) for pair in pairs) == count
