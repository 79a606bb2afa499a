"""The interface on graphs with relations, through a method whose scores show what it was given."""

import dgl
import numpy as np
import pandas as pd
import pytest

import dgl_slr as slr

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
        ([("a", "c")], None, "name one with relation=: 'fears', 'likes', 'owes'"),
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
    Digits().fit(dgl.heterograph(SHOP)).save(tmp_path / "m.slr")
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
