import networkx as nx
import numpy as np
import pytest
from helpers import karate

from dgl_slr.encodings import centralities


def by_networkx(graph):
    measures = nx.clustering(graph), nx.betweenness_centrality(graph), nx.closeness_centrality(graph)
    return np.array([[measure[node] for measure in measures] for node in graph])


@pytest.mark.parametrize(
    "graph",
    [
        karate(),
        nx.gnm_random_graph(700, 330, seed=0),
        nx.gnm_random_graph(60, 70, seed=1),
        nx.path_graph(2),
        nx.empty_graph(3),
    ],
)
def test_equal_to_networkx(graph):
    assert np.allclose(centralities(graph), by_networkx(graph))


def test_the_sampled_form_is_close_and_exact_on_small_components():
    graph = nx.disjoint_union(nx.powerlaw_cluster_graph(500, 2, 0.3, seed=0), nx.path_graph(5))
    exact, sampled = centralities(graph), centralities(graph, samples=150)
    assert np.allclose(sampled[500:], exact[500:])
    assert np.abs(sampled[:, 2] / exact[:, 2] - 1).max() < 0.08
    assert sampled[:, 1].sum() == pytest.approx(exact[:, 1].sum(), rel=0.05)
    assert np.corrcoef(sampled[:, 1], exact[:, 1])[0, 1] > 0.98
    assert np.array_equal(sampled, centralities(graph, samples=150))
