import networkx as nx
import numpy as np
import pytest
import torch
from dense_formulas import dense_laplacian
from helpers import BRIDGE, dgl, from_edges, to_dgl

import dgl_slr as slr


def assert_lowest_eigenpairs(matrix, vectors, values):
    vectors = vectors[: len(matrix)].double().numpy()
    values = values[0].double().numpy()
    assert np.allclose(values, np.linalg.eigvalsh(matrix)[1 : len(values) + 1], rtol=1e-5)
    assert np.linalg.norm(matrix @ vectors - vectors * values, axis=0).max() < 1e-4 * matrix.max()
    assert np.allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-5)


@pytest.mark.parametrize("kind", ["adjoint", "hyper"])
def test_edge_eigenvectors(case, kind):
    vectors, values = slr.edge_lap_pe(case.graph, 9, kind, eweight_name="w", return_eigval=True)
    assert_lowest_eigenpairs(dense_laplacian(case.line_adjacency, normalized=kind == "adjoint"), vectors, values)
    forward, backward = vectors.chunk(2)
    assert torch.equal(forward, backward)


@pytest.mark.parametrize("kind", ["adjoint", "hyper"])
def test_directed_eigenvectors(case, kind):
    weight = np.tile(case.weight, 2)
    source, target = dgl.line_graph(case.graph, backtracking=True).edges()
    follows = np.zeros((len(weight), len(weight)), bool)
    follows[source.numpy(), target.numpy()] = True
    adjacency = np.where(follows | follows.T, np.sqrt(np.outer(weight, weight)), 0)

    vectors, values = slr.edge_lap_pe(case.graph, 4, kind, directed=True, eweight_name="w", return_eigval=True)
    assert_lowest_eigenpairs(dense_laplacian(adjacency, normalized=kind == "adjoint"), vectors, values)


def test_node_eigenvectors(case):
    adjacency = np.diag(case.node_laplacian.diagonal()) - case.node_laplacian
    vectors, values = slr.lap_pe(case.graph, 9, eweight_name="w", return_eigval=True)
    assert_lowest_eigenpairs(dense_laplacian(adjacency, normalized=True), vectors, values)


@pytest.mark.parametrize("leaves", [200, 50_000])
def test_a_star(leaves):
    star = to_dgl(nx.star_graph(leaves))
    assert np.allclose(slr.edge_lap_pe(star, 3, return_eigval=True)[1], leaves / (leaves - 1))
    assert np.allclose(slr.edge_lap_pe(star, 3, "hyper", return_eigval=True)[1], leaves)
    assert np.allclose(slr.lap_pe(star, 3, return_eigval=True)[1], 1)


def test_smaller_than_k():
    vectors, values = slr.edge_lap_pe(to_dgl(nx.path_graph(4)), 8, return_eigval=True)
    assert vectors.any(dim=0).tolist() == [True] * 2 + [False] * 6
    assert values[0].tolist() == pytest.approx([1, 2] + [0] * 6)
    assert not slr.edge_lap_pe(from_edges([(0, 1)]), 8).any()
    assert not slr.lap_pe(from_edges([(0, 1)], 3), 8)[2].any()


@pytest.mark.parametrize(("options", "message"), [({"kind": "dual"}, "adjoint, hyper"), ({"k": 0}, "k must")])
def test_bad_options_are_refused(options, message):
    with pytest.raises(slr.InputError, match=message):
        slr.edge_lap_pe(from_edges(BRIDGE), **{"k": 2} | options)
