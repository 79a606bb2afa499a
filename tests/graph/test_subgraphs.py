import networkx as nx
import numpy as np
import pytest
from helpers import karate, links_of, pair_set, using_threads

from dgl_slr.graph.subgraphs import Extractor


def by_definition(graph, u, v, hops):
    """The subgraph's links and labels, as Zhang and Chen define them."""
    graph = nx.restricted_view(graph, [], [(u, v)])
    part = graph.subgraph({*nx.ego_graph(graph, u, hops), *nx.ego_graph(graph, v, hops)})
    near_u, near_v = (nx.shortest_path_length(nx.restricted_view(part, [b], []), a) for a, b in ((u, v), (v, u)))
    labels = dict.fromkeys(part, 0) | {u: 1, v: 1}
    for node in near_u.keys() & near_v.keys():
        half, odd = divmod(near_u[node] + near_v[node], 2)
        labels[node] = 1 + min(near_u[node], near_v[node]) + half * (half + odd - 1)
    return pair_set(list(part.edges)), labels


def pieces(batch):
    for (nodes, links), (node_stop, link_stop) in zip(batch.sizes, batch.sizes.cumsum(axis=0), strict=True):
        rows = slice(node_stop - nodes, node_stop)
        yield (
            pair_set(batch.nodes[batch.links.ends[link_stop - links : link_stop]]),
            dict(zip(batch.nodes[rows].tolist(), batch.labels[rows].tolist(), strict=True)),
        )


@pytest.mark.parametrize("hops", [1, 2, 3])
@pytest.mark.parametrize("insert", [False, True])
def test_subgraphs_and_labels_follow_the_definition(hops, insert):
    graph = nx.gnm_random_graph(60, 80, seed=hops)
    pairs = np.array([*graph.edges, *nx.non_edges(graph)])[:400:3]
    found = pieces(Extractor(links_of(graph), hops, 60, insert)(pairs))
    for (u, v), (links, labels) in zip(pairs.tolist(), found, strict=True):
        expected = by_definition(graph, u, v, hops)
        assert (links, labels) == (expected[0] | pair_set([(u, v)] * insert), expected[1])


def test_a_cap_holds_and_does_not_look_at_node_numbers():
    graph, rng = nx.barabasi_albert_graph(2000, 2, seed=0), np.random.default_rng(0)
    links, new = links_of(graph), rng.permutation(2000)
    pairs = np.concatenate([links.ends[:100], rng.integers(2000, size=(100, 2))])
    batch, renumbered = Extractor(links, 2, 3, False)(pairs), Extractor(type(links)(2000, new[links.ends]), 2, 3, False)
    assert batch.sizes[:, 0].max() == 8
    for (u, v), (ends, labels), other in zip(
        pairs, pieces(batch), pieces(renumbered(new[pairs[:, ::-1]])), strict=True
    ):
        assert ends == pair_set(list(graph.subgraph(labels).edges)) - pair_set([(u, v)])
        assert other[1] == {new[node]: label for node, label in labels.items()}


def test_threads_change_nothing():
    extract, pairs = Extractor(links_of(karate()), 2, 10, True), np.array(list(nx.non_edges(karate())))
    results = []
    for threads in (1, 3):
        with using_threads(threads):
            results.append(list(pieces(extract(pairs))))
    assert results[0] == results[1]
