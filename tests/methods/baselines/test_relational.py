"""The two baselines for graphs with relations, against their definitions."""

import itertools

import numpy as np
import pytest

import dgl_slr as slr
from dgl_slr.methods.baselines.path_counts import PathCounter

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

TRIPLES = np.random.default_rng(0).integers([12, 12, 2], size=(90, 3))


def label_matrices(links):
    matrices = np.zeros((2 * links.num_relations, links.num_nodes, links.num_nodes))
    source, target, relation = links.triples.T
    matrices[2 * relation, source, target] = 1
    matrices[2 * relation + links.directed, target, source] = 1
    return matrices


def count_paths(matrices, body):
    return np.linalg.multi_dot([np.eye(12), *(matrices[label] for label in body if label >= 0)])


@pytest.mark.parametrize("directed", [True, False])
def test_path_counts_are_products_of_matrices(directed):
    links = slr.as_network(TRIPLES, relation=2, directed=directed).links
    counter = PathCounter(links)
    source, target = links.ends[5]
    matrices = label_matrices(links.without(np.array([5])))
    every_body = [(*body, -1, -1)[:3] for steps in (1, 2, 3) for body in itertools.product(range(4), repeat=steps)]
    bodies = counter.bodies_of(np.array([5]), most=99)
    assert set(map(tuple, bodies)) == {body for body in every_body if count_paths(matrices, body)[source, target]}

    expected = np.log1p([count_paths(matrices, body) for body in bodies])
    assert np.allclose(counter.log_counts(source, bodies, np.arange(12), without=5).T, expected[:, source])
    weights = np.arange(len(bodies), dtype=float)
    assert np.allclose(counter.totals(target, counter.reversed(bodies), weights, 5), weights @ expected[:, :, target])


def test_complex_scores_are_the_mean_over_a_relation_and_its_reciprocal():
    model = slr.make_predictor("complex", dim=4, epochs=4).fit(slr.as_network(TRIPLES, relation=2, directed=True))
    nodes, relations = (model._state()[name].T for name in ("nodes", "relations"))
    nodes, relations = ((vectors[:4] + 1j * vectors[4:]).T for vectors in (nodes, relations))
    u, v, r = model.network.links.triples.T
    both = nodes[u] * relations[r] * nodes[v].conj() + nodes[v] * relations[r + 2] * nodes[u].conj()
    triples = model.network.pair_labels(model.network.links.triples)
    assert np.allclose(model.predict(triples), both.sum(axis=1).real / 2, atol=1e-5)
    assert model.history["regularization"].nunique() > 1
