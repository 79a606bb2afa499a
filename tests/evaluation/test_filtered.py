"""Splits, negatives and filtered ranks of triples."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import dgl

import dgl_slr as slr
from dgl_slr.evaluation import evaluate_relations, filtered_ranks

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    RNG.integers([0, 0, 0, 1], [12, 12, 3, 40], size=(150, 4)), columns=["source", "target", "relation", "time"]
)
EDGE_TYPES = [("a", "x", "b"), ("b", "y", "a"), ("a", "z", "a")]
GRAPHS = {
    "directed": lambda: slr.as_network(TABLE, relation=True, directed=True),
    "undirected": lambda: slr.as_network(TABLE, relation=True),
    "bipartite": lambda: slr.as_network(TABLE, relation=True, bipartite=True),
    "timed": lambda: slr.as_network(TABLE, relation=True, directed=True, time=True),
    "typed": lambda: slr.as_network(
        dgl.heterograph({EDGE_TYPES[at]: tuple(rows.to_numpy().T[:2].copy()) for at, rows in TABLE.groupby("relation")})
    ),
}


class Coarse(slr.Predictor):
    """Arbitrary scores with many ties."""

    uses_relations = uses_kind = True

    def _fit(self, data, val):
        pass

    def _scorer(self, data):
        return lambda triples: (triples[:, 0] * triples[:, 1] + triples[:, 2]) % 5


@pytest.fixture(params=GRAPHS)
def network(request):
    return GRAPHS[request.param]()


def as_set(network, triples):
    ordered = network.links.directed or network.links.side is not None
    return {(*(row[:2] if ordered else sorted(row[:2])), row[2]) for row in triples.tolist()}


def test_all_negatives_are_exactly_the_missing_triples(network):
    links = network.links
    every = np.array(list(itertools.product(range(links.num_nodes), range(links.num_nodes), range(3))))
    missing = as_set(network, network.pair_labels(every[links.is_new(every)]))
    assert len(missing) == links.num_non_links
    assert as_set(network, slr.sample_negatives(network, len(missing))) == missing


def test_a_split_hides_triples_and_matches_their_relations(network):
    split = slr.split_links(network, val=0.1, test=0.2)
    whole = as_set(network, network.pair_labels(network.links.triples))
    parts = [split.train.pair_labels(split.train.links.triples), split.val.pos, split.test.pos]
    assert as_set(network, np.concatenate(parts)) == whole
    assert sum(map(len, parts)) == len(whole)
    assert sorted(split.test.neg[:, 2]) == sorted(split.test.pos[:, 2])
    assert not as_set(network, split.test.neg) & (whole | as_set(network, split.val.neg))


def test_a_connected_split_keeps_one_triple_of_each_bridge():
    triples = [(node, node + 1, name) for node in range(20) for name in ("xy" if node % 2 else "xz")]
    network = slr.as_network(triples, relation=2)
    train = slr.split_links(network, val=0, test=0.5, connected=True).train
    assert (len(train.links), train.links.component.max()) == (20, 0)
    with pytest.raises(slr.InputError, match="ranked against all nodes"):
        slr.split_links(network, negatives="hard")


@pytest.mark.parametrize(("ties", "share"), [("best", 0), ("mean", 0.5), ("worst", 1)])
def test_filtered_ranks_are_brute_force(network, ties, share):
    split = slr.split_links(network, val=0.1, test=0.1)
    model = Coarse().fit(split.train)
    true_triples = as_set(network, network.pair_labels(network.links.triples))
    possible = as_set(network, slr.sample_negatives(network, network.links.num_non_links))
    table = filtered_ranks(model, split.test.pos, known=split.val.pos, ties=ties)
    for triple, ranks in zip(split.test.pos, table[["source_rank", "target_rank"]].to_numpy(), strict=True):
        for end in (0, 1):
            rivals = np.tile(triple, (12, 1))
            rivals[:, end] = range(12)
            rivals = rivals[[as_set(network, row[None]) <= possible - true_triples for row in rivals]]
            margins = model.predict(rivals) - model.predict([triple])
            assert ranks[end] == 1 + (margins > 0).sum() + share * (margins == 0).sum()


def test_the_relations_add_up_to_the_whole(network):
    split = slr.split_links(network, val=0.1, test=0.2)
    model = Coarse().fit(split.train)
    overall = slr.evaluate(model, split)
    assert list(overall) == ["auc", "ap", "hits@1", "hits@3", "hits@10", "mrr"]
    table = evaluate_relations(model, split)
    for name in ("hits@3", "mrr"):
        assert np.average(table[name], weights=table["triples"]) == pytest.approx(overall[name])
    with pytest.raises(slr.InputError, match="was fitted or validated on"):
        evaluate_relations(Coarse().fit(network), split)
    with pytest.raises(slr.InputError, match="cannot be a link"):
        filtered_ranks(model, [(model.network.labels[0], model.network.labels[0], network.relations[0])])


def test_triples_that_the_model_has_seen_are_refused():
    network = GRAPHS["directed"]()
    split = slr.split_links(network, val=0.1, test=0.1)
    model = Coarse().fit(split.train, val=split.val)
    fitted = split.train.pair_labels(split.train.links.triples[:1])
    for seen in (fitted, split.val.pos[:1]):
        with pytest.raises(slr.InputError, match="was fitted or validated on 1 of the 3 triples"):
            filtered_ranks(model, np.concatenate([split.test.pos[:2], seen]))
    with pytest.raises(slr.InputError, match="the graph holds 1 of the 1 triple"):
        filtered_ranks(model, split.test.pos[:1], graph=network)
    other = network.with_links(split.train.links.without(np.array([0])), network.labels)
    assert len(filtered_ranks(model, fitted, graph=other)) == 1
