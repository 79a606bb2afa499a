import networkx as nx
import numpy as np
import pytest
import torch
from helpers import dgl, from_edges, karate, to_dgl

import dgl_slr as slr
from dgl_slr.nn import insertion, line_attention

# Non-links near and far, an isolated node, a known link and a repeat.
PAIRS = torch.tensor([[0, 9], [16, 26], [34, 5], [1, 0], [33, 0], [9, 0], [34, 35]])


@pytest.fixture
def graph():
    return to_dgl(nx.disjoint_union(karate(), nx.empty_graph(2)))


def warmed_up(graph, **settings):
    """A model in double precision whose batch norms and epsilons are no longer neutral, and its features."""
    torch.manual_seed(0)
    net, x = slr.nn.SLRGNN(3, 8, **settings).double(), torch.randn(36, 3, dtype=torch.float64)
    optimizer = torch.optim.Adam(net.parameters(), 0.02)
    for _ in range(5):
        net(graph, x, PAIRS).sin().sum().backward()
        optimizer.step()
    return net.eval(), x


def through_dgl(net, graph, x, pairs):
    """The paper's equations, with DGL's layers on the explicit line graph."""
    edges = torch.cat([torch.stack(graph.edges(), 1), pairs])
    line = slr.line_graph(from_edges(edges, graph.num_nodes()))
    ends = edges[line.ndata[dgl.EID]]
    h = net.node_mlp(x)[ends].sum(1)
    for layer in net.layers:
        if net.conv == "gin":
            theirs = dgl.nn.GINConv(layer.apply_func, learn_eps=True).double()
            theirs.load_state_dict(layer.state_dict())
            h = theirs(line, h)
        else:
            h = layer(dgl.add_self_loop(line), h).flatten(1)
    row = {frozenset(link): i for i, link in enumerate(ends.tolist())}
    return net.classifier(h)[[row[frozenset(pair)] for pair in pairs.tolist()], 0]


@pytest.mark.parametrize("conv", ["gin", "gatv2"])
def test_forward_is_dgl_on_the_explicit_line_graph(graph, conv):
    net, x = warmed_up(graph, num_layers=3, conv=conv)
    torch.testing.assert_close(net(graph, x, PAIRS), through_dgl(net, graph, x, PAIRS))


@pytest.mark.parametrize("conv", ["gin", "gatv2"])
@pytest.mark.parametrize("num_layers", [1, 2, 3, 4, 5, 6])
def test_exact_is_brute_force(graph, conv, num_layers, monkeypatch):
    net, x = warmed_up(graph, num_layers=num_layers, conv=conv)
    expected = torch.cat([through_dgl(net, graph, x, pair[None]) for pair in PAIRS])
    torch.testing.assert_close(net.exact(net.encode(graph, x), PAIRS), expected)
    monkeypatch.setattr(insertion, "_FIELD_ROWS", 1)
    torch.testing.assert_close(net.exact(net.encode(graph, x), PAIRS), expected)
    assert not torch.allclose(net(graph, x, PAIRS), expected)


def test_training_reaches_every_weight_and_reset_undoes_it(graph):
    net, _ = warmed_up(graph)
    assert all(parameter.grad.any() for parameter in net.parameters())
    net.reset_parameters()
    assert [layer.eps.item() for layer in net.layers] == [0, 0, 0]


def test_gatv2_on_a_huge_line_graph_is_refused_with_the_alternative():
    star = to_dgl(nx.star_graph(50_000))
    with pytest.raises(slr.GraphTooLargeError, match='2,499,950,004 edges.*conv="gin"'):
        slr.nn.SLRGNN(1, conv="gatv2")(star, torch.ones(50_001, 1), np.array([[1, 2]]))
    assert slr.nn.SLRGNN(1)(star, torch.ones(50_001, 1), np.array([[1, 2]])).isfinite().all()


def test_misuse(graph):
    net, x = slr.nn.SLRGNN(3), torch.ones(36, 3)
    with pytest.raises(slr.InputError, match="eval"):
        net.exact(net.encode(graph, x), PAIRS)
    with pytest.raises(slr.InputError, match=r"shape \[36, 3\]"):
        net(graph, x[:5], PAIRS)
    with pytest.raises(slr.InputError, match="node 4 with itself"):
        net(graph, x, [[4, 4]])
    with pytest.raises(slr.InputError, match="gin, gatv2"):
        slr.nn.SLRGNN(3, conv="gcn")
    assert net.eval().exact(net.encode(graph, x), PAIRS[:0]).shape == (0,)


def test_edge_encodings_are_computed_with_the_pairs_inserted(graph):
    sizes = []

    def encoding(joint):
        sizes.append(joint.num_edges() // 2)
        return slr.edge_rw_pe(joint, 4)

    net, x = warmed_up(graph, num_layers=1, edge_encoding=encoding, edge_feats=4)
    assert set(sizes) == {78 + 5}
    alone = torch.cat([net(graph, x, pair[None]) for pair in PAIRS])
    torch.testing.assert_close(net.exact(net.encode(graph, x), PAIRS), alone)
    # One layer on equal features is a pure GNN, unless the encoding sees the triangle that (0, 2) closes.
    near, far = (net(to_dgl(nx.cycle_graph(8)), x[[0] * 8], [pair]) for pair in ([0, 2], [0, 4]))
    assert abs(near - far) > 1e-9


def test_gatv2_is_the_same_where_dgl_lacks_the_device(graph, monkeypatch):
    net, x = warmed_up(graph, conv="gatv2")
    results = []
    for through_dgl_s_layer in (True, False):
        monkeypatch.setattr(line_attention, "dgl_runs_on", lambda device, answer=through_dgl_s_layer: answer)
        out = torch.cat([net(graph, x, PAIRS), net.exact(net.encode(graph, x), PAIRS)])
        results.append([out, *torch.autograd.grad(out.sin().sum(), list(net.parameters()))])
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("conv", ["gin", "gatv2"])
def test_exact_with_an_extended_encoding_is_each_pair_alone(graph, conv):
    torch.manual_seed(0)
    encoding = slr.encodings.extend_to_pairs(graph, "walk")
    net = slr.nn.SLRGNN(3, 8, conv=conv, encoding_feats=encoding.width).double().eval()
    x = torch.randn(36, 3, dtype=torch.float64)
    alone = torch.cat([net(graph, x, pair[None], encoding) for pair in PAIRS])
    torch.testing.assert_close(net.exact(net.encode(graph, x, encoding), PAIRS), alone)
    with pytest.raises(slr.InputError, match="encoding must be given"):
        net(graph, x, PAIRS)
    with pytest.raises(slr.InputError, match="12 values a pair"):
        net(graph, x, PAIRS, slr.encodings.extend_to_pairs(graph, "resistance"))
