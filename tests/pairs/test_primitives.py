"""Both back ends of every primitive, against dense formulas."""

import itertools

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from helpers import hub_graph, karate, links_of

from dgl_slr.pairs.primitives import compiled, tensors
from dgl_slr.pairs.primitives.rows import SparseRows
from dgl_slr.pairs.primitives.walks import WalkTable, codes_of

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
GRAPHS = {"karate": karate(), "hub": hub_graph(), "pieces": nx.gnm_random_graph(40, 30, seed=1)}


@pytest.fixture(params=["compiled", "tensors", "tensors in parts", pytest.param("cuda", marks=needs_cuda)])
def run(request, monkeypatch):
    """Calls a primitive with arrays and sparse matrices, and returns arrays."""
    backend = compiled if request.param == "compiled" else tensors
    device = "cuda" if request.param == "cuda" else "cpu"
    if request.param == "tensors in parts":
        monkeypatch.setattr(tensors, "MAX_ENTRIES", 997)

    def convert(value):
        if isinstance(value, int):
            return value
        if isinstance(value, WalkTable):
            return WalkTable(*map(convert, value))
        if not sp.issparse(value):
            return torch.as_tensor(value, device=device)
        start, column = convert(value.indptr.astype(np.int64)), convert(value.indices.astype(np.int32))
        return SparseRows(start, column, value.shape[1], is_sorted=bool(value.has_sorted_indices))

    def run(name, *arguments):
        converted = {id(value): convert(value) for value in arguments}
        result = getattr(backend, name)(*(converted[id(value)] for value in arguments))
        if isinstance(result, WalkTable):
            return as_dense(result.to("cpu"))
        return result.cpu().numpy() if isinstance(result, torch.Tensor) else [part.cpu().numpy() for part in result]

    return run


def unsorted_rows(seed, density):
    """A matrix [30, 30] with an empty row, whose rows are not sorted."""
    rng = np.random.default_rng(seed)
    rows = [rng.permutation(30)[: rng.binomial(30, density)] for _ in range(29)] + [np.empty(0, int)]
    start = np.cumsum([0, *map(len, rows)])
    return sp.csr_array((np.ones(start[-1]), np.concatenate(rows), start), shape=(30, 30))


def with_values(matrix, values):
    return sp.csr_array((values, matrix.indices.copy(), matrix.indptr), shape=matrix.shape).toarray()


def as_dense(table):
    """The values [4, sources, nodes] of a table of walks."""
    start, column = table.rows.arrays
    pattern = sp.csr_array((np.ones(len(column)), column, start), shape=(len(start) - 1, table.rows.num_columns))
    return np.stack([with_values(pattern, step) for step in table.values(torch.arange(len(column))).numpy().T])


PAIRS = np.random.default_rng(0).integers(30, size=(400, 2))


def test_find(run):
    matrix = links_of(karate()).matrix
    places = with_values(matrix, np.arange(1, matrix.nnz + 1)) - 1
    assert np.array_equal(run("find", matrix, PAIRS), places[tuple(PAIRS.T)])


def test_find_in_runs_of_any_length(run):
    """A hub's row is searched for one pair and spread for many, and its marks must not show in the next row."""
    matrix = links_of(nx.star_graph(40)).matrix
    places = with_values(matrix, np.arange(1, matrix.nnz + 1)) - 1
    pairs = np.array([(0, 7), (1, 0), (0, 0), (0, 3), (0, 40), (0, 9), (2, 3), (2, 0), (0, 0), (1, 9)])
    assert np.array_equal(run("find", matrix, pairs), places[tuple(pairs.T)])


@pytest.mark.parametrize("densities", [(0.1, 0.6), (0.6, 0.1), (0.3, None)], ids=["short", "long", "same"])
def test_intersect(run, densities):
    left = unsorted_rows(0, densities[0])
    right = left if densities[1] is None else unsorted_rows(1, densities[1])
    owner, in_left, in_right = run("intersect", left, right, PAIRS)
    expected = [
        (pair, first, second)
        for pair, (u, v) in enumerate(PAIRS)
        for first in range(*left.indptr[u : u + 2])
        for second in range(*right.indptr[v : v + 2])
        if left.indices[first] == right.indices[second]
    ]
    assert sorted(zip(owner, in_left, in_right, strict=True)) == expected
    assert (np.diff(owner) >= 0).all()


def test_entries_within(run):
    rows, sets = unsorted_rows(0, 0.3), unsorted_rows(1, 0.2)
    rows = sp.csr_array(sp.triu(rows, 1))
    members = with_values(sets, np.ones(sets.nnz))
    found = run("entries_within", rows, np.arange(30).repeat(np.diff(sets.indptr)), sets.indices.astype(np.int32), 30)
    assert np.array_equal(found, np.einsum("si,ij,sj->s", members, rows.toarray(), members))


@pytest.mark.parametrize("grouped", [True, False], ids=["spread", "searched"])
@pytest.mark.parametrize("name", GRAPHS)
def test_three_step_sums(run, name, grouped):
    graph = GRAPHS[name]
    pairs = np.array(list(itertools.combinations(range(len(graph)), 2)))[:900]
    if not grouped:
        pairs = np.random.default_rng(0).permutation(np.concatenate([pairs, pairs[:, ::-1]]))
    weight = np.random.default_rng(0).random(len(graph), np.float32)
    expected = []
    for u, v in pairs:
        paths = np.array(
            [weight[a] * weight[b] for a in graph[u] for b in graph[a] if a != v and b != u and b in graph[v]]
        )
        expected.append([len(paths), paths.sum(), (paths**2).sum()])
    assert np.allclose(run("three_step_sums", links_of(graph).matrix, weight, pairs).T, expected, atol=1e-5)


