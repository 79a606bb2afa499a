import networkx as nx
import pytest
import torch
from helpers import BRIDGE, dgl, from_edges, messy_graph, pair_set

import dgl_slr as slr
from dgl_slr.graph import line


@pytest.fixture(params=[10**9, -1], ids=["native", "sparse"])
def route(request, monkeypatch):
    monkeypatch.setattr(line, "NATIVE_MAX_EDGES", request.param)


def edges_of(graph):
    return torch.stack(graph.edges(), 1).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_line_graph_matches_networkx(route, seed):
    graph = messy_graph(seed)
    edges = edges_of(graph)
    expected = nx.line_graph(nx.Graph((u, v) for u, v in edges if u != v))
    result = slr.line_graph(graph)
    link = [frozenset(edges[i]) for i in result.ndata[dgl.EID]]
    assert len(link) == len(set(link)) == len(expected)
    assert result.num_edges() == 2 * expected.number_of_edges()
    assert {frozenset((link[a], link[b])) for a, b in edges_of(result)} == {
        frozenset(map(frozenset, edge)) for edge in expected.edges
    }


@pytest.mark.parametrize("seed", range(5))
def test_both_routes_give_the_same_edge_order(monkeypatch, seed):
    graph = messy_graph(seed)
    native = edges_of(slr.line_graph(graph))
    monkeypatch.setattr(line, "NATIVE_MAX_EDGES", -1)
    assert edges_of(slr.line_graph(graph)) == native == sorted(native)


@pytest.mark.parametrize("backtracking", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_adjoint_graph_is_dgl_line_graph(route, seed, backtracking):
    graph = messy_graph(seed)
    result = slr.adjoint_graph(graph, backtracking=backtracking)
    assert result.num_nodes() == graph.num_edges()
    assert edges_of(result) == edges_of(dgl.line_graph(graph, backtracking=backtracking))


def test_adjoint_graph_matches_networkx(route):
    source = nx.gnm_random_graph(15, 50, seed=0, directed=True)
    arcs = list(source.edges)
    result = slr.adjoint_graph(from_edges(arcs))
    assert {(arcs[a], arcs[b]) for a, b in edges_of(result)} == set(nx.line_graph(source).edges)


@pytest.mark.parametrize("idtype", [torch.int32, torch.int64])
@pytest.mark.parametrize("function", [slr.line_graph, slr.adjoint_graph, slr.dual_hypergraph])
def test_a_batch_equals_its_parts(route, function, idtype):
    parts = [messy_graph(0, idtype=idtype), from_edges([], 2, idtype), from_edges([(1, 0), (1, 2)], 3, idtype)]
    batch = function(dgl.batch(parts))
    assert batch.idtype == idtype
    for together, part in zip(dgl.unbatch(batch), parts, strict=True):
        alone = function(part)
        assert [together.num_nodes(kind) for kind in alone.ntypes] == [alone.num_nodes(kind) for kind in alone.ntypes]
        for relation in alone.canonical_etypes:
            assert torch.equal(torch.stack(together.edges(etype=relation)), torch.stack(alone.edges(etype=relation)))


@pytest.mark.parametrize("function", [slr.line_graph, slr.adjoint_graph])
def test_features_follow_their_edges_and_the_input_is_left_alone(function):
    graph = messy_graph(1)
    graph.edata["w"] = torch.randn(graph.num_edges(), 3)
    edges, weights = edges_of(graph), graph.edata["w"].clone()
    result = function(graph)
    assert torch.equal(result.ndata["w"], weights[result.ndata[dgl.EID]])
    result.ndata["w"].zero_()
    assert (edges_of(graph), list(graph.edata), list(graph.ndata)) == (edges, ["w"], [])
    assert torch.equal(graph.edata["w"], weights)


def test_dual_hypergraph_joins_each_link_to_its_ends():
    graph = from_edges([*BRIDGE, (1, 0), (2, 2)], 7)
    graph.ndata["x"], graph.edata["w"] = torch.arange(7.0), torch.arange(9.0)
    dual = slr.dual_hypergraph(graph)
    assert pair_set([dual.successors(i, "in").tolist() for i in range(7)]) == pair_set(BRIDGE)
    assert dual.out_degrees(etype="has").tolist() == [2, 2, 3, 3, 2, 2, 0]
    assert dual.nodes["link"].data["w"].tolist() == dual.nodes["link"].data[dgl.EID].tolist() == list(range(7))
    assert torch.equal(dual.nodes["node"].data["x"], graph.ndata["x"])


@pytest.mark.parametrize("edges", [[], [(0, 0)], [(0, 1)]])
def test_graphs_without_touching_links(route, edges):
    result = slr.line_graph(from_edges(edges, 2))
    assert (result.num_nodes(), result.num_edges()) == (int(edges == [(0, 1)]), 0)
