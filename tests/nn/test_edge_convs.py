import networkx as nx
import pytest
import torch
from helpers import BRIDGE, OTHER_DEVICES, dgl, from_edges, import_pyg, messy_graph, random_features, to_dgl

import dgl_slr as slr


@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("edge_feats", [5, 0])
def test_gatv2_equals_pyg(loops, edge_feats):
    pyg = import_pyg().nn
    graph = messy_graph(0)
    x, e = random_features(graph)
    e = e if edge_feats else None
    theirs = pyg.GATv2Conv(5, 3, heads=2, edge_dim=edge_feats or None, add_self_loops=loops)
    torch.nn.init.normal_(theirs.bias)
    ours = slr.nn.EdgeGATv2Conv(5, edge_feats, 3, 2, add_self_loops=loops)
    ours.load_state_dict(theirs.state_dict())
    outputs = ours(graph, x, e).flatten(1), theirs(x, torch.stack(graph.edges()), e)
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(out.sin().sum(), [x, e] if edge_feats else x) for out in outputs))


def test_identical_neighbours_hide_edge_features_until_they_enter_the_messages():
    graph = to_dgl(nx.cycle_graph(6))
    x, (_, e) = torch.ones(6, 5), random_features(graph)
    layer = slr.nn.EdgeGATv2Conv(5, 5, 3, 2)
    plain, weight = layer(graph, x, e, get_attention=True)
    torch.testing.assert_close(plain, plain[:1].expand_as(plain))
    layer.edge_messages = True
    extra = torch.zeros(6, 2, 3).index_add(0, graph.edges()[1], weight * layer.lin_edge(e).view(-1, 2, 3))
    torch.testing.assert_close(layer(graph, x, e), plain + extra)


def test_gin_follows_its_formula():
    graph = from_edges(BRIDGE)
    x, e = random_features(graph)
    total = 1.5 * x
    for (u, v), state in zip(BRIDGE, e, strict=True):
        total = total + torch.eye(6)[v, :, None] * (x[u] + state).relu()
    nodes, edges = slr.nn.EdgeGINConv(torch.tanh, torch.sin, init_eps=0.5)(graph, x, e)
    torch.testing.assert_close(nodes, total.tanh())
    torch.testing.assert_close(edges, (e + nodes[torch.tensor(BRIDGE)].sum(1)).sin())


def test_undirected_gin_equals_a_graph_with_both_directions():
    graph = from_edges(BRIDGE)
    x, e = random_features(graph)
    once = slr.nn.EdgeGINConv(torch.tanh, torch.sin, undirected=True)(graph, x, e)
    twice = slr.nn.EdgeGINConv(torch.tanh, torch.sin)(dgl.add_reverse_edges(graph), x, e.repeat(2, 1))
    torch.testing.assert_close(once, (twice[0], twice[1][:7]))


def test_misfitting_features_are_refused():
    with pytest.raises(slr.InputError, match="each of the 7 edges, got 3"):
        slr.nn.EdgeGATv2Conv(5, 5, 3)(from_edges(BRIDGE), torch.ones(6, 5), torch.ones(3, 5))


@pytest.mark.parametrize("device", OTHER_DEVICES)
@pytest.mark.parametrize(
    "make",
    [lambda: slr.nn.EdgeGATv2Conv(5, 5, 3, 2), lambda: slr.nn.EdgeGINConv(torch.tanh, torch.sin)],
    ids=["gatv2", "gin"],
)
def test_layers_run_on_another_device_than_the_graph(device, make):
    graph = from_edges(BRIDGE)
    module = make()
    expected = module(graph, *random_features(graph))[0]
    out = module.to(device)(graph, *random_features(graph, device=device))[0]
    assert (out.device.type, out.shape) == (device, expected.shape)
    assert device == "meta" or torch.allclose(out.cpu(), expected, atol=1e-4)


SEEDS = torch.tensor([7, 2, 5])


