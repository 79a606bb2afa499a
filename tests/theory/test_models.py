import networkx as nx
import pytest

from benchmarks import expressiveness
from dgl_slr import theory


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


@pytest.mark.parametrize("model", [theory.pure_wl_model, theory.wl_line_model, theory.ideal_line_model])
def test_a_model_takes_any_graph_with_its_own_ids(model):
    outer, mirrored, inner = model(nx.path_graph("edcba"), [("a", "c"), ("e", "c"), ("b", "d")])
    assert outer == mirrored != inner
