"""The fused readout against the torch modules that define it."""

import networkx as nx
import numpy as np
import pytest
import torch

import dgl_slr as slr
from dgl_slr.graph.links import Links
from dgl_slr.nn.slr.fused import FusedReadout

ARCS = np.array(nx.gnp_random_graph(40, 0.15, seed=0, directed=True).edges)
GRAPHS = {
    "plain": Links(40, ARCS[ARCS[:, 0] < ARCS[:, 1]]),
    "directed": Links(40, ARCS, directed=True),
    "two sides": Links(40, ARCS[(ARCS[:, 0] < 25) & (ARCS[:, 1] >= 25)], side=np.arange(40) >= 25),
}
PAIRS = torch.from_numpy(np.random.default_rng(0).integers(40, size=(301, 2)))


@torch.no_grad()
@pytest.mark.parametrize(("name", "hidden_feats"), [("plain", 32), ("plain", 96), ("directed", 32), ("two sides", 32)])
@pytest.mark.parametrize("spread", [0.1, 3], ids=["usual", "saturated"])
def test_it_equals_the_readout(name, hidden_feats, spread):
    torch.manual_seed(0)
    net = slr.nn.SLRNet(hidden_feats, kind=GRAPHS[name].kind)
    for tensor in net.readout.state_dict().values():
        tensor.normal_(std=spread)
    encoded = net.encode(GRAPHS[name])
    assert FusedReadout.applies(net.readout, encoded.states)
    for count in (0, 1, 64, 301):
        pairs = encoded.encoder(PAIRS[:count])
        expected = net.readout(encoded.states, pairs)
        found = FusedReadout(net.readout, encoded.states)(pairs)
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-5 * max([1, *expected.abs().tolist()]))


@pytest.mark.parametrize(("hidden_feats", "dtype"), [(20, torch.float32), (32, torch.float64)])
def test_other_networks_score_without_it(hidden_feats, dtype):
    net = slr.nn.SLRNet(hidden_feats).to(dtype)
    expected = net(GRAPHS["plain"], PAIRS)
    with torch.no_grad():
        torch.testing.assert_close(net(GRAPHS["plain"], PAIRS), expected)


@torch.no_grad()
def test_decode_follows_a_change_of_the_head():
    net = slr.nn.SLRNet.pretrained()
    encoded = net.encode(GRAPHS["plain"])
    before = net.decode(encoded, PAIRS)
    net.readout.head.out.bias += 1
    torch.testing.assert_close(net.decode(encoded, PAIRS), before + 1)
