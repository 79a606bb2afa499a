import networkx as nx
import pytest
import torch
from helpers import BRIDGE, dgl, from_edges, messy_graph, to_dgl

import dgl_slr as slr


@pytest.mark.parametrize("aggregator", ["sum", "mean", "max"])
@pytest.mark.parametrize("shape", [(5,), (2, 5)])
def test_equals_ginconv_on_the_line_graph(aggregator, shape):
    torch.manual_seed(0)
    graph = dgl.batch([messy_graph(0), from_edges([(0, 1)])])
    line = slr.line_graph(graph)
    theirs = dgl.nn.GINConv(torch.nn.Linear(5, 3), aggregator, 0.3, True, torch.tanh)
    ours = slr.nn.LineGINConv(torch.nn.Linear(5, 3), aggregator, 0, True, torch.tanh)
    ours.load_state_dict(theirs.state_dict())
    x = torch.randn(line.num_nodes(), *shape, requires_grad=True)
    results = []
    for layer, on in ((theirs, line), (ours, graph)):
        out = layer(on, x)
        results.append([out, *torch.autograd.grad(out.sin().sum(), [x, *layer.parameters()])])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_max_with_tied_values():
    graph = messy_graph(2)
    line = slr.line_graph(graph)
    x = torch.randint(3, (line.num_nodes(), 4), generator=torch.Generator().manual_seed(0)).float()
    assert torch.equal(slr.nn.LineGINConv(None, "max")(graph, x), dgl.nn.GINConv(None, "max")(line, x))


def test_second_derivatives():
    graph, x = from_edges(BRIDGE), torch.randn(7, 2, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradgradcheck(lambda x: slr.nn.LineGINConv(torch.sin)(graph, x), x)


def test_a_hub_costs_linear_memory():
    assert (slr.nn.LineGINConv()(to_dgl(nx.star_graph(50_000)), torch.ones(50_000)) == 50_000).all()


def test_a_graph_changed_in_place_is_seen():
    graph, layer = from_edges([(0, 1), (1, 2)]), slr.nn.LineGINConv()
    assert layer(graph, torch.ones(2)).tolist() == [2, 2]
    graph.add_edges([2], [3])
    assert layer(graph, torch.ones(3)).tolist() == [2, 3, 2]


def test_training_after_inference_mode():
    graph, layer, x = from_edges(BRIDGE), slr.nn.LineGINConv(None, "mean"), torch.ones(7, 2, requires_grad=True)
    with torch.inference_mode():
        layer(graph, x)
    layer(graph, x).sum().backward()
    assert x.grad.sum() == pytest.approx(28)


def test_a_graph_without_links():
    assert slr.nn.LineGINConv()(from_edges([], 3), torch.ones(0, 4)).shape == (0, 4)


def test_features_may_be_on_another_device_than_the_graph():
    layer = slr.nn.LineGINConv(torch.nn.Linear(4, 2)).to("meta")
    out = layer(from_edges(BRIDGE), torch.ones(7, 4, device="meta"))
    assert (out.device.type, out.shape) == ("meta", (7, 2))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_equals_cpu():
    graph, x, layer = from_edges(BRIDGE), torch.randn(7, 4), slr.nn.LineGINConv()
    torch.testing.assert_close(layer(graph, x.cuda()).cpu(), layer(graph, x))


def test_a_row_for_each_edge_is_refused():
    with pytest.raises(slr.InputError, match="each of the 7 links, got 14"):
        slr.nn.LineGINConv()(to_dgl(nx.Graph(BRIDGE)), torch.ones(14, 2))
