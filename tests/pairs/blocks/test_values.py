"""The blocks' columns against networkx and dense formulas."""

import itertools

import networkx as nx
import numpy as np
import pytest
from helpers import hub_graph, karate, links_of, pair_columns

from dgl_slr.graph.links import Links
from dgl_slr.pairs.blocks import votes
from dgl_slr.pairs.blocks.walks import Walks
from dgl_slr.pairs.prepared import PreparedGraph
from dgl_slr.pairs.primitives.walks import NUM_KEPT
from dgl_slr.pairs.settings import EncodingSettings

GRAPHS = {"karate": karate(), "hub": hub_graph(), "pieces": nx.gnm_random_graph(40, 30, seed=1)}


@pytest.fixture(params=GRAPHS)
def graph(request):
    return GRAPHS[request.param]


def all_pairs(graph):
    return np.array(list(itertools.combinations(range(len(graph)), 2)))


def counts(column):
    return np.expm1(4 * column.astype(float))


def test_common_neighbours(graph):
    pairs = all_pairs(graph)[:1000]
    found = pair_columns(links_of(graph), pairs, "paths")
    common = [set(graph[u]) & set(graph[v]) for u, v in pairs]
    expected = {
        "common neighbours": [len(nodes) for nodes in common],
        "resource allocation": [sum(1000 / graph.degree[node] for node in nodes) for nodes in common],
        "links among common neighbours": [graph.subgraph(nodes).number_of_edges() for nodes in common],
    }
    for name, values in expected.items():
        assert np.allclose(counts(found[name]), values, rtol=1e-4)


def exact_walks(graph):
    adjacency = nx.to_numpy_array(graph, range(len(graph)))
    degree = np.maximum(adjacency.sum(1), 1)
    return np.stack([np.linalg.matrix_power(adjacency / degree[:, None], k) / degree for k in range(4, 11)], axis=-1)


def walks(graph, pairs, resolution):
    columns = pair_columns(links_of(graph), pairs, "walks", walk_resolution=resolution)
    return counts(np.stack(list(columns.values()), axis=1)) / 1e8


def test_walks_at_a_fine_resolution_are_exact(graph):
    pairs = np.array(list(nx.non_edges(graph)))
    assert np.allclose(walks(graph, pairs, 10**9), exact_walks(graph)[tuple(pairs.T)], rtol=3e-4, atol=1e-7)


def test_pruning_only_loses_probability_and_bounds_memory():
    graph = hub_graph()
    pairs = np.array(list(nx.non_edges(graph)))
    assert (walks(graph, pairs, 16) <= exact_walks(graph)[tuple(pairs.T)] * 1.0003 + 1e-6).all()
    table = Walks(PreparedGraph(links_of(graph), settings=EncodingSettings(16))).table
    assert 0 < table.rows.longest <= NUM_KEPT * 16


def test_a_link_is_left_out_of_its_own_walks():
    graph = karate()
    pairs = [(0, 1), (0, 11), (32, 33)]
    for (u, v), row in zip(pairs, walks(graph, pairs, 10**9), strict=True):
        assert np.allclose(row, exact_walks(nx.restricted_view(graph, [], [(u, v)]))[u, v], rtol=3e-4, atol=1e-7)


def test_smoothed_cosines(graph):
    features, pairs = np.random.default_rng(0).normal(size=(len(graph), 6)) + 1, all_pairs(graph)
    found = pair_columns(links_of(graph), pairs, "features", features)
    step = nx.to_numpy_array(graph) + np.eye(len(graph))
    for hops in (0, 2):
        rows = features / np.linalg.norm(features, axis=1, keepdims=True)
        rows = np.linalg.matrix_power(step / step.sum(1, keepdims=True), hops) @ rows
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        assert np.allclose(found[f"feature cosine after {hops} hops"], (rows @ rows.T)[tuple(pairs.T)], atol=2e-3)


@pytest.mark.parametrize("room", [3, 200])
def test_votes_of_similar_nodes(graph, room, monkeypatch):
    monkeypatch.setattr(votes, "NUM_MATCHES", room)
    adjacency = nx.to_numpy_array(graph)
    degree, common = adjacency.sum(1), adjacency @ adjacency
    jaccard = common / np.maximum(degree[:, None] + degree - common, 1) * (1 - np.eye(len(graph)))
    if room < len(graph):
        jaccard *= jaccard > np.sort(jaccard)[:, [-room - 1]]
    pairs, squares = np.array(list(nx.non_edges(graph))), jaccard**2 @ adjacency
    tables = {
        "closest": (jaccard[:, None] * adjacency).max(axis=2),
        "close ones": squares**0.5,
        "share of links": (squares / np.maximum(degree, 1)) ** 0.5,
        "all": (jaccard @ adjacency) ** 0.5,
    }
    found = pair_columns(links_of(graph), pairs, "votes")
    for name, table in tables.items():
        for end, pick in (("stronger", np.maximum), ("weaker", np.minimum)):
            expected = pick(table, table.T)[tuple(pairs.T)]
            assert np.allclose(found[f"similar nodes are linked: {name}, {end} end"], expected, atol=1e-5)


def test_directed_paths_and_degrees():
    arcs = nx.to_numpy_array(nx.gnp_random_graph(25, 0.2, seed=0, directed=True))
    pairs = np.argwhere(1 - np.eye(25))
    found = pair_columns(Links(25, np.argwhere(arcs), directed=True), pairs, "directions")
    expected = {
        "reverse link": 50 * arcs.T,
        "out-degree of the source": arcs.sum(1)[:, None] - arcs,
        "in-degree of the target": arcs.sum(0) - arcs,
        "paths u→w→v": arcs @ arcs,
        "paths u→w←v": arcs @ arcs.T,
        "paths u←w→v": arcs.T @ arcs,
        "paths u←w←v": arcs.T @ arcs.T,
    }
    for name, table in expected.items():
        assert np.allclose(counts(found[name]), table[tuple(pairs.T)], atol=1e-3)


def test_weights_over_common_neighbours():
    links = links_of(karate())
    weight = np.random.default_rng(0).random(len(links))
    strength = np.zeros((34, 34))
    strength[tuple(links.ends.T)] = np.log2(1 + weight / np.median(weight))
    strength += strength.T
    pairs = all_pairs(karate())
    found = pair_columns(Links(34, links.ends, weight=weight), pairs, "weights")
    expected = 10 * (strength @ (strength > 0) + (strength > 0) @ strength)[tuple(pairs.T)]
    assert np.allclose(counts(found["weight: sum over common neighbours"]), expected, rtol=1e-4)
