"""Near non-links by rejection, on graphs small enough to list them all."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from helpers import links_of
from scipy.stats import chisquare

import dgl_slr as slr
from dgl_slr.evaluation import negatives, rejection
from dgl_slr.evaluation.nearby import NearbyPairs
from dgl_slr.graph.links import Links

SPARSE = np.array(nx.powerlaw_cluster_graph(60, 2, 0.5, seed=0).edges)
ACROSS = np.array(nx.bipartite.random_graph(50, 50, 0.03, seed=0).edges)
GRAPHS = {
    "plain": Links(60, SPARSE),
    "directed": Links(60, SPARSE, directed=True),
    "two sides": Links(100, ACROSS, side=np.arange(100) >= 50),
    "ring": links_of(nx.cycle_graph(100)),
}


@pytest.mark.parametrize(
    ("name", "hops", "by_walks"),
    [("plain", 2, True), ("plain", 3, False), ("directed", 2, True), ("two sides", 3, True), ("ring", 4, True)],
)
def test_all_near_pairs_and_no_others_are_equally_likely(name, hops, by_walks):
    links = GRAPHS[name]
    proposals = rejection._Proposals(links, hops)
    assert proposals.by_walks == by_walks
    pairs, _ = proposals.draw(100_000, np.random.default_rng(0))
    counts = Counter(links.keys(pairs).tolist())
    exact = NearbyPairs(links, hops)
    assert set(counts) == set(links.keys(exact.look_up(np.arange(exact.size))).tolist())
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_a_large_small_world_is_not_searched(monkeypatch):
    monkeypatch.setattr(rejection, "_QUICK_SEARCH", 0)
    monkeypatch.setattr(negatives, "NearbyPairs", None)
    graph = nx.barabasi_albert_graph(3000, 3, seed=0)
    pairs = slr.sample_negatives(graph, 300, hops=3).tolist()
    assert len({frozenset(pair) for pair in pairs}) == 300
    assert {nx.shortest_path_length(graph, *pair) for pair in pairs} == {2, 3}


def test_too_few_pairs_are_still_counted_exactly(monkeypatch):
    monkeypatch.setattr(rejection, "_QUICK_SEARCH", 0)
    assert len(slr.sample_negatives(nx.cycle_graph(50), 50, hops=2)) == 50
    with pytest.raises(slr.InputError, match="only 50 non-links within 2 hops"):
        slr.sample_negatives(nx.cycle_graph(50), 51, hops=2)
