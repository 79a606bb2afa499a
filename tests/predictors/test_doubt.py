import networkx as nx
import numpy as np
from helpers import pair_set, recommended

import dgl_slr as slr
from dgl_slr.predictors import doubt


def test_the_screen_finds_planted_links_in_three_passes(monkeypatch):
    graph = nx.planted_partition_graph(20, 20, 0.5, 0, seed=0)
    planted = [(node, node + 200) for node in range(0, 200, 20)]
    graph.add_edges_from(planted)
    model = slr.SLR(steps=0).fit(graph).prepare()
    sizes = []
    make_scorer = model._scorer
    monkeypatch.setattr(model, "_scorer", lambda data: sizes.append(len(data.links)) or make_scorer(data))
    monkeypatch.setattr(doubt, "_LEAST_SCREENED_LINKS", 0)
    table = model.doubtful(k=10)
    assert len(recommended(table) & pair_set(planted)) >= 9
    assert table["score"].is_monotonic_increasing
    assert np.allclose(sizes, [0.95 * graph.number_of_edges()] * 3, atol=1)


def test_every_link_is_scored_when_all_are_asked_for(monkeypatch):
    monkeypatch.setattr(doubt, "_LEAST_SCREENED_LINKS", 0)
    table = slr.SLR(steps=0).fit(nx.ring_of_cliques(4, 4)).doubtful(k=1000)
    assert len(recommended(table)) == 28
    assert np.isfinite(table["score"]).all()
