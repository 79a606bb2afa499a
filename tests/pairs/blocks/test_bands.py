import networkx as nx
import numpy as np
import pytest
import torch
from helpers import karate, links_of, pair_columns, pair_set

import dgl_slr as slr
from dgl_slr.graph.links import Links
from dgl_slr.pairs.encoder import PairEncoder
from dgl_slr.pairs.spectrum import likely_links


def test_the_broadest_band_equals_a_dense_formula():
    links = links_of(nx.planted_partition_graph(5, 40, 0.4, 0.02, seed=0))
    root = np.sqrt(links.degree + links.degree.mean())
    values, vectors = np.linalg.eigh(links.matrix.toarray() / root / root[:, None])
    products = (vectors * values.clip(0) * (values / values[-1]) ** 16) @ vectors.T
    lengths = np.sqrt(products.diagonal())
    pairs = np.argwhere(links.matrix.toarray() == 0)
    cosines = pair_columns(links, pairs, "bands")["broadest communities: cosine"]
    assert np.allclose(cosines, (products / lengths / lengths[:, None])[tuple(pairs.T)], atol=0.01)


GRAPHS = {
    "clustered": nx.powerlaw_cluster_graph(300, 3, 0.5, seed=0),
    "caves": nx.connected_caveman_graph(20, 6),
    "copies": nx.disjoint_union_all([karate()] * 4 + [nx.path_graph(9)]),
    "barbell": nx.barbell_graph(10, 5),
    "grid": nx.grid_2d_graph(20, 20),
    "large grid": nx.grid_2d_graph(365, 365),
    "path": nx.path_graph(200),
    "many copies": nx.disjoint_union_all([karate()] * 100),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_renumbering_changes_nothing(name):
    links, rng = links_of(GRAPHS[name]), np.random.default_rng(0)
    ids, pairs = rng.permutation(links.num_nodes), rng.integers(links.num_nodes, size=(500, 2))
    renumbered = pair_columns(Links(links.num_nodes, ids[rng.permutation(links.ends)]), ids[pairs], "bands")
    for name, values in pair_columns(links, pairs, "bands").items():
        assert np.allclose(values, renumbered[name], atol=2e-3)


def test_no_value_depends_on_numpy_s_generator(monkeypatch):
    links, pairs = links_of(karate()), [(0, 9), (5, 30)]
    expected = pair_columns(links, pairs, "bands")
    monkeypatch.setattr(np.random, "default_rng", lambda seed: np.random.Generator(np.random.Philox(seed)))
    for name, values in pair_columns(links, pairs, "bands").items():
        assert np.array_equal(values, expected[name])


def test_a_link_loses_most_of_what_it_adds_itself():
    links = links_of(nx.powerlaw_cluster_graph(100, 4, 0.5, seed=0))
    pairs = links.ends[::20]
    hidden = [pair_columns(links.without(links.find(pair)), pair, "bands")["low rank"][0] for pair in pairs[:, None]]
    bands = PairEncoder(links, blocks=["bands"]).blocks["bands"]
    _, communities, roles = bands._products(torch.from_numpy(pairs)).numpy()
    corrected = pair_columns(links, pairs, "bands")["low rank"]
    assert np.abs(corrected - hidden).mean() < np.abs(communities - roles - hidden).mean() / 3


def test_each_graph_of_a_batch_has_its_own_spectrum():
    first, second = links_of(nx.wheel_graph(9)), links_of(karate())
    links = Links(43, np.concatenate([first.ends, second.ends + 9]))
    batch = PairEncoder(links, blocks=["bands"], batch_sizes=np.array([9, 34]))
    for name, values in PairEncoder(second, blocks=["bands"]).node_columns().items():
        assert np.allclose(batch.node_columns()[name][9:], values, atol=1e-5)
    assert not batch(torch.tensor([[0, 9]])).encoding.any()


@pytest.fixture(scope="module")
def cliques():
    """Four cliques of 150 nodes with a tenth of their links hidden."""
    return slr.split_links(nx.caveman_graph(4, 150), val=0, test=0.1)


def test_completion_finds_the_missing_links_of_cliques(cliques):
    found, hidden = pair_set(likely_links(cliques.train.links, 32, 3)), cliques.train.pair_numbers(cliques.test.pos)
    assert found <= pair_set(hidden)
    assert len(found) > 0.98 * len(hidden)


def test_completion_leaves_most_non_links_alone():
    links = links_of(nx.gnp_random_graph(200, 0.9, seed=0))
    assert 0 < len(likely_links(links, 8, 2)) <= links.num_non_links // 3


def test_a_dense_graph_is_fitted_saved_and_scored(cliques, tmp_path):
    model = slr.SLR(steps=0, device="cpu").fit(cliques.train)
    model.save(tmp_path / "m.slr")
    assert slr.evaluate(model, cliques)["auc"] > 0.999
    pairs = cliques.train.pair_numbers(cliques.test.pos[:50])
    assert np.array_equal(slr.load(tmp_path / "m.slr", device="cpu").predict(pairs), model.predict(pairs))
    assert np.allclose(model.net(model.network.links, pairs).detach(), model.predict(pairs), atol=1e-4)


def test_a_known_links_cosines_are_bounded():
    links = slr.as_network(nx.barabasi_albert_graph(2000, 1, seed=0)).links

    def largest(**settings):
        columns = pair_columns(links, links.ends, "bands", **settings)
        return max(np.abs(values).max() for name, values in columns.items() if name.endswith("cosine"))

    assert largest() == 2 < largest(most_cosine=np.inf)
