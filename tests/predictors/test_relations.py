"""The interface on graphs with relations, through a method whose scores show what it was given."""

import numpy as np
import pandas as pd
import pytest
from helpers import dgl

import dgl_slr as slr
from dgl_slr.predictors import calibration, triple_ranking

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")

FACTS = pd.DataFrame(
    [("a", "b", "likes"), ("a", "b", "fears"), ("b", "c", "likes"), ("c", "d", "likes"), ("d", "a", "owes")],
    columns=["source", "target", "kind"],
)
SHOP = {
    ("user", "buys", "item"): ([0, 1, 2], [0, 1, 1]),
    ("user", "views", "item"): ([0, 0], [0, 1]),
    ("user", "follows", "user"): ([0, 1], [1, 2]),
}


class Digits(slr.Predictor):
    """Scores a triple with its three numbers as digits."""

    name = "digits"
    uses_relations = True
    learns_links = False

    def _fit(self, data, val):
        self.val = val

    def _scorer(self, data):
        return lambda triples: triples @ [100, 10, 1]


@pytest.fixture
def facts():
    return slr.as_network(FACTS, relation="kind", directed=True)


def test_every_way_to_name_a_relation(facts):
    model = Digits().fit(facts, val=[("a", "c", "owes")])
    assert model.val.pos.tolist() == [[0, 2, 2]]
    pairs = [("b", "d"), ("d", "c")]
    assert model.predict(pairs, relation="likes").tolist() == [131, 321]
    assert model.predict(pairs, relation=["owes", "fears"]).tolist() == [132, 320]
    assert model.predict([("b", "d", "owes")]).tolist() == [132]
    assert model.predict(FACTS[:2]).tolist() == [11, 10]
    assert model.predict([]).tolist() == []
    assert model.has_seen([("a", "c"), ("c", "a")]).tolist() == [True, False]
    assert model.has_seen([("a", "b"), ("b", "c")], relation="fears").tolist() == [True, False]


@pytest.mark.parametrize(
    ("pairs", "relation", "message"),
    [
        ([("a", "c")], None, r"name one with relation= \(--as\): 'fears', 'likes', 'owes'"),
        ([("a", "c")], "loves", "unknown relation 'loves'. The relations are 'fears', 'likes', 'owes'"),
        ([("a", "c")], ["likes", "owes"], "2 relations for 1 pair"),
        ([("a", "likes", "c")], None, r"a triple is \(source, target, relation\)"),
    ],
)
def test_a_bad_request(facts, pairs, relation, message):
    with pytest.raises(slr.InputError, match=message):
        Digits().fit(facts).predict(pairs, relation=relation)


def test_a_graph_without_relations_refuses_one():
    model = slr.make_predictor("katz").fit(FACTS[["source", "target"]])
    with pytest.raises(slr.InputError, match="needs a graph with relations"):
        model.predict([("a", "c")], relation="likes")
    with pytest.raises(slr.InputError, match="classify needs a graph with relations"):
        model.classify([("a", "c")])


def test_another_graph_has_its_relations_renumbered(facts):
    model = Digits().fit(facts)
    other = pd.DataFrame([("x", "y", "owes"), ("y", "z", "likes")], columns=FACTS.columns)
    assert model.doubtful(graph=other)[["relation", "score"]].to_numpy().tolist() == [["owes", 12], ["likes", 121]]
    assert model.predict([("x", "z")], relation="fears", graph=other).tolist() == [20]
    with pytest.raises(slr.InputError, match="unknown relation 'hates'. The relations are"):
        model.prepare(other.replace("owes", "hates"))


def test_node_types_survive_a_save_and_limit_the_relations(tmp_path):
    model = Digits().fit(dgl.heterograph(SHOP))
    del model.val  # A file would lose it.
    model.save(tmp_path / "m.slr")
    model = slr.load(tmp_path / "m.slr", method=Digits)
    assert model.network.describe() == "5 nodes of 2 types and 7 directed links of 3 relations"
    assert model.predict(np.array([[2, 1], [2, 1]]), relation=["buys", "follows"]).tolist() == [410, 431]
    assert model.predict([(("user", 2), ("item", 1))], relation="buys").tolist() == [410]
    table = model.classify([(("user", 2), ("item", 0)), (("user", 2), ("user", 0)), (("item", 0), ("user", 0))])
    assert table.columns.tolist() == ["buys", "follows", "views"]
    assert table.round(2).to_numpy().tolist() == [[0.12, 0, 0.88], [0, 1, 0], [0, 0, 0]]
    with pytest.raises(slr.InputError, match="Name a node with its type"):
        model.classify([(0, 1)])
    with pytest.raises(slr.InputError, match=r"unknown node \('item', 2\)"):
        model.predict([(0, 2)], relation="buys")


def test_another_heterograph_may_lack_types():
    model = Digits().fit(dgl.heterograph(SHOP))
    users = dgl.heterograph({("user", "follows", "user"): ([0, 5], [1, 2])})
    assert model.predict([(5, 3)], relation="follows", graph=users).tolist() == [531]
    with pytest.raises(slr.InputError, match="'follows' joins other node types"):
        model.prepare(dgl.heterograph({("user", "follows", "item"): ([0], [1])}))


