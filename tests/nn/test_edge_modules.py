import dgl
import networkx as nx
import pytest
import torch
from helpers import BRIDGE, from_edges, messy_graph, to_dgl

import dgl_slr as slr


def inputs(graph, width=5, device="cpu"):
    torch.manual_seed(0)
    return (torch.randn(count, width).to(device).requires_grad_() for count in (graph.num_nodes(), graph.num_edges()))


@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("edge_feats", [5, 0])
def test_gatv2_equals_pyg(loops, edge_feats):
    pyg = pytest.importorskip("torch_geometric.nn")
    graph = messy_graph(0)
    x, e = inputs(graph)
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
    x, (_, e) = torch.ones(6, 5), inputs(graph)
    layer = slr.nn.EdgeGATv2Conv(5, 5, 3, 2)
    plain, weight = layer(graph, x, e, get_attention=True)
    torch.testing.assert_close(plain, plain[:1].expand_as(plain))
    layer.edge_messages = True
    extra = torch.zeros(6, 2, 3).index_add(0, graph.edges()[1], weight * layer.lin_edge(e).view(-1, 2, 3))
    torch.testing.assert_close(layer(graph, x, e), plain + extra)


def test_gin_follows_its_formula():
    graph = from_edges(BRIDGE)
    x, e = inputs(graph)
    total = 1.5 * x
    for (u, v), state in zip(BRIDGE, e, strict=True):
        total = total + torch.eye(6)[v, :, None] * (x[u] + state).relu()
    nodes, edges = slr.nn.EdgeGINConv(torch.tanh, torch.sin, init_eps=0.5)(graph, x, e)
    torch.testing.assert_close(nodes, total.tanh())
    torch.testing.assert_close(edges, (e + nodes[torch.tensor(BRIDGE)].sum(1)).sin())


def test_undirected_gin_equals_a_graph_with_both_directions():
    graph = from_edges(BRIDGE)
    x, e = inputs(graph)
    once = slr.nn.EdgeGINConv(torch.tanh, torch.sin, undirected=True)(graph, x, e)
    twice = slr.nn.EdgeGINConv(torch.tanh, torch.sin)(dgl.add_reverse_edges(graph), x, e.repeat(2, 1))
    torch.testing.assert_close(once, (twice[0], twice[1][:7]))


def test_esa_ignores_edge_order_and_the_rest_of_the_batch():
    parts = [messy_graph(0), from_edges([], 2), from_edges(BRIDGE)]
    x, e = inputs(dgl.batch(parts))
    net, order = slr.nn.EdgeSetAttention(5, 5, 16, 3), torch.randperm(7)
    out = net(dgl.batch(parts), x, e)
    assert out.isfinite().all()
    torch.testing.assert_close(net(from_edges(torch.tensor(BRIDGE)[order]), x[-6:], e[-7:][order])[0], out[2])


def test_esa_tells_wl_equivalent_graphs_apart_only_with_encodings():
    batch = dgl.batch([to_dgl(graph) for graph in slr.theory.wl_equivalent_pairs()[0]])
    torch.manual_seed(0)
    net, x = slr.nn.EdgeSetAttention(1, 4, 16, 3), torch.ones(12, 1)
    assert torch.allclose(*net(batch, x, torch.ones(24, 4)), atol=1e-5)
    assert not torch.allclose(*net(batch, x, slr.edge_rw_pe(batch, 4)), atol=1e-3)


def test_only_masked_layers_see_which_edges_touch():
    path, apart = from_edges([(0, 1), (1, 2), (3, 4)], 6), from_edges([(0, 1), (2, 3), (4, 5)])
    x, (_, e) = torch.ones(6, 1), inputs(path)
    for layers in ("S", "M"):
        net = slr.nn.EdgeSetAttention(1, 5, 16, 3, layers)
        assert torch.allclose(net(path, x, e), net(apart, x, e), atol=1e-5) == (layers == "S")


def test_signs_flip_by_graph_and_column_in_training_only():
    torch.manual_seed(0)
    batch, flip = dgl.batch([from_edges(BRIDGE)] * 2), slr.nn.RandomSignFlip()
    signs = flip(batch, torch.ones(14, 30)).view(2, 7, 30)
    assert torch.equal(signs, signs[:, :1].expand_as(signs))
    assert set((signs[0, 0] * signs[1, 0]).tolist()) == {-1, 1}
    assert (flip.eval()(batch, torch.ones(14, 30)) == 1).all()
    with pytest.raises(slr.InputError, match="12 nodes"):
        slr.nn.RandomSignFlip("nodes")(batch, torch.ones(14, 30))


def test_the_invariant_encoder_ignores_signs_and_nothing_else():
    vectors, values = slr.edge_lap_pe(from_edges(BRIDGE), 4, return_eigval=True)
    encoder = slr.nn.SignInvariantEncoder(4, 16, 3)
    out = encoder(vectors, values)
    torch.testing.assert_close(encoder(vectors * torch.tensor([1, -1, -1, 1]), values), out)
    assert not torch.allclose(encoder(3 * vectors, values), out)
    assert not torch.allclose(encoder(vectors), out)


@pytest.mark.parametrize(
    "device",
    [
        "meta",
        pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")),
    ],
)
def test_modules_run_on_another_device_than_the_graph(device):
    graph = from_edges(BRIDGE)
    for module in (
        slr.nn.EdgeGATv2Conv(5, 5, 3, 2),
        slr.nn.EdgeGINConv(torch.tanh, torch.sin),
        slr.nn.EdgeSetAttention(5, 5, 8, 2),
    ):
        expected = module(graph, *inputs(graph))[0]
        out = module.to(device)(graph, *inputs(graph, device=device))[0]
        assert (out.device.type, out.shape) == (device, expected.shape)
        assert device == "meta" or torch.allclose(out.cpu(), expected, atol=1e-4)
    assert slr.nn.RandomSignFlip()(graph, torch.ones(7, 2, device=device)).device.type == device


def test_misfitting_features_are_refused():
    with pytest.raises(slr.InputError, match="each of the 7 edges, got 3"):
        slr.nn.EdgeGATv2Conv(5, 5, 3)(from_edges(BRIDGE), torch.ones(6, 5), torch.ones(3, 5))
