import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import dgl_slr as slr
from dgl_slr.methods.baselines import ease


def published_scores(x, penalty):
    inverse = np.linalg.inv(x.T @ x + penalty * np.eye(x.shape[1]))
    return x @ (np.eye(len(inverse)) - inverse / inverse.diagonal())


@pytest.mark.parametrize("shape", [(12, 30), (30, 12)])
@pytest.mark.parametrize("largest_in_float64", [0, 100])
def test_scores_are_those_of_the_published_formula(shape, largest_in_float64, monkeypatch):
    monkeypatch.setattr(ease, "_BLOCK_ENTRIES", 60)
    monkeypatch.setattr(ease, "_MAX_SIZE_IN_FLOAT64", largest_in_float64)
    x = (np.random.default_rng(0).random(shape) < 0.3).astype(float)
    model = slr.make_predictor("ease", penalty=2).fit(slr.as_network(sp.csr_array(x), bipartite=True))
    assert np.allclose(model.predict(list(np.ndindex(shape))).reshape(shape), published_scores(x, 2), atol=1e-5)


@pytest.mark.parametrize("directed", [False, True])
def test_in_other_graphs_a_node_is_its_own_item(directed):
    graph = nx.gnm_random_graph(20, 70, seed=0, directed=directed)
    expected = published_scores(nx.to_numpy_array(graph) + np.eye(20), 3)
    expected = expected if directed else (expected + expected.T) / 2
    model = slr.make_predictor("ease", penalty=3).fit(slr.as_network(graph, directed=directed))
    pairs = np.argwhere(1 - np.eye(20))
    assert np.allclose(model.predict(pairs), expected[tuple(pairs.T)], atol=1e-5)


def test_the_penalty_is_the_best_of_its_neighbours_on_the_validation_links():
    rng = np.random.default_rng(0)
    taste = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 100)) + rng.normal(size=(150, 100))
    split = slr.split_links(slr.as_network(sp.csr_array(taste > 2), bipartite=True), val=0, test=0.2)
    chosen = slr.make_predictor("ease").fit(split.train, val=split.test).chosen_penalty
    ndcg = [
        slr.evaluate(slr.make_predictor("ease", penalty=chosen * factor).fit(split.train), split, k=20)["ndcg@20"]
        for factor in (1 / 3, 1, 3)
    ]
    assert np.argmax(ndcg) == 1


def test_what_cannot_fit_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(ease, "_inverse_of_gram", None)
    with pytest.raises(slr.InputError, match=r"50,000 rows, which needs 9\.3 GB; it takes at most 46,000"):
        slr.make_predictor("ease").fit(sp.eye(50_000, k=1, format="csr") + sp.eye(50_000, k=-1, format="csr"))
    monkeypatch.setattr(ease, "free_bytes", lambda: 2**20)
    with pytest.raises(slr.InputError, match="GB are free"):
        slr.make_predictor("ease").fit(nx.path_graph(3000))
