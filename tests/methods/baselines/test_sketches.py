import networkx as nx
import numpy as np
import pytest
import torch
from helpers import links_of
from pretended_device import PRETENDED, pretended_device

from dgl_slr.methods.baselines import sketches


def counts_by_distance(graph, u, v):
    near_u, near_v = (nx.single_source_shortest_path_length(graph, end, 2) for end in (u, v))
    table = np.zeros((4, 4))
    for node in near_u.keys() | near_v.keys():
        table[max(near_u.get(node, 3), 1), max(near_v.get(node, 3), 1)] += 1
    return [
        table[1, 1],
        table[2, 2],
        *(x for a, b in ((1, 2), (1, 3), (2, 3)) for x in sorted([table[a, b], table[b, a]])),
    ]


def test_sketches_are_exact_on_a_small_graph_and_close_on_a_large_one(monkeypatch):
    graph = nx.powerlaw_cluster_graph(600, 6, 0.5, seed=0)
    pairs = np.random.default_rng(0).integers(600, size=(200, 2))
    exact = np.array([counts_by_distance(graph, u, v) for u, v in pairs])
    assert np.array_equal(sketches.Sketches(links_of(graph), 0).counts(torch.from_numpy(pairs)).numpy(), exact)
    monkeypatch.setattr(sketches, "EXACT_NODES", 0)
    error = np.abs(sketches.Sketches(links_of(graph), 0).counts(torch.from_numpy(pairs)).numpy() - exact)
    assert 0 < error.sum() < 0.2 * exact.sum()


@pytest.mark.parametrize("exact_nodes", [0, 3000], ids=["estimated", "exact"])
def test_a_device_counts_as_the_host_does(exact_nodes, monkeypatch):
    monkeypatch.setattr(sketches, "EXACT_NODES", exact_nodes)
    monkeypatch.setattr(sketches, "_DEVICE_PAIRS_AT_ONCE", 300)
    links = links_of(nx.barabasi_albert_graph(900, 6, seed=0))  # Its largest unions pass `_SMALL_UNION`.
    pairs = torch.from_numpy(np.random.default_rng(0).integers(900, size=(200, 2)))
    expected = sketches.Sketches(links, 0).counts(pairs)
    with pretended_device(monkeypatch):
        found = sketches.Sketches(links, 0, PRETENDED).counts(pairs.to(PRETENDED)).cpu()
    torch.testing.assert_close(found, expected, atol=1e-2, rtol=0)
