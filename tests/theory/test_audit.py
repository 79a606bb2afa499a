import networkx as nx
import numpy as np
import pytest
from helpers import karate

import dgl_slr as slr
from benchmarks import expressiveness
from dgl_slr import theory


@pytest.fixture(scope="module")
def trained():
    return [slr.SLR(steps=20, views=5).fit(karate()), slr.make_predictor("slrgnn", epochs=20).fit(karate())]


def test_merged_and_separated_pairs_are_listed():
    constant = theory.audit(lambda graph, pairs: np.zeros(len(pairs)), nx.cycle_graph("abcdef"))
    assert (constant.num_orbits, constant.num_classes, constant.is_structural) == (2, 1, False)
    assert constant.merged.to_numpy().tolist() == [[("a", "c"), ("a", "d")]]
    by_id = theory.audit(lambda graph, pairs: pairs, nx.cycle_graph(6))
    assert (len(by_id.merged), len(by_id.separated)) == (0, 7)
    assert theory.audit(theory.ideal_line_model, nx.complete_graph(4)).is_structural


def test_bad_models():
    with pytest.raises(slr.InputError, match="finite row for each of 9"):
        theory.audit(lambda graph, pairs: [1], nx.cycle_graph(6))
    with pytest.raises(slr.InputError, match="predictor or a callable"):
        theory.audit("slr", nx.cycle_graph(6))


def test_figure_1_a_pure_gnn_merges_what_our_models_separate(trained):
    graph, pairs = theory.figure_1()
    assert theory.node_orbits(graph)[[pairs[0][0], pairs[1][0]]].nunique() == 1
    assert len(theory.audit(theory.pure_wl_model, graph, pairs=pairs).merged) == 1
    for model in trained:
        assert theory.audit(model, graph, pairs=pairs).num_classes == 2
        assert theory.audit(model, graph).separated.empty


def test_figure_1_needs_three_layers():
    graph, pairs = theory.figure_1()
    assert (
        theory.audit(slr.make_predictor("slrgnn", num_layers=2, epochs=5).fit(karate()), graph, pairs=pairs).num_classes
        == 1
    )


def test_figure_2_the_whole_line_graph_separates_what_two_hops_do_not(trained):
    graph, pairs = theory.figure_2()
    subgraphs = []
    for pair in pairs:
        subgraphs.append(nx.compose(*(nx.ego_graph(graph, node, 2) for node in pair)))
        nx.set_node_attributes(subgraphs[-1], {node: node in pair for node in subgraphs[-1]}, "end")
    assert nx.is_isomorphic(*subgraphs, node_match=dict.__eq__)
    for model in (theory.wl_line_model, *trained):
        assert theory.audit(model, graph, pairs=pairs).num_classes == 2


@pytest.mark.parametrize("model", [theory.ideal_line_model, theory.wl_line_model])
def test_theorem_4_2_holds_for_the_non_links_of_all_small_connected_graphs(model):
    audits = [theory.audit(model, graph) for graph in expressiveness.small_graphs(connected=True)]
    assert len(audits) == 995
    assert all(found.is_structural for found in audits)


def test_for_known_links_the_paw_is_the_only_exception():
    failing = [
        graph
        for graph in expressiveness.small_graphs(connected=True)
        if not theory.audit(theory.ideal_line_model, graph, pairs=list(graph.edges)).is_structural
    ]
    assert [sorted(dict(graph.degree).values()) for graph in failing] == [[1, 2, 2, 3]]


def test_the_theorem_needs_a_connected_graph():
    graph = nx.disjoint_union_all([nx.path_graph(3), nx.empty_graph(1)])
    # Closing the triangle and growing the three-leaf star give the same line graph.
    assert len(theory.audit(theory.ideal_line_model, graph, pairs=[(0, 2), (1, 3)]).merged) == 1


def test_strongly_regular_graphs(data_folder):
    graphs = nx.read_graph6(data_folder / "strongly-regular" / "sr281264.g6")
    models = (
        theory.pure_wl_model,
        expressiveness.slrgnn(),
        expressiveness.slr_net(),
        theory.wl_line_model,
        theory.ideal_line_model,
    )
    audits = [[theory.audit(model, graph) for graph in graphs] for model in models]
    assert [sum(found.num_classes for found in row) for row in audits] == [4, 4, 9, 12, 15]
    assert all(found.separated.empty for row in audits for found in row)
