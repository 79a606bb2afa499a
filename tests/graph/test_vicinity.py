import networkx as nx
import numpy as np
from helpers import links_of, random_triples

from dgl_slr.graph.vicinity import LocalGraph, links_on, shortest_path, step_kinds


def test_a_shortest_path_is_as_long_as_networkx_says():
    graph = nx.gnm_random_graph(40, 50, seed=0)
    links = links_of(graph)
    for source, target in [(0, node) for node in range(1, 40)]:
        inner = shortest_path(links, np.array([source, target]), most_steps=5)
        without_own_link = nx.restricted_view(graph, [], [(source, target)])
        distance = nx.single_source_shortest_path_length(without_own_link, source, cutoff=5).get(target)
        if distance is None:
            assert inner is None
        else:
            assert len(inner) == distance - 1
            assert nx.is_path(graph, [source, *inner, target])


def test_a_step_has_its_links_of_every_relation_and_direction():
    links = random_triples(6, 60)
    for step in [(0, 1), (4, 2)]:
        assert links_on(links, [step]).tolist() == np.flatnonzero(np.isin(links.ends, step).all(axis=1)).tolist()
    assert links_on(links, []).tolist() == []


def test_steps_are_of_one_kind_if_their_relations_and_directions_agree():
    links = random_triples(8, 40, num_relations=2)
    steps = np.concatenate([links.ends, links.ends[:, ::-1]])
    described = [
        frozenset((relation, source == step[0]) for source, _, relation in links.triples[links_on(links, step)])
        for step in steps
    ]
    kinds = step_kinds(links, steps).tolist()
    assert len(set(kinds)) == len(set(described)) == len(set(zip(kinds, described, strict=True))) > 4


def test_a_local_graph_keeps_the_triples_of_its_centres():
    links = random_triples(30, 90)
    local = LocalGraph(links, np.array([7, 3]))
    ids = np.flatnonzero(np.isin(links.ends, [7, 3]).any(axis=1))
    rest = local.without(ids[:1])
    assert local.nodes[:2].tolist() == [7, 3]
    assert np.array_equal(local.nodes[rest.ends], links.ends[ids[1:]])
    assert np.array_equal(rest.relation, links.relation[ids[1:]])