@pytest.mark.parametrize("loops", [False, True])
def test_gatv2_on_a_block_equals_the_whole_graph(loops):
    graph = messy_graph(0)
    x, e = random_features(graph)
    inputs, _, (block,) = dgl.dataloading.MultiLayerFullNeighborSampler(1).sample_blocks(graph, SEEDS)
    layer = slr.nn.EdgeGATv2Conv(5, 5, 3, 2, add_self_loops=loops)
    for feat in (x[inputs], (x[inputs], x[SEEDS])):
        torch.testing.assert_close(layer(block, feat, e[block.edata[dgl.EID]]), layer(graph, x, e)[SEEDS])


def test_two_gin_layers_on_blocks_equal_the_whole_graph():
    graph = to_dgl(nx.ladder_graph(10))
    x, e = random_features(graph)
    inputs, _, (outer, inner) = dgl.dataloading.MultiLayerFullNeighborSampler(2).sample_blocks(graph, SEEDS)
    layer = slr.nn.EdgeGINConv(torch.tanh, torch.sin)
    nodes, edges = layer(outer, x[inputs], e[outer.edata[dgl.EID]])
    edges = e.index_copy(0, outer.edata[dgl.EID], edges)[inner.edata[dgl.EID]]
    torch.testing.assert_close(layer(inner, nodes, edges)[0], layer(graph, *layer(graph, x, e))[0][SEEDS])


def ratings():
    return dgl.heterograph({("user", "rates", "film"): ([0, 1, 2, 2], [1, 1, 0, 2])})


def test_two_node_types_equal_their_merged_graph():
    merged = from_edges([(0, 4), (1, 4), (2, 3), (2, 5)])
    x, e = random_features(merged)
    attention = slr.nn.EdgeGATv2Conv(5, 5, 3, 2)
    torch.testing.assert_close(attention(ratings(), (x[:3], x[3:]), e), attention(merged, x, e)[3:])
    gin = slr.nn.EdgeGINConv(torch.tanh, torch.sin)
    films, edges = gin(ratings(), (x[:3], x[3:]), e)
    torch.testing.assert_close(films, gin(merged, x, e)[0][3:])
    torch.testing.assert_close(edges, (e + x[[0, 1, 2, 2]] + films[[1, 1, 0, 2]]).sin())


def test_in_dgl_s_wrapper_for_several_relations():
    graph = dgl.heterograph({("user", "rates", "film"): ([0, 1], [0, 0]), ("user", "knows", "user"): ([0], [1])})
    layers = {"rates": slr.nn.EdgeGATv2Conv((2, 4), 1, 3), "knows": slr.nn.EdgeGATv2Conv(2, 1, 3)}
    feat = {"user": torch.randn(2, 2), "film": torch.randn(1, 4)}
    edge_feat = {"rates": (torch.randn(2, 1),), "knows": (torch.randn(1, 1),)}
    out = dgl.nn.HeteroGraphConv(layers)(graph, feat, mod_args=edge_feat)
    expected = layers["rates"](graph["rates"], (feat["user"], feat["film"]), *edge_feat["rates"])
    torch.testing.assert_close(out["film"], expected)
    with pytest.raises(slr.InputError, match="one type of edge"):
        layers["knows"](graph, feat["user"], torch.ones(3, 1))


@pytest.mark.parametrize(
    ("module", "feat", "message"),
    [
        (slr.nn.EdgeGATv2Conv(5, 5, 3), torch.ones(6, 5), "must be a pair"),
        (slr.nn.EdgeGINConv(torch.tanh), torch.ones(3, 5), "must be a pair"),
        (slr.nn.EdgeGINConv(torch.tanh), (torch.ones(3, 5), torch.ones(2, 5)), "3 destination nodes, got 2"),
        (slr.nn.EdgeGINConv(torch.tanh, undirected=True), (torch.ones(3, 5),) * 2, "one node type"),
        (slr.nn.EdgeGATv2Conv(5, 5, 3, add_self_loops=True), (torch.ones(3, 5),) * 2, "one node type"),
        (slr.nn.EdgeSetAttention(5, 5, 8, 1), torch.ones(6, 5), "several node or edge types"),
    ],
)
def test_what_has_no_meaning_on_two_node_types_is_refused(module, feat, message):
    with pytest.raises(slr.InputError, match=message):
        module(ratings(), feat, torch.ones(4, 5))
