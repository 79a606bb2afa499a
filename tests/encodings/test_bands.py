import networkx as nx
import numpy as np
import pytest
from helpers import karate, links_of, pair_set

import dgl_slr as slr
from dgl_slr.encodings.bands import PAIR_NAMES, Bands, likely_links
from dgl_slr.graph.links import Links

NONE = np.empty((0, 2), np.int64)


def test_the_low_rank_column_equals_a_dense_formula():
    links = links_of(nx.planted_partition_graph(3, 10, 0.7, 0.1, seed=0))
    pairs, adjacency = np.argwhere(np.ones((30, 30))), links.matrix.toarray().astype(float)
    root = np.sqrt(links.degree + links.degree.mean())
    values, vectors = np.linalg.eigh(adjacency / root / root[:, None])
    # With more vectors than nodes, those that set the fading are zero, and the matrix comes back whole.
    expected = (vectors * values) @ vectors.T * root * root[:, None]
    rebuilt = Bands(links, 64, NONE).between(pairs)[PAIR_NAMES.index("low rank")]
    assert np.allclose(rebuilt, expected.ravel(), atol=0.05)


def test_renumbering_changes_nothing():
    links, ids = links_of(nx.powerlaw_cluster_graph(300, 3, 0.5, seed=0)), np.random.default_rng(0).permutation(300)
    pairs = np.random.default_rng(1).integers(300, size=(500, 2))
    renumbered = Bands(Links(300, ids[links.ends]), 32, NONE).between(ids[pairs])
    assert np.allclose(Bands(links, 32, NONE).between(pairs), renumbered, atol=1e-3)


def test_a_link_loses_most_of_what_it_adds_itself():
    links, column = links_of(nx.powerlaw_cluster_graph(100, 4, 0.5, seed=0)), PAIR_NAMES.index("low rank")
    pairs, whole = links.ends[::20], Bands(links, 32, NONE)
    hidden = [Bands(links.without(links.find(pair)), 32, NONE).between(pair)[column][0] for pair in pairs[:, None]]
    errors = [np.abs(whole.between(pairs, np.full(len(pairs), mark))[column] - hidden).mean() for mark in (True, False)]
    assert errors[0] < errors[1] / 3


def test_each_graph_of_a_batch_has_its_own_spectrum():
    first, second = links_of(nx.wheel_graph(9)), links_of(karate())
    batch = Bands(Links(43, np.concatenate([first.ends, second.ends + 9])), 32, NONE, np.array([9, 34]))
    assert np.allclose(batch.of_nodes[9:], Bands(second, 32, NONE).of_nodes, atol=1e-5)
    assert not np.any(batch.between(np.array([[0, 9]])))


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
    model = slr.SLR(steps=0, views=1, device="cpu").fit(cliques.train)
    model.save(tmp_path / "m.slr")
    assert slr.evaluate(model, cliques)["auc"] > 0.999
    pairs = cliques.test.pos[:50]
    assert np.array_equal(slr.load(tmp_path / "m.slr", device="cpu").predict(pairs), model.predict(pairs))
