import numpy as np
import pytest
import torch
from helpers import dgl, random_triples

import dgl_slr as slr
from dgl_slr.graph.links import Links
from dgl_slr.nn.relations import backend, expansions, tensors

ALL_TRIPLES = torch.cartesian_prod(torch.arange(20), torch.arange(20), torch.arange(3))


def new_net(**options):
    torch.manual_seed(0)
    net = slr.nn.RelationNet(3, **{"widest_fan": 2} | options)
    torch.nn.init.normal_(net.readout.priors)
    return net


def close(first, second):
    torch.testing.assert_close(first, second, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("directed", [True, False])
def test_a_score_is_the_same_from_either_end_alone_and_in_any_chunk(monkeypatch, directed):
    net = new_net()
    encoded = net.encode(random_triples(20, 70, directed=directed))
    scores = net.decode(encoded, ALL_TRIPLES)
    for end in (0, 1):
        rows = ALL_TRIPLES[:, end] == 4
        close(net.decode(encoded, ALL_TRIPLES[rows]), scores[rows])
    close(net.decode(encoded, ALL_TRIPLES[[77]]), scores[[77]])
    monkeypatch.setattr(expansions, "TRIPLES_AT_ONCE", 100)
    rows = torch.randint(len(scores), (500,))
    close(net.decode(encoded, ALL_TRIPLES[rows]), scores[rows])
    assert torch.allclose(net.decode(encoded, ALL_TRIPLES[:, [1, 0, 2]]), scores, atol=1e-4) != directed


@pytest.mark.parametrize("kind", ["directed", "undirected", "bipartite"])
def test_scores_without_gradients_equal_those_with_them(monkeypatch, kind):
    links = random_triples(20, 70, directed=kind == "directed")
    if kind == "bipartite":
        side = np.arange(20) >= 8
        links = links[side[links.ends[:, 0]] != side[links.ends[:, 1]]]
        links = Links(20, links.ends, side=side, relation=links.relation, num_relations=3)
    net = new_net()
    torch.nn.init.normal_(net.readout.shifts)
    encoded = net.encode(links)
    monkeypatch.setattr(expansions, "TRIPLES_AT_ONCE", 100)
    for triples in (ALL_TRIPLES, ALL_TRIPLES[torch.randint(len(ALL_TRIPLES), (300,))]):
        expected = net.decode(encoded, triples)
        with torch.no_grad():
            close(net.decode(encoded, triples), expected)


def test_a_representation_gives_the_score_without_the_priors():
    net = slr.nn.RelationNet(3)
    encoded = net.encode(random_triples(20, 70))
    triples = ALL_TRIPLES[ALL_TRIPLES[:, 0] != ALL_TRIPLES[:, 1]].flip(0)
    weights = (net.readout.weights + net.readout.shared_weights)[triples[:, 2]]
    close((net.embed(encoded, triples) * weights).sum(dim=1), net.decode(encoded, triples))
    assert net.embed(encoded, []).shape == (0, weights.shape[1])


def test_node_numbers_and_the_order_of_links_do_not_matter():
    net = new_net(in_feats=2)
    links = random_triples(20, 70)
    x = torch.randn(20, 2)
    new_number = np.random.default_rng(0).permutation(20)
    renumbered = Links(20, new_number[links.ends[::-1]], directed=True, relation=links.relation[::-1])
    asked = np.column_stack([new_number[ALL_TRIPLES[:, :2]], ALL_TRIPLES[:, 2]])
    close(net(renumbered, asked, x=x[new_number.argsort()]), net(links, ALL_TRIPLES, x=x))


def test_a_known_triple_does_not_read_its_own_arc():
    net = new_net(num_layers=0, path_length=1)
    torch.nn.init.zeros_(net.readout.ends.weight)
    links = Links(4, np.array([[0, 1], [2, 3]]), directed=True, relation=np.array([0, 2]))
    close(net(links, [[0, 1, 0]]), net(links[np.array([1])], [[0, 1, 0]]))
    assert not torch.allclose(net(links, [[0, 1, 1]]), net(links[np.array([1])], [[0, 1, 1]]))


def test_the_two_sides_may_come_in_either_order_and_one_side_alone_is_impossible():
    links = Links(4, np.array([[0, 2], [1, 2], [1, 3]]), side=np.arange(4) > 1, relation=np.arange(3))
    ahead, back, within, loop = new_net()(links, [[0, 3, 1], [3, 0, 1], [0, 1, 1], [2, 2, 0]])
    assert ahead == back > within == loop == -100


def test_plain_torch_gives_the_same_scores_and_gradients(monkeypatch):
    links = random_triples(20, 70)
    results = []
    for _ in range(2):
        net = new_net(in_feats=2, hidden_feats=10)
        x = torch.randn(20, 2, requires_grad=True)
        scores = net(links, ALL_TRIPLES, x=x)
        scores.tanh().mean().backward()
        results.append([scores, x.grad, *(weight.grad for weight in net.parameters())])
        monkeypatch.setattr(backend, "compiled", tensors)
    close(*results)
    assert all(gradient.any() for gradient in results[0])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_gives_the_scores_of_the_cpu():
    links = random_triples(20, 70)
    close(new_net().cuda()(links, ALL_TRIPLES.cuda()).cpu(), new_net()(links, ALL_TRIPLES))


def test_dgl_graphs_with_edge_types_loops_and_repeats():
    net = new_net()
    links = random_triples(20, 70)
    expected = net(links, ALL_TRIPLES)
    source, target, relation = torch.tensor(np.concatenate([links.triples, links.triples[:5], [[3, 3, 0]]])).T
    close(net(dgl.graph((source, target), num_nodes=20).int(), ALL_TRIPLES, etypes=relation), expected)
    edges = {("n", f"r{number}", "n"): (source[relation == number], target[relation == number]) for number in range(3)}
    close(net(dgl.heterograph(edges, {"n": 20}), ALL_TRIPLES), expected)


def test_no_links_no_triples_and_autocast():
    net = new_net()
    links = random_triples(20, 70)
    assert net(links[np.zeros(0, int)], ALL_TRIPLES).isfinite().all()
    assert net(links, []).shape == (0,)
    with torch.autocast("cpu"):
        scores = net(links, ALL_TRIPLES)
    close(scores, net(links, ALL_TRIPLES))


def test_resetting_draws_every_weight_anew():
    net = new_net()
    for weight in net.parameters():
        torch.nn.init.constant_(weight, 7)
    net.reset_parameters()
    assert not any((weight == 7).any() for weight in net.parameters())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"triples": [[0, 1]]}, r"shape \[n, 3\]"),
        ({"triples": [[0, 3, 0]]}, "nodes from 0 to 2"),
        ({"triples": [[0, 1, 3]]}, "relations from 0 to 2"),
        ({"etypes": None}, "pass the relation of each edge"),
        ({"etypes": [0, 5]}, "etypes must hold a number from 0 to 2"),
        ({"x": torch.ones(3, 2)}, "in_feats=0"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(slr.InputError, match=message):
        new_net()(dgl.graph(([0, 1], [1, 2])), **{"triples": [[0, 2, 1]], "etypes": [0, 1]} | options)