def test_pairs_that_end_at_a_hub(run):
    """The compiled back end does not scan such a row."""
    graph = nx.gnm_random_graph(700, 700, seed=0)
    graph.add_edges_from((hub, node) for hub in (0, 1) for node in range(hub + 1, 700, hub + 1))
    matrix = links_of(graph).matrix
    pairs = np.array([(node, hub) for node in range(2, 700, 5) for hub in (0, 1, node + 1)])
    u, v = pairs.T
    owner, in_left, in_right = run("intersect", matrix, matrix, pairs)
    assert np.array_equal(np.bincount(owner, minlength=len(pairs)), (matrix @ matrix)[u, v])
    assert np.array_equal(matrix.indices[in_left], matrix.indices[in_right])
    degree = matrix.sum(axis=1)
    paths = (matrix[u] @ matrix * matrix[v]).sum(axis=1) - matrix[u, v] * (degree[u] + degree[v] - 1)
    assert np.array_equal(run("three_step_sums", matrix, np.ones(700, np.float32), pairs), [paths] * 3)


@pytest.mark.parametrize("resolution", [4, 64])
@pytest.mark.parametrize("name", GRAPHS)
def test_walk_table(run, name, resolution):
    graph = GRAPHS[name]
    walks = [(node, -1) for node in list(graph)[::3]] + list(graph.edges)[::9]
    expected = np.zeros((4, len(walks), len(graph)))
    for row, (source, hidden) in enumerate(walks):
        adjacency = nx.to_numpy_array(graph, range(len(graph)), dtype=np.int64, weight=None)
        if hidden >= 0:
            adjacency[source, hidden] = adjacency[hidden, source] = 0
        degree = np.maximum(adjacency.sum(axis=1), 1)
        mass = np.eye(len(graph), dtype=np.int64)[source] << 40
        for step in range(5):
            share = mass // degree
            mass = np.where(share >= 2**37 // resolution, share, 0) @ adjacency
            if step:
                mass[mass < 2**40 // resolution] = 0
                expected[step - 1, row] = mass / 2**40 / np.sqrt(degree)
    sources, hidden = np.array(walks).T.copy()
    assert np.allclose(run("walk_table", links_of(graph).matrix, sources, hidden, resolution), expected, rtol=2e-4)


def test_a_walk_table_does_not_depend_on_its_parts(monkeypatch):
    matrix = links_of(nx.barabasi_albert_graph(900, 3, seed=0)).matrix
    adjacency = SparseRows(torch.tensor(matrix.indptr).long(), torch.tensor(matrix.indices).int(), 900)
    walks = torch.arange(900), torch.full((900,), -1)
    whole = compiled.walk_table(adjacency, *walks, 512)
    assert len(whole.codes) > 2**16
    monkeypatch.setattr(compiled.walks, "_PART_ENTRIES", 1000)
    assert np.array_equal(as_dense(compiled.walk_table(adjacency, *walks, 512)), as_dense(whole))


@pytest.mark.parametrize("pairs", [PAIRS, PAIRS * [0, 1]], ids=["scattered", "one long run"])
def test_walk_products(run, pairs):
    rows = unsorted_rows(0, 0.6)
    values = np.random.default_rng(0).random((rows.nnz, 4), np.float32)
    dense = [with_values(rows, column) for column in values.T]
    products = [dense[row // 2] @ dense[(row + 1) // 2].T for row in range(7)]
    expected = [((product + product.T) / 2)[tuple(pairs.T)] for product in products]
    assert np.allclose(
        run("walk_products", WalkTable(rows, codes_of(torch.tensor(values))), pairs), expected, rtol=2e-4
    )


def test_at_ends_and_elementwise(run):
    values = np.random.default_rng(0).random((3, 30), np.float32)
    assert np.array_equal(run("at_ends", values, PAIRS), values[:, PAIRS.T])
    assert np.array_equal(run("at_ends", values[0] > 0.5, PAIRS), values[0, PAIRS.T] > 0.5)
    assert np.allclose(run("log_", values.copy()), np.log(values))
    assert np.allclose(run("sqrt_", values.copy()), np.sqrt(values))


@pytest.mark.parametrize("num_groups", [1, 3])
def test_weighted_products(run, num_groups):
    rng = np.random.default_rng(0)
    table, weights = rng.random((30, 20), np.float32), rng.random((num_groups, 3, 20), np.float32)
    group = np.arange(30) % num_groups
    u, v = PAIRS.T
    expected = np.einsum("pd,pd,pbd->bp", table[u], table[v], weights[group[u]]) * (group[u] == group[v])
    assert np.allclose(run("weighted_products", table, weights, group, PAIRS), expected, atol=1e-5)


def test_dense_products(run):
    table = np.random.default_rng(0).random((30, 4, 9), np.float32)
    expected = np.einsum("pld,pld->lp", table[PAIRS[:, 0]], table[PAIRS[:, 1]])
    assert np.allclose(run("dense_products", table, PAIRS), expected, atol=1e-5)
