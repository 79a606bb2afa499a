import networkx as nx
import numpy as np
import pytest
import torch
from helpers import karate, links_of, using_threads

import dgl_slr as slr
from dgl_slr.encodings.extended import EXTENDED_ENCODINGS, eigenvectors, walk
from dgl_slr.graph.links import Links

# Repeated eigenvalues, a lone link and two isolated nodes.
LINKS = links_of(nx.disjoint_union_all([karate(), nx.cycle_graph(9), nx.path_graph(2), nx.empty_graph(2)]))
PAIRS = np.column_stack(np.triu_indices(LINKS.num_nodes, 1))


@pytest.mark.parametrize("name", EXTENDED_ENCODINGS)
def test_a_row_depends_on_the_graph_and_the_pair_alone(name):
    encode = slr.encodings.extend_to_pairs(slr.Network(LINKS), name)
    alone = encode(PAIRS[500:501])
    rows = encode(PAIRS)
    assert rows.shape == (len(PAIRS), encode.width)
    assert rows.isfinite().all()
    torch.testing.assert_close(alone, rows[500:501])
    assert encode(PAIRS[:0]).shape == (0, encode.width)

    rng = np.random.default_rng(0)
    new_number = rng.permutation(LINKS.num_nodes)
    renumbered = Links(LINKS.num_nodes, rng.permutation(new_number[LINKS.ends]))
    turned_pairs = new_number[PAIRS[:, ::-1]]
    torch.testing.assert_close(EXTENDED_ENCODINGS[name](renumbered)(turned_pairs), rows, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", EXTENDED_ENCODINGS)
def test_a_graph_without_links(name):
    assert EXTENDED_ENCODINGS[name](Links(3, np.empty((0, 2))))([(0, 1)]).isfinite().all()


def test_the_two_terms_of_a_link_add_up_to_its_return_probability(monkeypatch):
    links = links_of(karate())
    incidence = np.eye(34)[links.ends].sum(axis=1)
    transition = incidence / links.degree @ incidence.T / 2
    expected = [np.linalg.matrix_power(transition, steps + 1).diagonal() for steps in walk.NODE_STEPS]
    monkeypatch.setattr(walk, "_SOURCES_AT_ONCE", 5)
    with using_threads(2):
        same_end, other_end = walk.Walk(links).return_probabilities(links.ends)
    assert np.allclose(same_end + other_end, np.column_stack(expected), rtol=1e-5)


def test_the_resistance_is_that_of_the_graph_with_the_pair_inserted():
    pairs = np.array([(0, 1), (0, 9), (16, 26), (34, 38), (0, 34), (43, 44), (45, 0), (45, 46)])
    expected = []
    for pair in pairs[:, None]:
        inserted = LINKS.plus(pair[LINKS.is_new(pair)])
        expected.append(slr.edge_resistance(slr.Network(inserted).graph, per="link")[inserted.find(pair), 0])
    torch.testing.assert_close(EXTENDED_ENCODINGS["resistance"](LINKS)(pairs)[:, 0], torch.cat(expected))


@pytest.mark.parametrize("graph", [nx.barabasi_albert_graph(150, 2, seed=0), nx.star_graph(40), nx.complete_graph(40)])
def test_eliminating_nodes_first_changes_no_resistance(graph, monkeypatch):
    links = links_of(nx.disjoint_union(nx.path_graph(3), graph))
    pairs = np.column_stack(np.triu_indices(links.num_nodes, 1))
    expected = EXTENDED_ENCODINGS["resistance"](links)(pairs)
    for module in ("inverse", "extended.resistance"):
        monkeypatch.setattr(f"dgl_slr.encodings.{module}.DENSE_NODES", 5)
    torch.testing.assert_close(EXTENDED_ENCODINGS["resistance"](links)(pairs), expected)


@pytest.mark.parametrize("kind", ["adjoint", "hyper"])
def test_the_cosines_come_from_the_rows_of_edge_lap_pe(kind):
    links = links_of(karate())
    vectors, values = slr.edge_lap_pe(slr.Network(links).graph, 3, kind, per="link", return_eigval=True)
    weighted = (vectors[:, :2] * (1 - values[:, :2] / values[:, 2:]).sqrt()).numpy() * np.sqrt(78 / 2)
    first, second = (weighted[(links.ends == node).any(axis=1)].mean(axis=0) for node in (4, 16))
    squares = np.array([first @ first, second @ second]) + eigenvectors._FLOOR
    cosine = EXTENDED_ENCODINGS[kind](links)([(4, 16)])[0, 3]
    assert cosine == pytest.approx(first @ second / np.sqrt(squares.prod()), abs=1e-4)


def test_misuse():
    with pytest.raises(slr.InputError, match="adjoint, hyper, walk, resistance"):
        slr.encodings.extend_to_pairs(karate(), "laplace")
    with pytest.raises(slr.InputError, match="node 34"):
        slr.encodings.extend_to_pairs(karate(), "walk")([(0, 34)])
    ring = Links(60_000, np.column_stack([np.arange(60_000), np.arange(1, 60_001) % 60_000]))
    with pytest.raises(slr.GraphTooLargeError, match='"adjoint" or "hyper"'):
        slr.encodings.extend_to_pairs(slr.Network(ring), "resistance")
