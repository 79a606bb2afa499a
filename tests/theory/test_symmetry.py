import networkx as nx
import pytest
from helpers import karate

import dgl_slr as slr
from dgl_slr import theory


def partition(numbers):
    return {frozenset(group.index) for _, group in numbers.groupby(numbers)}


@pytest.mark.parametrize("index", range(2, 1253, 50))
def test_orbits_match_a_search_over_all_automorphisms(index):
    graph = nx.relabel_nodes(nx.graph_atlas(index), "n{}".format)
    maps = list(nx.isomorphism.GraphMatcher(graph, graph).isomorphisms_iter())
    assert partition(theory.node_orbits(graph)) == {frozenset(image[node] for image in maps) for node in graph}
    table = theory.pair_orbits(graph)
    table.index = pairs = [frozenset(pair) for pair in zip(table["source"], table["target"], strict=True)]
    assert partition(table["orbit"]) == {frozenset(frozenset(map(image.get, pair)) for image in maps) for pair in pairs}
    assert table["is_link"].tolist() == [graph.has_edge(*pair) for pair in pairs]


@pytest.mark.parametrize("rounds", [1, 2, None])
def test_wl_colors_match_networkx(rounds):
    graph = nx.disjoint_union(karate(), nx.path_graph(15))
    nx.set_node_attributes(graph, "x", "start")
    hashes = nx.weisfeiler_lehman_subgraph_hashes(graph, node_attr="start", iterations=rounds or 20)
    expected = {frozenset(other for other in graph if hashes[other][-1] == hashes[node][-1]) for node in graph}
    assert partition(theory.wl_colors(graph, rounds=rounds)) == expected


def test_wl_fails_on_a_line_graph():
    line = nx.line_graph(nx.circular_ladder_graph(3))
    assert (theory.wl_colors(line).nunique(), theory.node_orbits(line).nunique()) == (1, 2)


def test_too_many_pairs_are_refused():
    with pytest.raises(slr.InputError, match="limit is 1,000 nodes"):
        theory.pair_orbits(nx.path_graph(1001))
