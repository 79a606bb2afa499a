import pytest
import torch
from helpers import BRIDGE, OTHER_DEVICES, dgl, from_edges, messy_graph, random_features, to_dgl

import dgl_slr as slr


def test_esa_ignores_edge_order_and_the_rest_of_the_batch():
    parts = [messy_graph(0), from_edges([], 2), from_edges(BRIDGE)]
    x, e = random_features(dgl.batch(parts))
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
    x, (_, e) = torch.ones(6, 1), random_features(path)
    for layers in ("S", "M"):
        net = slr.nn.EdgeSetAttention(1, 5, 16, 3, layers)
        assert torch.allclose(net(path, x, e), net(apart, x, e), atol=1e-5) == (layers == "S")


@pytest.mark.parametrize("device", OTHER_DEVICES)
def test_esa_runs_on_another_device_than_the_graph(device):
    graph = from_edges(BRIDGE)
    module = slr.nn.EdgeSetAttention(5, 5, 8, 2)
    expected = module(graph, *random_features(graph))[0]
    out = module.to(device)(graph, *random_features(graph, device=device))[0]
    assert (out.device.type, out.shape) == (device, expected.shape)
    assert device == "meta" or torch.allclose(out.cpu(), expected, atol=1e-4)