def test_other_methods_read_the_merged_graph(facts):
    with pytest.warns(slr.Notice, match="directions and relations were not used"):
        model = slr.make_predictor("katz").fit(facts, val=[("a", "c", "owes")])
    merged = slr.make_predictor("katz").fit(FACTS[["source", "target"]]).predict([("a", "c")])
    assert model.predict([("a", "c")], relation="owes") == model.predict([("a", "c")]) == merged
    assert model.classify([("a", "c")]).iloc[0].tolist() == pytest.approx([2 / 8, 4 / 8, 2 / 8])


def rows_of(table):
    return [" ".join(map(str, row)) for row in table[["source", "relation", "target"]].to_numpy().tolist()]


def test_recommend_in_either_direction(facts):
    model = Digits().fit(facts)
    assert rows_of(model.recommend("a", k=9, relation="likes")) == ["a likes d", "a likes c"]
    assert rows_of(model.recommend("c", k=9, relation="likes", direction="in")) == ["d likes c", "a likes c"]
    assert rows_of(model.recommend("a", k=9, among=["b"])) == ["a owes b"]
    assert rows_of(model.recommend(k=2, relation=["owes", "fears"], among=["a", "d"])) == ["d fears a", "a owes d"]
    assert model.recommend([]).empty
    assert model.recommend(among=[], exhaustive=False).empty
    with pytest.raises(slr.InputError, match="direction must be one of out, in"):
        model.recommend("a", direction="up")


def test_recommend_incoming_links_without_relations():
    model = slr.make_predictor("katz").fit(slr.as_network([(0, 1), (1, 2), (2, 3)], directed=True))
    table = model.recommend(1, direction="in")
    assert sorted(table[["source", "target"]].to_numpy().tolist()) == [[2, 1], [3, 1]]


def test_a_node_type_settles_the_direction_and_a_relation_the_type():
    model = Digits().fit(dgl.heterograph(SHOP))
    assert rows_of(model.recommend(("item", 0), relation="buys")) == ["2 buys 0", "1 buys 0"]
    assert rows_of(model.recommend(0, relation="buys", direction="in", among=[1])) == ["1 buys 0"]
    with pytest.raises(slr.InputError, match="none of the nodes can be the target"):
        model.recommend(("user", 0), relation="buys", direction="in")
    assert rows_of(model.recommend(0, relation="buys")) == ["0 buys 1"]
    with pytest.raises(slr.InputError, match=r"unknown node \('user', 9\)"):
        model.recommend(("user", 9))


def test_the_shortlists_of_a_large_graph_find_its_best_triples(monkeypatch):
    triples = [(node, node + step, name) for node in range(150) for name, step in [("next", 1), ("skips", 2)]]
    triples += [(target, source, "back") for source, target, name in triples if name == "next"]
    network = slr.as_network(triples, relation=2, directed=True)
    hidden = np.random.default_rng(0).permutation(network.num_links)[:22]
    train = network.with_links(network.links.without(hidden), network.labels)
    model = slr.make_predictor("typed-paths", examples=40).fit(train)
    best = model.recommend(k=15)
    monkeypatch.setattr(triple_ranking, "EXHAUSTIVE_TRIPLES", 4000)
    monkeypatch.setattr(triple_ranking.TripleRanking, "overall", None)
    pd.testing.assert_frame_equal(model.recommend(k=15), best)


def test_a_large_graph_is_calibrated_with_shortlists(monkeypatch):
    monkeypatch.setattr(calibration, "_MOST_RANDOM", 6000)
    monkeypatch.setattr(calibration, "_MOST_LISTED", 30_000)
    triples = [(node, node + step, name) for node in range(300) for name, step in [("next", 1), ("skips", 2)]]
    split = slr.split_links(slr.as_network(triples, relation=2, directed=True), val=0, test=0.1)
    model = slr.make_predictor("typed-paths", examples=60).fit(split.train)
    assert model.predict_proba(split.test.pos).mean() > 0.25 > 0.01 > model.predict_proba(split.test.neg).mean()


def test_explain_shows_relations_and_directions(facts):
    class Count(Digits):
        def _scorer(self, data):
            return lambda triples: np.full(len(triples), len(data.links))

    model = Count().fit(facts)
    explained = model.explain("a", "c", relation="owes")
    assert explained.neighbors[["step1", "node", "step2", "effect"]].to_numpy().tolist() == [
        ["fears ->, likes ->", "b", "likes ->", 3],
        ["<- owes", "d", "<- likes", 2],
    ]
    explained = model.explain("a", "b", relation="likes")
    assert explained.is_link
    assert explained.links.to_numpy().tolist() == [["fears ->", 1]]
    assert explained.paths.to_numpy().tolist() == [["<- owes", "d", "<- likes", "c", "<- likes", 1]]
    assert {"likes?", "fears →", "← owes"} <= {text.get_text() for text in explained.draw().axes[0].texts}


def test_features_by_node_type():
    class Reader(Digits):
        uses_features = True

        def _fit(self, data, val):
            self.features = data.features.toarray().tolist()

    features = {"user": np.array([[1], [2], [3]]), "item": np.array([[4, 5], [6, 7]])}
    assert Reader().fit(dgl.heterograph(SHOP), features).features == [
        [4, 5, 0], [6, 7, 0], [0, 0, 1], [0, 0, 2], [0, 0, 3]
    ]  # fmt: skip
    with pytest.raises(slr.InputError, match="keyed by the node types"):
        Reader().fit(dgl.heterograph(SHOP), {"film": np.ones((2, 1))})
