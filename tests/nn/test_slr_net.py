import dgl
import networkx as nx
import pytest
import torch
from helpers import karate, to_dgl

import dgl_slr as slr


def test_it_learns_in_a_plain_training_loop():
    torch.manual_seed(0)
    split = slr.split_links(nx.connected_watts_strogatz_graph(200, 8, 0.05, seed=0), val=0.15, test=0.15)
    net = slr.nn.SLRNet()
    graph, optimizer = net.prepare(split.train.graph), torch.optim.Adam(net.parameters(), 0.01)
    for _ in range(40):
        encoded = net.encode(graph)
        loss = torch.nn.functional.softplus(net.decode(encoded, split.val.neg) - net.decode(encoded, split.val.pos))
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
    assert all(parameter.grad is not None for parameter in net.parameters())
    with torch.no_grad():
        assert slr.evaluation.auc(net(graph, split.test.pos), net(graph, split.test.neg)) > 0.9


def test_a_batch_scores_as_its_graphs_alone():
    net, first, second = slr.nn.SLRNet(), to_dgl(nx.cycle_graph(8)), to_dgl(karate())
    pairs = torch.tensor([[0, 9], [5, 30], [0, 1]])
    torch.testing.assert_close(net(dgl.batch([first, second]), pairs + 8), net(second, pairs))


def test_features_change_the_scores():
    net, graph, pairs = slr.nn.SLRNet(node_features=True), to_dgl(karate()), torch.tensor([[0, 9]])
    assert net(graph, pairs, torch.randn(34, 3)) != net(graph, pairs, torch.randn(34, 40))
    with pytest.raises(slr.InputError, match="node_features=True"):
        net(graph, pairs)


def test_no_pairs():
    assert slr.nn.SLRNet()(to_dgl(karate()), torch.empty(0, 2, dtype=torch.long)).shape == (0,)


@pytest.mark.parametrize(
    ("pairs", "message"), [([[0, 34]], "node 34"), ([[-1, 2]], "node -1"), ([[0.5, 1]], "integers")]
)
def test_bad_pairs_never_reach_a_kernel(pairs, message):
    with pytest.raises(slr.InputError, match=message):
        slr.nn.SLRNet()(to_dgl(karate()), torch.tensor(pairs))


def test_every_tensor_follows_the_network_to_its_device():
    assert slr.nn.SLRNet().to("meta")(to_dgl(karate()), torch.tensor([[0, 9]])).device.type == "meta"
