import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import random_triples
from sklearn.metrics import ndcg_score

import dgl_slr as slr

TABLE = nx.to_pandas_edgelist(nx.gnm_random_graph(40, 400, seed=0, directed=True))


class Arbitrary(slr.Predictor):
    """No two pairs of a node tie."""

    uses_kind = True

    def _fit(self, data, val):
        pass

    def _scorer(self, data):
        table = np.random.default_rng(0).random((data.links.num_nodes,) * 2)
        table = table if data.links.directed else table + table.T
        return lambda pairs: table[tuple(pairs.T)]


@pytest.mark.parametrize("options", [{}, {"directed": True}, {"bipartite": True}], ids=str)
@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
def test_recall_and_ndcg_are_those_of_ranking_every_candidate(options):
    split = slr.split_links(slr.as_network(TABLE, **options), val=0.3, test=0.2, per_node=True)
    model = Arbitrary().fit(split.train)
    test, val, train = (
        {tuple(pair) for pair in pairs.tolist()}
        for pairs in (split.test.pos, split.val.pos, split.train.pair_labels(split.train.links.ends))
    )
    if not options:
        test, val, train = (pairs | {pair[::-1] for pair in pairs} for pairs in (test, val, train))

    table = slr.evaluation.evaluate_nodes(model, split, k=[3, 10]).set_index("node")
    assert set(table.index) == {node for node, _ in test}
    for node, row in table.iterrows():
        pairs = [(node, other) for other in range(40) if other != node or "bipartite" in options]
        pairs = [pair for pair in pairs if pair not in train | val]
        is_hidden, scores = np.array([pair in test for pair in pairs]), model.predict(pairs)
        for k in (3, 10):
            assert row[f"recall@{k}"] == is_hidden[np.argsort(-scores)[:k]].sum() / row["links"]
            assert row[f"ndcg@{k}"] == pytest.approx(ndcg_score([is_hidden], [scores], k=k))
    assert slr.evaluate(model, split, k=3)["ndcg@3"] == pytest.approx(table["ndcg@3"].mean())
    assert list(slr.evaluate(model, split))[-2:] == ["recall@20", "ndcg@20"]


def likes():
    """User u likes the films 0 to u, in that order. All of a user's likes come before those of the next."""
    rows = [(f"u{user}", f"f{film}") for user in range(12) for film in range(user + 1)]
    return pd.DataFrame(rows, columns=["user", "film"]).assign(time=range(len(rows)))


def test_each_user_hides_the_latest_share_and_unseen_films_are_counted():
    with pytest.warns(slr.Notice, match="Left out 3 later links"):
        split = slr.split_links(slr.as_network(likes(), bipartite=True, time=True), val=0, test=0.2, per_node=True)
    expected = {(f"u{user}", f"f{user}") for user in range(4, 10)} | {("u9", "f8"), ("u10", "f9")}
    assert set(map(tuple, split.test.pos.tolist())) == expected
    assert split.test.left_out == 3


def test_a_number_of_links_for_each_user_leaves_each_one():
    split = slr.split_links(slr.as_network(likes()[["user", "film"]], bipartite=True), val=1, test=2, per_node=True)
    sizes = [pd.Series(part.pos[:, 0]).value_counts().to_dict() for part in (split.val, split.test)]
    assert sizes[0] == {f"u{user}": 1 for user in range(3, 12)}
    assert sizes[1] == {"u1": 1} | {f"u{user}": 2 for user in range(2, 12)}


def test_no_node_of_an_undirected_graph_loses_more_than_its_share():
    network = slr.as_network(nx.barabasi_albert_graph(200, 4, seed=0))
    kept = slr.split_links(network, val=0, test=0.25, per_node=True).train.links.degree
    assert (kept >= 0.75 * network.links.degree).all()
    assert kept.sum() < 0.9 * network.links.degree.sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "hide one each with test=1"), ({"test": 1.5}, "or a whole number"), ({"connected": True}, "random split")],
)
def test_bad_options(options, message):
    with pytest.raises(slr.InputError, match=message):
        slr.split_links(nx.cycle_graph(20), per_node=True, **options)


def test_relations_have_no_lists():
    split = slr.split_links(slr.Network(random_triples(20, 100)))
    with pytest.raises(slr.InputError, match="without relations"):
        slr.evaluate(slr.make_predictor("typed-paths", examples=10).fit(split.train), split, k=5)
