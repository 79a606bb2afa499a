import networkx as nx
import numpy as np
import pytest
import torch
from dense_formulas import GRAPHS
from helpers import links_of, to_dgl, using_threads

import dgl_slr as slr
from dgl_slr.encodings import circuit


def test_resistance(case):
    num_links = len(case.weight)
    inverse = np.linalg.inv(case.node_laplacian + 1)
    expected = np.einsum("ul,uv,vl->l", case.incidence, inverse, case.incidence, optimize=True)
    assert np.allclose(slr.edge_resistance(case.graph, eweight_name="w")[:num_links, 0], expected, rtol=1e-5)

    sampled = slr.edge_resistance(case.graph, eweight_name="w", samples=16)[:num_links, 0].numpy()
    assert np.sqrt(np.mean((sampled / expected - 1) ** 2)) < 1.2 * np.sqrt(2 / 16)


def two_clusters():
    """Two links join two large clusters, so their resistance rests on the slowest mode of the graph."""
    cluster = nx.random_regular_graph(6, 150, seed=0)
    graph = nx.disjoint_union(cluster, cluster)
    graph.add_edges_from([(0, 150), (75, 225)])
    return graph


HARD_GRAPHS = {"hubs": GRAPHS["hubs"], "grid": GRAPHS["grid"], "ring": nx.cycle_graph(300), "clusters": two_clusters()}


@pytest.mark.parametrize("name", HARD_GRAPHS)
@pytest.mark.parametrize("orders_of_magnitude", [0, 3.9, 10])
def test_the_solver_adds_little_to_the_sampling_error(name, orders_of_magnitude):
    links = links_of(HARD_GRAPHS[name])
    weight = 1e-20 * 10 ** np.random.default_rng(0).uniform(0, orders_of_magnitude, len(links))
    network = circuit.Circuit(links.num_nodes, links.ends, weight)
    found = network.squared_voltages(32, seed=0)

    def solve_densely(currents):
        incidence = np.diff(np.eye(links.num_nodes)[network._ends], axis=1)[:, 0]
        laplacian = incidence.T * network._weight @ incidence
        laplacian[-1, -1] *= 2
        return np.linalg.solve(laplacian, currents)

    network._solve = solve_densely
    relative_error = found / network.squared_voltages(32, seed=0) - 1
    assert np.sqrt(np.mean(relative_error**2)) < 0.01
    assert abs(relative_error).max() < 0.05


def test_sampled_resistances_add_up_to_the_links_of_a_spanning_tree():
    graph = to_dgl(GRAPHS["hubs"])
    with using_threads(2):
        sampled = slr.edge_resistance(graph, samples=200)
    assert sampled.sum() / 2 == pytest.approx(259, rel=0.02)
    with using_threads(1):
        torch.testing.assert_close(slr.edge_resistance(graph, samples=200), sampled)


def test_voltages_that_cannot_be_found_are_refused(monkeypatch):
    graph = to_dgl(GRAPHS["hubs"])
    graph.edata["w"] = torch.logspace(-15, 15, graph.num_edges() // 2).repeat(2)
    with pytest.raises(slr.ConvergenceError, match="too uneven"):
        slr.edge_resistance(graph, eweight_name="w", samples=8)
    monkeypatch.setattr(circuit, "_MAX_STEPS", 1)
    with pytest.raises(slr.ConvergenceError, match="260 nodes did not converge"):
        slr.edge_resistance(graph, samples=8)


@pytest.mark.parametrize("leaves", [200, 50_000])
def test_every_link_of_a_star_is_a_bridge(leaves):
    assert (slr.edge_resistance(to_dgl(nx.star_graph(leaves))) == 1).all()
