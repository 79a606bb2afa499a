import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import karate, pair_set, recommended

import dgl_slr as slr
from dgl_slr.predictors import ranking


def fitted(graph):
    return slr.make_predictor("resource-allocation").fit(graph)


def test_a_list_of_nothing_but_ties_gets_a_notice():
    with pytest.warns(slr.Notice, match="All 5 suggestions have the same score"):
        fitted(nx.cycle_graph(60)).recommend(k=5)


@pytest.mark.filterwarnings("ignore:All 20 suggestions")
def test_a_ring_of_100000_nodes_needs_no_square_array():
    model = slr.SLR(steps=3, views=1).fit(nx.cycle_graph(100_000))
    tracemalloc.start()
    overall, each = model.recommend(k=20), model.recommend(range(100), k=30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(recommended(overall)), len(each)) == (20, 3000)
    assert not {0, 1, 99_999} & set(abs(pd.concat([overall, each]).eval("source - target")))
    assert peak < 2**29


def test_a_short_shortlist_is_topped_up():
    graph = nx.disjoint_union(karate(), nx.empty_graph(2))
    model, non_links = fitted(graph), pair_set(list(nx.non_edges(graph)))
    assert recommended(model.recommend(k=1000, exhaustive=False)) == non_links
    each = model.recommend(list(graph), k=1000, exhaustive=False)
    assert (recommended(each), len(each)) == (non_links, 2 * len(non_links))
    assert set(model.recommend(35, among=[1, 2, 35], exhaustive=False)["target"]) == {1, 2}


def test_shortlists_keep_the_best(monkeypatch):
    monkeypatch.setattr(ranking, "EXHAUSTIVE_PAIRS", 0)
    model = fitted(nx.powerlaw_cluster_graph(1500, 3, 0.5, seed=0))
    for nodes, k in ((None, 100), (range(0, 1500, 10), 5)):
        short, full = model.recommend(nodes, k), model.recommend(nodes, k, exhaustive=True)
        assert np.isclose(short["score"], full["score"]).mean() > 0.95


def test_small_blocks_change_nothing(monkeypatch):
    model = fitted(karate())
    expected = model.recommend(k=40), model.recommend(range(34), k=4)
    monkeypatch.setattr(ranking, "_BLOCK_PAIRS", 7)
    pd.testing.assert_frame_equal(model.recommend(k=40), expected[0])
    pd.testing.assert_frame_equal(model.recommend(range(34), k=4), expected[1])


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("adamic-adar", nx.adamic_adar_index),
        ("resource-allocation", nx.resource_allocation_index),
        ("common-neighbors", lambda graph: [(u, v, len(graph[u].keys() & graph[v])) for u, v in nx.non_edges(graph)]),
    ],
)
def test_heuristics_match_networkx(name, reference):
    rows = list(reference(karate()))
    assert np.allclose(
        slr.make_predictor(name).fit(karate()).predict([row[:2] for row in rows]), [row[2] for row in rows]
    )
