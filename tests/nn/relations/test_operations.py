"""The compiled operations equal those in plain torch, and both equal their definitions."""

import itertools

import numpy as np
import pytest
import torch
from helpers import random_triples, using_threads

from dgl_slr.nn.relations import compiled, tensors
from dgl_slr.nn.relations.arcs import Arcs, size_level
from dgl_slr.nn.relations.head_kernels import HEAD_WIDTH
from dgl_slr.nn.relations.path_kernels import WIDTH

NUM_NODES = 20
ALL_PAIRS = torch.cartesian_prod(torch.arange(NUM_NODES), torch.arange(NUM_NODES))


@pytest.fixture(scope="module")
def arcs():
    return Arcs(random_triples(NUM_NODES, 60, num_relations=2), widest_fan=1)


def weights(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(sum(shape))).requires_grad_()


def with_gradients(result, inputs):
    return result, *torch.autograd.grad((result * weights(*result.shape)).sum(), inputs, materialize_grads=True)


def test_size_levels():
    assert size_level(torch.tensor([0, 1, 2, 3, 4, 7, 8, 1023, 1024, 10**7])).tolist() == [
        0,
        1,
        2,
        2,
        3,
        3,
        4,
        10,
        11,
        11,
    ]


def test_the_arcs_are_the_triples_in_both_directions(arcs):
    tails = torch.repeat_interleave(arcs.rows.start.diff())
    found = zip(
        tails.tolist(), (arcs.rows.arrival >> 1).tolist(), arcs.class_label[arcs.rows.arc_class].tolist(), strict=True
    )
    triples = arcs.links.triples.tolist()
    assert sorted(found) == sorted([(u, v, 2 * r) for u, v, r in triples] + [(v, u, 2 * r + 1) for u, v, r in triples])


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_path_sum_is_the_sum_over_listed_paths_without_wide_turns(arcs, length):
    tails = torch.repeat_interleave(arcs.rows.start.diff()).tolist()
    classes = arcs.rows.arc_class.tolist()
    heads = (arcs.rows.arrival >> 1).tolist()
    leaves_wide, arrives_wide = (arcs.class_levels[classes, :2] > 1).T.tolist()
    gates = weights(length, len(arcs.class_label), WIDTH).detach()
    node_gates = weights(NUM_NODES, WIDTH).detach()

    paths = [[arc] for arc in range(len(tails))]
    for _ in range(length - 1):
        longer = [
            [*path, arc] for path, arc in itertools.product(paths, range(len(tails))) if tails[arc] == heads[path[-1]]
        ]
        paths = [path for path in longer if not (arrives_wide[path[-2]] and leaves_wide[path[-1]])]
        assert 0 < len(paths) < len(longer)
    expected = torch.zeros(NUM_NODES, NUM_NODES, WIDTH)
    for path in paths:
        of_arcs = gates[range(length), [classes[arc] for arc in path]].prod(dim=0)
        expected[tails[path[0]], heads[path[-1]]] += of_arcs * node_gates[[tails[arc] for arc in path[1:]]].prod(dim=0)

    reached, sums = compiled.path_sums(arcs.rows, gates, node_gates, ALL_PAIRS)
    assert reached.tolist() == expected.view(-1, WIDTH).any(dim=1).nonzero()[:, 0].tolist()
    torch.testing.assert_close(sums, expected.view(-1, WIDTH)[reached], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("length", "every", "threads"), [(1, 1, 1), (2, 7, 1), (3, 1, 2), (3, 13, 1), (5, 29, 2)])
def test_path_sums_and_their_gradients(arcs, monkeypatch, length, every, threads):
    monkeypatch.setattr(tensors, "_STEPS_AT_ONCE", 1500)
    inputs = weights(length, len(arcs.class_label), WIDTH), weights(NUM_NODES, WIDTH)
    results = []
    for backend in (compiled, tensors):
        with using_threads(threads):
            reached, sums = backend.path_sums(arcs.rows, *inputs, ALL_PAIRS[::every])
            results.append((reached, *with_gradients(sums, inputs)))
    torch.testing.assert_close(*results, atol=1e-2, rtol=1e-3)


def test_link_state_sums_and_their_gradients(arcs):
    inputs = weights(len(arcs.class_label), 48), weights(NUM_NODES, 48)
    results = [with_gradients(backend.link_state_sums(arcs.rows, *inputs), inputs) for backend in (compiled, tensors)]
    torch.testing.assert_close(*results)


def test_head_scores_and_their_gradients():
    rng = np.random.default_rng(0)
    tables = [weights(rows, HEAD_WIDTH) for rows in (9, 5, 3)] + [weights(3 * HEAD_WIDTH).view(3, -1)]
    rows = rng.integers(9, size=(40, 2)), rng.integers(-1, 5, size=(3, 40)), rng.integers(3, size=40)
    head = compiled.HeadInputs(*tables, *map(torch.from_numpy, rows))
    results = [with_gradients(backend.head_scores(head), tables) for backend in (compiled, tensors)]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("backend", [compiled, tensors])
def test_fan_sizes(arcs, backend):
    source, _, relation = arcs.links.triples.T
    sizes = backend.fan_sizes(arcs.fans, torch.arange(NUM_NODES), torch.full((NUM_NODES,), 2))
    assert sizes.tolist() == np.bincount(source[relation == 1], minlength=NUM_NODES).tolist()


@pytest.mark.parametrize("backend", [compiled, tensors])
@pytest.mark.parametrize("directed", [True, False])
def test_only_the_triples_of_the_graph_have_an_own_arc(backend, directed):
    links = random_triples(NUM_NODES, 60, num_relations=2, directed=directed)
    arcs = Arcs(links, widest_fan=1)
    triples = torch.cartesian_prod(torch.arange(NUM_NODES), torch.arange(NUM_NODES), torch.arange(2))
    classes = backend.own_classes(arcs.rows, arcs.class_label, triples)
    assert ((classes >= 0).numpy() == (links.find(triples.numpy()) >= 0)).all()

    tails = torch.repeat_interleave(arcs.rows.start.diff())
    all_arcs = torch.column_stack([tails, arcs.rows.arrival >> 1, arcs.rows.arc_class]).tolist()
    own_arcs = torch.column_stack([triples[:, :2], classes])[classes >= 0].tolist()
    assert all(arc in all_arcs for arc in own_arcs)
